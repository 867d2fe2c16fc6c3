"""Navier-Stokes on the periodic unit square, for a time of 1, as in Li et al. (2021).

    w_t + v . grad w = 1e-3 lap w + 0.1 (sin 2 pi (x + y) + cos 2 pi (x + y))

The velocity is v = (psi_y, -psi_x), where -lap psi = w. Fields are flattened with y varying
fastest. A periodic flow's vorticity has a mean of 0; any other mean is carried along unchanged.
"""

from dataclasses import dataclass

import numpy as np

from spanbench.problems.spectral import SpectralEquation, Term, wavenumbers


@dataclass(frozen=True)
class Vorticity(SpectralEquation):
    n_grid: int = 32
    dimension: int = 2
    viscosity: float = 1e-3
    forcing: float = 0.1

    is_homogeneous = False
    has_mean = False
    levels = ((32, 2), (36, 4), (40, 7), (45, 12), (54, 24), (72, 54), (120, 150), (192, 400))
    tolerance = 1e-3

    def terms(self, points: int) -> tuple[np.ndarray, Term]:
        from scipy import fft

        k, odd = wavenumbers(points, self.length)
        kept = points // 2 + 1
        kx, ky, square = odd[:, None], odd[:kept], k[:, None] ** 2 + k[:kept] ** 2
        to_stream = 1 / np.where(square > 0, square, np.inf)
        to_vx, to_vy = 1j * ky * to_stream, -1j * kx * to_stream
        # Basdevant's form takes four transforms in place of five:
        # v . grad w = (d_xx - d_yy)(vx vy) + d_xy (vy^2 - vx^2).
        of_product, of_squares = (kx**2 - ky**2).astype(complex), (kx * ky).astype(complex)
        phase = 2 * np.pi * np.add.outer(*[self.nodes(points) / self.length] * 2)
        force = fft.rfft2(self.forcing * (np.sin(phase) + np.cos(phase)))

        def advection_and_force(w: np.ndarray) -> np.ndarray:
            vx, vy = (fft.irfft2(to_v * w, (points, points)) for to_v in (to_vx, to_vy))
            product, squares = fft.rfft2(vx * vy), fft.rfft2(vy * vy - vx * vx)
            return of_product * product + of_squares * squares + force

        return -self.viscosity * square, advection_and_force


EQUATION = Vorticity
