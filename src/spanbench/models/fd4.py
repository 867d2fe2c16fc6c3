"""Finite differences with the five-point stencil, which is fourth-order accurate."""

from spanbench.models.fd import FiniteDifference


class FivePoint(FiniteDifference):
    order = 4


MODEL = FivePoint
