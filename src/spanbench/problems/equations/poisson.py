"""-k u'' = f on [0, 1], with u(0) = u(1) = 0 (Eq. 1)."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from spanbench.data.datasets import Basis
from spanbench.problems.equation import LinearEquation
from spanbench.problems.quadrature import integrate
from spanbench.problems.spaces import Integral, Space


def green(s: np.ndarray, x: np.ndarray) -> np.ndarray:
    """Eq. 3, for k = 1."""
    return np.minimum(s, x) * (1 - np.maximum(s, x))


def with_zero_ends(values: np.ndarray, x: np.ndarray) -> np.ndarray:
    """Each row less the straight line through its two ends."""
    return values - values[:, :1] * (1 - x) - values[:, -1:] * x


@dataclass(frozen=True)
class Poisson(LinearEquation):
    k: float = 1.0
    fem_solver: str = "exact"  # or "dolfinx", for the space `fem` on the training grid
    offers: ClassVar[tuple[str, ...]] = ("arrays", "coordinates", "even grid", "poisson")

    def solve_basis(self, space: Space, x: np.ndarray) -> Basis:
        if space.name == "fem" and self.fem_solver == "dolfinx" and len(x) == self.n_grid + 1:
            u, solver = self.by_elements(space, x), "dolfinx"
        elif space.integral:
            u, solver = self.by_integral(space.integral, x), "closed form"
        else:
            u, solver = integrate(self.green, space.values, x, self.n_grid), "exact"
        return Basis(x, space.values(x), u / self.k, np.zeros_like(x), solver)

    def green(self, s: np.ndarray, x: np.ndarray) -> np.ndarray:
        return green(s, x)

    def by_integral(self, integral: Integral, x: np.ndarray) -> np.ndarray:
        return -with_zero_ends(integral(x, 2), x)

    def by_elements(self, space: Space, x: np.ndarray) -> np.ndarray:
        """Linear elements with the consistent mass matrix are exact at the nodes."""
        from spanbench.problems.elements import Elements

        elements = Elements(self.n_grid, degree=1)
        return elements.solve(elements.mass @ space.values(elements.points).T).T


EQUATION = Poisson
