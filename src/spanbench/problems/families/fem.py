"""Piecewise-linear functions: the grid's hat functions, one for each node, both ends included."""

import numpy as np

from spanbench.problems.spaces import Space

ORDER = ""
NAMES = "fem"


def space(order: str, nodes: np.ndarray) -> Space:
    def hats(x: np.ndarray) -> np.ndarray:
        return np.array([np.interp(x, nodes, unit) for unit in np.eye(len(nodes))])

    return Space(hats)
