"""f -> u on the unit square, with -div(exp(f) grad u) = 1 and u = 0 on its edge.

A space such as `sin3` holds the products of its functions along x and along y. Fields are
flattened with y varying fastest, and include the edge.
"""

import importlib.util
from dataclasses import dataclass
from functools import cache

import numpy as np

from spanbench.errors import InputError
from spanbench.problems.equation import SolvedEquation
from spanbench.problems.forcings import Forcings, refine

TOLERANCE = 1e-3
_LEVELS = [(1, 2), (1, 3), (2, 3), (4, 3), (8, 3)]  # (refinement, degree)


@dataclass(frozen=True)
class Darcy(SolvedEquation):
    dimension: int = 2
    needs_dolfinx = True

    def solve(self, inputs: Forcings, nodes: np.ndarray) -> tuple[np.ndarray, float]:
        if importlib.util.find_spec("dolfinx") is None:
            raise InputError("darcy needs fenics-dolfinx, from conda-forge")
        from spanbench.problems.square import Square

        square = cache(Square)

        def solve_on(some: Forcings, level: tuple[int, int]) -> np.ndarray:
            return square(inputs.mesh(16) * level[0], level[1]).solve(some, nodes)

        return refine(solve_on, inputs, _LEVELS, TOLERANCE, block=100)


EQUATION = Darcy
