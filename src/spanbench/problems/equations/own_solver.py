"""A user's `solve(f, x) -> u`, on the unit interval or square, which may be periodic."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from spanbench.calling import plugins
from spanbench.calling.solvers import Solver, solve_rows
from spanbench.data.grids import Grid, points_of
from spanbench.data.streams import seed_globals
from spanbench.errors import InputError
from spanbench.problems import spaces
from spanbench.problems.equation import SolvedEquation
from spanbench.problems.forcings import Forcings
from spanbench.problems.periodicity import is_periodic


@dataclass(frozen=True)
class OwnSolver(SolvedEquation):
    solver: Solver | str = ""  # the function, or FILE.py:FUNCTION
    periodic: bool | None = None  # if so, the grid leaves out its end point. None is not yet known

    def nodes(self, n_grid: int = 0) -> np.ndarray:
        with_ends = super().nodes(n_grid)
        return with_ends[:-1] if self.periodic else with_ends

    def grid(self, n_grid: int = 0) -> Grid:
        return Grid.even([len(self.nodes(n_grid))] * self.dimension, 1, bool(self.periodic))

    def space(self, name: str, own_families: Mapping[str, str]) -> spaces.Space:
        """For a periodic solver, in the family's periodic form if it has one."""
        if self.periodic and spaces.is_periodic(name):
            return spaces.periodic_space(name, self.n_grid, own_families)
        return spaces.space(name, super().nodes(), own_families)

    def solve(self, inputs: Forcings, nodes: np.ndarray) -> tuple[np.ndarray, float]:
        """Its error is not known, and counts as zero."""
        function = self.solver
        if isinstance(function, str):
            seed_globals("solver")
            function = plugins.load(function)
        if self.periodic is None and is_periodic(function, self.n_grid, self.dimension):
            raise InputError(
                "the solver is periodic, and a workflow lays out its grids before it calls one: "
                "give its entry under `equations` the key `periodic: true`"
            )
        f = inputs.at(nodes).reshape(len(inputs), -1)
        return solve_rows(function, f, points_of(*[nodes] * self.dimension)), 0.0


EQUATION = OwnSolver
