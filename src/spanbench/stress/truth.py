"""The user's solver as a source of truth: checked against their data, and kept to a budget."""

from dataclasses import replace

import numpy as np

from spanbench.calling.arguments import Signature
from spanbench.calling.predictors import Answer
from spanbench.calling.solvers import Solver, solve_or_nan
from spanbench.data.datasets import Dataset
from spanbench.errors import InputError
from spanbench.inputs.symmetries import Linearity, Symmetry
from spanbench.measures.cross_validation import name_of
from spanbench.measures.errors import Scored
from spanbench.problems.direct import solve
from spanbench.words import percent

CHECKED_ON = 2  # samples
RUNAWAY = 1000  # a solver has failed at this many times the largest value that the data suggests


class Truth:
    """It counts its solves, and keeps the reasons for those that fail."""

    def __init__(self, equation: str | Solver) -> None:
        self.equation, self.solves = equation, 0
        self.failures: list[str] = []
        self._usual = (np.inf, np.inf)  # the data's largest input and solution
        self.name = f"your solver ({name_of(equation)})"
        if isinstance(equation, str):
            self.name = f"the built-in equation {equation}"

    def __call__(self, inputs: Dataset) -> np.ndarray:
        """Rows of u, with NaN where the solver fails."""
        self.solves += len(inputs.f)
        if isinstance(self.equation, str):  # which takes flat rows
            u, failures = solve_or_nan(_built_in(self.equation), inputs.as_rows())
        else:
            u, failures = solve_or_nan(self.equation, inputs)
        largest_f, largest_u = self._usual
        limit = RUNAWAY * largest_u * max(1, _largest(inputs.f) / largest_f)
        is_wild = np.abs(u).max(axis=1) > limit
        u[is_wild] = np.nan
        wild = f"the solver gave values over {RUNAWAY:,} times the data's"
        self.failures += failures + [wild for _ in range(is_wild.sum())]
        return u

    def takes(self, parameter: str) -> bool:
        return not isinstance(self.equation, str) and parameter in Signature.of(self.equation).names

    def checked(self, data: Dataset, tolerance: float) -> tuple[Dataset, list[str]]:
        """A few of the data's inputs as the solver solves them, and any doubt that this raises."""
        some = data.subset(np.linspace(0, len(data.f) - 1, CHECKED_ON).astype(int))
        solved = replace(some, u=self(some))
        if np.isnan(solved.u).all():
            raise InputError(f"for the data's own inputs, {self.failures[0]}")
        is_solved = ~np.isnan(solved.u[:, 0])
        known = data.u if data.is_solved else solved.u[is_solved]
        self._usual = _largest(data.f) or np.inf, _largest(known) or np.inf
        if not data.is_solved:
            return solved.subset(is_solved), []
        gap = Scored(some.subset(is_solved), Answer(solved.u[is_solved])).error
        said = f"{self.name} differs from the data's own solutions by {percent(gap)}"
        if gap > tolerance:
            raise InputError(
                f"{said}, so it seems to solve another problem: check its units, domain and time "
                "step. To test against it all the same, load the inputs without u"
            )
        doubts = (
            [f"Errors under {percent(gap)} mean little: {said}."] if gap > tolerance / 10 else []
        )
        return solved.subset(is_solved), doubts

    def check_symmetry(self, symmetry: Symmetry | Linearity, solved: Dataset, limit: float) -> None:
        before = len(self.failures)
        gap = symmetry.compare(self, solved, solved.u).scored.error
        if len(self.failures) > before:
            raise InputError(
                f"the symmetry {symmetry.name} makes inputs for which {self.failures[-1]}"
            )
        if gap > limit:
            raise InputError(
                f"{symmetry.name} is no symmetry of this equation: {self.name} contradicts it by "
                f"{percent(gap)}"
            )


def _largest(values: np.ndarray) -> float:
    return float(max(values.max(initial=0), -values.min(initial=0)))


def _built_in(name: str) -> Solver:
    def solver(f: np.ndarray) -> np.ndarray:
        return solve(f, equation=name)

    solver.batched = True  # type: ignore[attr-defined]
    return solver
