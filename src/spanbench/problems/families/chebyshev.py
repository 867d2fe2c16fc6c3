"""Chebyshev polynomials T_0(2x - 1) .. T_p(2x - 1): the span of `poly`, well conditioned."""

import numpy as np

from spanbench.problems.polynomials import polynomial_space
from spanbench.problems.spaces import WHOLE_ORDER, Space

ORDER = WHOLE_ORDER
NAMES = "chebyshev1..chebyshev32"


def space(order: str, nodes: np.ndarray) -> Space:
    return polynomial_space(np.polynomial.Chebyshev, int(order), domain=(0, 1))
