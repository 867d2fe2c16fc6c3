"""-k (u_xx + u_yy) = f on the unit square, with u = 0 on its edge.

`sinPxQ` is spanned by sin(i pi x) sin(j pi y) for i <= P and j <= Q. Fields are flattened with y
varying fastest, and include the edge.
"""

import itertools
import re

import numpy as np

from spanbench.core.datasets import Basis
from spanbench.core.errors import InputError
from spanbench.core.grids import points_of
from spanbench.problems.equation import Equation
from spanbench.problems.recipe import Recipe


def solve(recipe: Recipe, name: str) -> Basis:
    if not re.fullmatch(r"sin[1-9]\d?x[1-9]\d?", name):
        raise InputError(f"the spaces of poisson2d are named like sin2x3, not {name!r}")
    p, q = (int(order) for order in name.removeprefix("sin").split("x"))
    x = points_of(recipe.nodes, recipe.nodes)
    modes = np.pi * np.array(list(itertools.product(range(1, p + 1), range(1, q + 1))))
    inside = np.all((x > 0) & (x < 1), axis=1)
    f = np.sin(modes[:, None, :] * x).prod(axis=2) * inside
    u = f / (recipe.k * np.sum(modes**2, axis=1, keepdims=True))
    return Basis(x, f, u, np.zeros(len(x)), "closed form")


EQUATION = Equation(solve, dimension=2)
