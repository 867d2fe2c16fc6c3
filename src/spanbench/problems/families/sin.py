"""sin(pi x), sin(2 pi x), .., sin(p pi x)."""

import numpy as np

from spanbench.problems.spaces import WHOLE_ORDER, Space

ORDER = WHOLE_ORDER
NAMES = "sin1..sin32"


def space(order: str, nodes: np.ndarray) -> Space:
    omega = np.pi * np.arange(1, int(order) + 1)[:, None]
    return Space(
        values=lambda x: np.sin(omega * x),
        integral=lambda x, times: np.sin(omega * x) / (-(omega**2)) ** (times // 2),
    )
