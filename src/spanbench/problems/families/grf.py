"""Gaussian random fields with covariance exp(-(x - y)^2 / (2 l^2)); `grf0.2` has l = 0.2.

The basis is the field's Fourier series on a period of 1 + 9 l, cut at frequency 9 / l. Either
approximation changes the covariance on [0, 1] by less than round-off.
"""

import numpy as np

from spanbench.problems.spaces import Space

ORDER = r"0\.0[1-9]\d?|0\.[1-9]\d{0,2}|[1-9](\.\d{1,3})?"
NAMES = "grf0.01..grf9 (by length scale)"


def space(order: str, nodes: np.ndarray) -> Space:
    length = float(order)
    spacing = 2 * np.pi / (1 + 9 * length)
    omega = np.arange(0, 9 / length, spacing)[:, None]
    density = length / np.sqrt(2 * np.pi) * np.exp(-((omega * length) ** 2) / 2)
    amplitude = np.sqrt(np.where(omega > 0, 2, 1) * density * spacing)

    def values(x: np.ndarray) -> np.ndarray:
        return np.vstack([amplitude * np.cos(omega * x), (amplitude * np.sin(omega * x))[1:]])

    return Space(values, gaussian=True)
