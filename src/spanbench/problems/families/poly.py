"""Monomials 1, x, .., x^p. They are ill-conditioned: 6e5 at p = 8 on 23 nodes."""

import numpy as np

from spanbench.problems.polynomials import polynomial_space
from spanbench.problems.spaces import WHOLE_ORDER, Space

ORDER = WHOLE_ORDER
NAMES = "poly1..poly32"


def space(order: str, nodes: np.ndarray) -> Space:
    return polynomial_space(np.polynomial.Polynomial, int(order))
