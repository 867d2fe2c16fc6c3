"""f -> u, with -0.01 u'' + u^3 = f on [0, 1] and u(0) = u(1) = 0.

Numerov's scheme with the load integrated exactly, which keeps it fourth-order where f has kinks,
and Newton's method.
"""

from dataclasses import dataclass
from functools import partial

import numpy as np

from spanbench.problems.equation import SolvedEquation
from spanbench.problems.forcings import Forcings, refine
from spanbench.problems.quadrature import gauss_rule

TOLERANCE = 5e-5
_NEWTON_STEPS = 50


@dataclass(frozen=True)
class Reaction(SolvedEquation):
    diffusion: float = 0.01

    def solve(self, inputs: Forcings, nodes: np.ndarray) -> tuple[np.ndarray, float]:
        meshes = [inputs.mesh(64) * 2**level for level in range(7)]
        return refine(partial(self.solve_on, nodes=nodes), inputs, meshes, TOLERANCE, block=250)

    def solve_on(self, inputs: Forcings, cells: int, nodes: np.ndarray) -> np.ndarray:
        """On a mesh of `cells`. A row is NaN if Newton's method has not converged."""
        from scipy.interpolate import CubicSpline
        from scipy.linalg import solve_banded

        mesh, stiffness = np.linspace(0, 1, cells + 1), self.diffusion * cells**2
        load = _hat_means(inputs, mesh)
        u = np.pad(np.cbrt(load), ((0, 0), (1, 1)))
        for _ in range(_NEWTON_STEPS):
            inner, square = u[:, 1:-1], u * u
            side = square * u / 12 - stiffness * u  # what a node adds to each neighbour's equation
            own = (2 * stiffness + 10 / 12 * square[:, 1:-1]) * inner
            residual = side[:, :-2] + own + side[:, 2:] - load
            # All inputs make one tridiagonal system, with no coupling from one to the next.
            neighbour = square[:, 1:-1] / 4 - stiffness
            bands = np.stack([neighbour, 2 * stiffness + 2.5 * square[:, 1:-1], neighbour])
            bands[0, :, 0] = bands[2, :, -1] = 0
            step = solve_banded((1, 1), bands.reshape(3, -1), residual.ravel(), check_finite=False)
            inner -= step.reshape(inner.shape)
            is_done = np.abs(step).reshape(inner.shape).max(axis=1) <= 1e-7 * np.abs(u).max(axis=1)
            if is_done.all():
                break
        values = CubicSpline(mesh, np.where(is_done[:, None], u, 0), axis=1)(nodes)
        values[:, [0, -1]] = 0
        return np.where(is_done[:, None], values, np.nan)


def _hat_means(inputs: Forcings, mesh: np.ndarray) -> np.ndarray:
    """The mean of f under each interior node's hat function."""
    points, weights = gauss_rule(mesh, 3)
    cells = len(mesh) - 1
    weighted = inputs.at(points.ravel()).reshape(len(inputs), cells, -1) * weights * cells
    rising = points[0] * cells
    return weighted[:, :-1] @ rising + weighted[:, 1:] @ (1 - rising)


EQUATION = Reaction
