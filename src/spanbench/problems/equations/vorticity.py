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

    def terms(self, points: int) -> tuple[np.ndarray, float, Term]:
        """v . grad w is the real part of (d_xx - d_yy - 2i d_xy) q^2 / 2i, where q = vx + i vy.

        That is Basdevant's form, in two complex transforms in place of five real ones.
        """
        from scipy import fft

        k, odd = wavenumbers(points, self.length)
        kx, ky, square = odd[:, None], odd, k[:, None] ** 2 + k**2
        to_q = (kx + 1j * ky) / np.where(square > 0, square, np.inf)
        to_half_advection = (kx - 1j * ky) ** 2 / 4j
        opposite = np.roll(np.arange(points**2).reshape(points, points)[::-1, ::-1], 1, (0, 1))
        phase = 2 * np.pi * np.add.outer(*[self.nodes(points) / self.length] * 2)
        force = fft.fft2(self.forcing * (np.sin(phase) + np.cos(phase)))

        def advection_and_force(w: np.ndarray) -> np.ndarray:
            q = fft.ifft2(to_q * w, overwrite_x=True)
            q *= q
            term = fft.fft2(q, overwrite_x=True)
            term *= to_half_advection
            # A field plus its conjugate is twice its real part.
            term += term.reshape(len(w), -1).take(opposite, axis=1).conj()
            term += force
            return term

        return -self.viscosity * square, 1.0, advection_and_force


EQUATION = Vorticity
