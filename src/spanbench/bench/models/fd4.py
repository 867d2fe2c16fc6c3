"""Finite differences with the five-point stencil, which is fourth-order accurate."""

from spanbench.bench.models.fd import FiniteDifference


class FivePoint(FiniteDifference):
    title = "Five-point difference"
    order = 4


MODEL = FivePoint
