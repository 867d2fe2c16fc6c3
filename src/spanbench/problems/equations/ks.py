"""Kuramoto-Sivashinsky: u_t + u u_x + u_xx + u_xxxx = 0 on the periodic [0, 64), for a time of 1.

It is chaotic at this length, and it conserves the mean of u.
"""

from dataclasses import dataclass

import numpy as np

from spanbench.problems.spectral import SpectralEquation, Term, wavenumbers


@dataclass(frozen=True)
class KuramotoSivashinsky(SpectralEquation):
    n_grid: int = 128
    length: float = 64.0

    usual_spaces = ("fourier2", "fourier4", "fourier8", "fourier16", "grf0.02", "grf0.05")
    levels = ((128, 7), (144, 11), (160, 20), (192, 40), (256, 100), (384, 300), (512, 1000))
    tolerance = 1e-4

    def terms(self, points: int) -> tuple[np.ndarray, np.ndarray, Term]:
        k, odd = (each[: points // 2 + 1] for each in wavenumbers(points, self.length))

        def squared(v: np.ndarray) -> np.ndarray:
            u = np.fft.irfft(v, points, norm="forward")  # D divides by the points, for free
            u *= u
            return np.fft.rfft(u)

        return k**2 - k**4, -0.5j * odd / points**2, squared


EQUATION = KuramotoSivashinsky
