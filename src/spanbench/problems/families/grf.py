"""Gaussian random fields with covariance exp(-(x - y)^2 / (2 l^2)); `grf0.2` has l = 0.2.

The basis is the field's Fourier series on a period of 1 + 9 l, cut at frequency 9 / l. Either
approximation changes the covariance on [0, 1] by less than round-off.

The periodic form has that covariance summed over all whole shifts, with l as a share of the
period. It ends at the last wavenumber that the grid resolves.
"""

import numpy as np

from spanbench.problems.spaces import Space

ORDER = r"0\.0[1-9]\d?|0\.[1-9]\d{0,2}|[1-9](\.\d{1,3})?"
NAMES = "grf0.01..grf9 (by length scale)"


def space(order: str, nodes: np.ndarray) -> Space:
    length = float(order)
    return _series(length, spacing=2 * np.pi / (1 + 9 * length), cut=9 / length)


def periodic_space(order: str, points: int) -> Space:
    length = float(order)
    cut = np.clip(9 / length, 3 * np.pi, np.pi * (points - 0.5))  # the first wave always stays
    return _series(length, spacing=2 * np.pi, cut=cut)


def _series(length: float, spacing: float, cut: float) -> Space:
    omega = np.arange(0, cut, spacing)[:, None]
    density = length / np.sqrt(2 * np.pi) * np.exp(-((omega * length) ** 2) / 2)
    amplitude = np.sqrt(np.where(omega > 0, 2, 1) * density * spacing)

    def values(x: np.ndarray) -> np.ndarray:
        return np.vstack([amplitude * np.cos(omega * x), (amplitude * np.sin(omega * x))[1:]])

    return Space(values, gaussian=True)
