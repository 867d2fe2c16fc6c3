"""What counts as a solution, and the record of one input on its way to getting one."""

from dataclasses import dataclass, replace

import numpy as np

from spanbench.data.datasets import Dataset
from spanbench.measures.errors import ratio
from spanbench.measures.weights import Weights

PENDING = "it is waiting for your solver"
OVER_BUDGET = "the budget of solves was spent"
RUNAWAY = 1000  # a solver has failed at this many times the largest value that the data suggests


@dataclass(eq=False)
class Job:
    key: str  # the input's name in a store
    sample: Dataset
    u: np.ndarray  # its row of the set's solutions, which is filled in
    problem: str = OVER_BUDGET  # why it has no solution; empty once it has one


@dataclass(frozen=True, eq=False)
class Solved:
    """A set of inputs after the solver has had its turn."""

    data: Dataset  # u is NaN for each sample that has a problem
    problems: list[str]

    @property
    def is_solved(self) -> np.ndarray:
        return np.array([not problem for problem in self.problems], bool)

    @property
    def good(self) -> Dataset:
        return self.data if self.is_solved.all() else self.data.subset(self.is_solved)


class Screen:
    """Tells a solution from a failure, by the data that the solver is meant to reproduce."""

    def __init__(self, data: Dataset) -> None:
        self._has_own_masks = data.has_own_masks
        self._largest_f, self._largest_u = _largest(data.f) or np.inf, _largest(data.u) or np.inf

    def learn_from(self, solved: Dataset) -> None:
        """Where the data has no solutions, the first solves show how large they should be."""
        if self._largest_u == np.inf:
            self._largest_u = _largest(solved.u) or np.inf

    def fault(self, row: np.ndarray, sample: Dataset) -> str:
        """What is wrong with `row`, such as "NaN". It is empty if nothing is."""
        if sample.mask is not None:
            row = row[sample.mask[0]]
        elif self._has_own_masks and not np.isnan(row).all():
            row = row[~np.isnan(row)]
        if not np.isfinite(row).all():
            return "NaN" if np.isnan(row).any() else "infinity"
        limit = RUNAWAY * self._largest_u * max(1, _largest(sample.f) / self._largest_f)
        if not sample.is_table and _largest(row) > limit:
            return f"values over {RUNAWAY:,} times the data's"
        return ""

    def solved(self, inputs: Dataset, u: np.ndarray, problems: list[str]) -> Solved:
        """In a solution that has passed, NaN marks a missing point."""
        is_missing = ~np.isfinite(u) & np.array([not each for each in problems], bool)[:, None]
        u[is_missing] = 0
        mask = ~is_missing if self._has_own_masks and inputs.mask is None else inputs.mask
        return Solved(replace(inputs, u=u, mask=mask), problems)


def gap(template: Dataset, rows: np.ndarray, others: np.ndarray) -> float:
    """The relative L2 distance between two lots of solutions, in the worst channel.

    A channel that is only what rounding leaves of the others is measured against them.
    """
    weights, others = Weights.of(template), np.nan_to_num(np.atleast_2d(others))
    misses = weights.rms(np.nan_to_num(np.atleast_2d(rows)), less=others)
    misses, sizes = (np.linalg.norm(each, axis=0) for each in (misses, weights.rms(others)))
    return float(ratio(misses, np.maximum(sizes, 1e-12 * sizes.max())).max())


def _largest(values: np.ndarray) -> float:
    return float(max(values.max(initial=0), -values.min(initial=0)))
