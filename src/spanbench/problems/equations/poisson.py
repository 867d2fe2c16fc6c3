"""-k u'' = f on [0, 1], with u(0) = u(1) = 0 (Eq. 1)."""

import numpy as np

from spanbench.core.datasets import Basis
from spanbench.problems.equation import Equation
from spanbench.problems.quadrature import integrate
from spanbench.problems.recipe import Recipe


def green(s: np.ndarray, x: np.ndarray) -> np.ndarray:
    """Eq. 3, for k = 1."""
    return np.minimum(s, x) * (1 - np.maximum(s, x))


def with_zero_ends(values: np.ndarray, x: np.ndarray) -> np.ndarray:
    """Each row less the straight line through its two ends."""
    return values - values[:, :1] * (1 - x) - values[:, -1:] * x


def solve(recipe: Recipe, name: str) -> Basis:
    x, space = recipe.nodes, recipe.space(name)
    if name == "fem" and recipe.fem_solver == "dolfinx" and not recipe.sample_grid:
        from spanbench.problems.elements import Elements

        # Linear elements with the consistent mass matrix are exact at the nodes.
        elements = Elements(recipe.n_grid, degree=1)
        u, solver = elements.solve(elements.mass @ space.values(elements.points).T).T, "dolfinx"
    elif space.integral:
        u, solver = -with_zero_ends(space.integral(x, 2), x), "closed form"
    else:
        u, solver = integrate(green, space.values, x, recipe.n_grid), "exact"
    return Basis(x, space.values(x), u / recipe.k, np.zeros_like(x), solver)


EQUATION = Equation(solve, offers=("arrays", "coordinates", "even grid", "poisson"))
