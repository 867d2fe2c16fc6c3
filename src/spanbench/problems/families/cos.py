"""cos(pi x), cos(2 pi x), .., cos(p pi x)."""

import numpy as np

from spanbench.problems.spaces import WHOLE_ORDER, Space

ORDER = WHOLE_ORDER
NAMES = "cos1..cos32"


def space(order: str, nodes: np.ndarray) -> Space:
    omega = np.pi * np.arange(1, int(order) + 1)[:, None]
    return Space(
        values=lambda x: np.cos(omega * x),
        integral=lambda x, times: np.cos(omega * x) / (-(omega**2)) ** (times // 2),
    )
