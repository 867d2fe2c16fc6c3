"""A user's `solve(f, x) -> u`, on the unit interval or square."""

from dataclasses import dataclass

import numpy as np

from spanbench.calling import plugins
from spanbench.calling.solvers import Solver, solve_rows
from spanbench.data.grids import points_of
from spanbench.data.streams import seed_globals
from spanbench.problems.equation import SolvedEquation
from spanbench.problems.forcings import Forcings


@dataclass(frozen=True)
class OwnSolver(SolvedEquation):
    solver: Solver | str = ""  # the function, or FILE.py:FUNCTION

    def solve(self, inputs: Forcings, nodes: np.ndarray) -> tuple[np.ndarray, float]:
        """Its error is not known, and counts as zero."""
        function = self.solver
        if isinstance(function, str):
            seed_globals("solver")
            function = plugins.load(function)
        f = inputs.at(nodes).reshape(len(inputs), -1)
        return solve_rows(function, f, points_of(*[nodes] * self.dimension)), 0.0


EQUATION = OwnSolver
