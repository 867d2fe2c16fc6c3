"""u(x, 0) -> u(x, 0.2), with u_t + u u_x = 0.05 u_xx on [0, 1] and zero ends.

By Cole and Hopf, u = -2 nu phi_x / phi, where phi solves the heat equation with insulated ends.
That is a product with the heat kernel and its images, in which nothing cancels, as a cosine
series would at a large amplitude. An input need not be zero at the ends.
"""

from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.polynomial import legendre

from spanbench.problems.equation import SolvedEquation
from spanbench.problems.forcings import Forcings, refine
from spanbench.problems.quadrature import gauss_rule

TOLERANCE = 1e-7
_ORDER = 8


@dataclass(frozen=True)
class Burgers(SolvedEquation):
    viscosity: float = 0.05
    time: float = 0.2

    def solve(self, inputs: Forcings, nodes: np.ndarray) -> tuple[np.ndarray, float]:
        panels = [inputs.mesh(16) * 2**level for level in range(6)]
        return refine(partial(self.solve_on, nodes=nodes), inputs, panels, TOLERANCE, block=500)

    def solve_on(self, inputs: Forcings, panels: int, nodes: np.ndarray) -> np.ndarray:
        points, weights = gauss_rule(np.linspace(0, 1, panels + 1), _ORDER)
        start = inputs.at(points.ravel())
        exponent = -_integral(start.reshape(len(inputs), panels, _ORDER), weights) / (
            2 * self.viscosity
        )
        phi = np.exp(exponent - exponent.max(axis=1, keepdims=True)) * weights.ravel()

        shifts, y = 2 * np.arange(-3, 4)[:, None, None], points.reshape(-1, 1)
        direct, mirrored = (
            np.exp(-((nodes - source + shifts) ** 2) / (4 * self.viscosity * self.time)).sum(axis=0)
            for source in (y, -y)
        )
        u = (start * phi) @ (direct - mirrored) / (phi @ (direct + mirrored))
        u[:, [0, -1]] = 0
        return u


def _integral(values: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """From 0 to each Gauss point, of the polynomials through each panel's `values`."""
    abscissae = legendre.leggauss(_ORDER)[0]
    lagrange = np.linalg.inv(legendre.legvander(abscissae, _ORDER - 1))
    within = legendre.legval(abscissae, legendre.legint(lagrange, lbnd=-1)) * weights[0].sum() / 2
    totals = values @ weights[0]
    before = np.cumsum(totals, axis=1) - totals
    return (before[..., None] + values @ within).reshape(len(values), -1)


EQUATION = Burgers
