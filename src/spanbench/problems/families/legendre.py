"""Legendre polynomials P_0(2x - 1) .. P_p(2x - 1): the span of `poly`, well conditioned."""

import numpy as np

from spanbench.problems.polynomials import polynomial_space
from spanbench.problems.spaces import WHOLE_ORDER, Space

ORDER = WHOLE_ORDER
NAMES = "legendre1..legendre32"


def space(order: str, nodes: np.ndarray) -> Space:
    return polynomial_space(np.polynomial.Legendre, int(order), domain=(0, 1))
