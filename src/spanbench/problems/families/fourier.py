"""cos(2 pi k x) and sin(2 pi k x), for the wavenumbers k from 1 to p. All have a mean of 0."""

import numpy as np

from spanbench.errors import InputError
from spanbench.problems.spaces import WHOLE_ORDER, Space

ORDER = WHOLE_ORDER
NAMES = "fourier1..fourier32"


def space(order: str, nodes: np.ndarray) -> Space:
    return _waves(int(order))


def periodic_space(order: str, points: int) -> Space:
    if 2 * int(order) >= points:
        raise InputError(f"fourier{order} needs over {2 * int(order)} points an axis, not {points}")
    return _waves(int(order))


def _waves(order: int) -> Space:
    omega = 2 * np.pi * np.arange(1, order + 1)[:, None]
    return Space(lambda x: np.vstack([np.cos(omega * x), np.sin(omega * x)]))
