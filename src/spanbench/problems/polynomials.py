"""What the three polynomial families share."""

from typing import Any

import numpy as np

from spanbench.problems.spaces import Space


def polynomial_space(kind: Any, degree: int, domain: tuple[float, float] | None = None) -> Space:
    """Degrees 0 to `degree` of a `numpy.polynomial` class."""
    members = [kind.basis(m, domain=domain) for m in range(degree + 1)]

    def integral(x: np.ndarray, times: int) -> np.ndarray:
        return np.array([member.integ(times)(x) for member in members])

    return Space(lambda x: integral(x, 0), integral)
