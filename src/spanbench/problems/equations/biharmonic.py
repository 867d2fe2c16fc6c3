"""-k u'''' = f on [0, 1], simply supported: u = u'' = 0 at both ends. The sign is the paper's."""

import numpy as np

from spanbench.core.datasets import Basis
from spanbench.problems.equation import Equation
from spanbench.problems.equations.poisson import with_zero_ends
from spanbench.problems.quadrature import integrate
from spanbench.problems.recipe import Recipe


def green(s: np.ndarray, x: np.ndarray) -> np.ndarray:
    a, b = np.minimum(s, x), np.maximum(s, x)
    return -a * (1 - b) * (2 * b - b**2 - a**2) / 6


def solve(recipe: Recipe, name: str) -> Basis:
    x, space = recipe.nodes, recipe.space(name)
    if name == "fem" and recipe.fem_solver == "dolfinx" and not recipe.sample_grid:
        from spanbench.problems.elements import Elements

        # Two Poisson solves. The first one's solution is piecewise cubic, hence cubic elements.
        elements = Elements(recipe.n_grid, degree=3)
        curvature = elements.solve(elements.mass @ space.values(elements.points).T)
        u, solver = -elements.solve(elements.mass @ curvature)[elements.index(x)].T, "dolfinx"
    elif space.integral:
        ends = space.integral(x[[0, -1]], 2)
        cubic = (ends[:, :1] * (1 - x) ** 3 + ends[:, 1:] * x**3) / 6
        u, solver = -with_zero_ends(space.integral(x, 4) - cubic, x), "closed form"
    else:
        u, solver = integrate(green, space.values, x, recipe.n_grid), "exact"
    return Basis(x, space.values(x), u / recipe.k, np.zeros_like(x), solver)


EQUATION = Equation(solve)
