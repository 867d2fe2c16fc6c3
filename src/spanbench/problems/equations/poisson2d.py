"""-k (u_xx + u_yy) = f on the unit square, with u = 0 on its edge.

`sinPxQ` is spanned by sin(i pi x) sin(j pi y) for i <= P and j <= Q. Fields are flattened with y
varying fastest, and include the edge.
"""

import itertools
import re
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from spanbench.data.datasets import Basis
from spanbench.data.grids import points_of
from spanbench.errors import InputError
from spanbench.problems.equation import LinearEquation
from spanbench.problems.spaces import Space, orders


@dataclass(frozen=True)
class Poisson2D(LinearEquation):
    dimension: int = 2
    k: float = 1.0

    def space(self, name: str, own_families: Mapping[str, str]) -> Space:
        if not re.fullmatch(r"sin[1-9]\d?x[1-9]\d?", name):
            raise InputError(f"the spaces of poisson2d are named like sin2x3, not {name!r}")
        return Space(lambda x: np.sin(_modes(name)[:, None, :] * x).prod(axis=2), name=name)

    def solve_basis(self, space: Space, nodes: np.ndarray) -> Basis:
        x = points_of(nodes, nodes)
        f = space.values(x) * np.all((x > 0) & (x < 1), axis=1)
        u = f / (self.k * np.sum(_modes(space.name) ** 2, axis=1, keepdims=True))
        return Basis(x, f, u, np.zeros(len(x)), "closed form")


def _modes(name: str) -> np.ndarray:
    p, q = orders(name)
    return np.pi * np.array(list(itertools.product(range(1, p + 1), range(1, q + 1))))


EQUATION = Poisson2D
