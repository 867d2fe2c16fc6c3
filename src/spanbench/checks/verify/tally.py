"""The sets of a verification so far, each measured as soon as it is solved."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from spanbench.checks.close_ups import CloseUp
from spanbench.checks.stress.measuring import measure_sets, reference_for
from spanbench.checks.subjects import Model, Problem
from spanbench.checks.verify.claims import overall_errors
from spanbench.checks.verify.populations import Population
from spanbench.checks.verify.stepping import from_the_start, rolled_out
from spanbench.data.datasets import Dataset, joined
from spanbench.data.meshes import Data, Meshes
from spanbench.measures.criteria import Criteria
from spanbench.measures.samples import measure
from spanbench.solves.sets import SEARCHED, TestSet

WORST = 10  # inputs that are handed back


class Tally:
    def __init__(self, problem: Problem, model: Model, criteria: Criteria, steps: int) -> None:
        self.problem, self.model, self.criteria, self.steps = problem, model, criteria, steps
        self.reference = reference_for(problem, problem.tests, criteria)
        self.populations: list[Population] = []
        self.frames: dict[TestSet, pd.DataFrame] = {}  # a row for each of the set's samples
        self.notes: list[str] = []
        self.doubts: list[str] = []

    def add_population(self, population: Population) -> None:
        self.populations.append(population)
        self.doubts += [population.note] if population.note else []
        self.add(population.test, draw=population.draw, counts=population.counts)

    def add(self, test: TestSet, **columns: Any) -> None:
        steps = self.steps
        self.reference = self.reference or reference_for(self.problem, [test], self.criteria)
        measured = measure_sets(
            [rolled_out(self.model, steps)],
            [from_the_start(test, steps)],
            self.problem,
            self.criteria,
            self.reference,
        )
        columns |= {"step": 1 + np.arange(test.data.count) % steps} if steps > 1 else {}
        self.frames[test] = measured.samples.assign(**columns)
        self.doubts += measured.doubts

    def samples(self) -> pd.DataFrame:
        """The rows of all sets, with the rounds of the search numbered as one."""
        samples = pd.concat(self.frames.values(), ignore_index=True)
        samples["sample"] = samples.groupby("test").cumcount()
        columns = samples.columns.union(["error", "failed", "draw"], sort=False)
        return samples.reindex(columns=columns)

    def merged_sets(self) -> list[TestSet]:
        """With the rounds of the search as one set."""
        sets = [each.test for each in self.populations]
        if rounds := [each for each in self.frames if each.kind == SEARCHED]:
            data = joined([each.data.parts[0] for each in rounds])
            problems = [problem for each in rounds for problem in each.problems]
            sets.append(TestSet(SEARCHED, SEARCHED, data, problems=problems))
        return sets

    def worst(self, samples: pd.DataFrame) -> tuple[Data | None, list[CloseUp]]:
        """The worst inputs as one set, and close-ups of an ordinary input and of the worst two."""
        order = overall_errors(samples).dropna().sort_values(ascending=False, kind="stable").index
        if order.empty:
            return None, []
        origins = [(test, row) for test in self.frames for row in range(test.data.count)]
        counted = [row for row in order if samples.counts[row]] or list(order)
        close_ups = [self._close_up("ordinary", *origins[counted[len(counted) // 2]])]
        worst = [origins[row] for row in order[:WORST]]
        close_ups += [self._close_up("worst", test, row) for test, row in worst[:2]]
        return _as_one_set([test.data.subset([row]) for test, row in worst]), close_ups

    def _close_up(self, label: str, test: TestSet, row: int) -> CloseUp:
        steps = self.steps
        rows = np.arange(row - row % steps, row - row % steps + steps)
        part = from_the_start(replace(test, data=test.data.subset(rows)), steps).data.parts[0]
        u = rolled_out(self.model, steps).predictor.answer(part).u[[row % steps]]
        part = part.subset([row % steps])
        assert self.reference is not None
        return CloseUp.of(label, part, u, measure(part, u, self.criteria, self.reference))


def _as_one_set(samples: list[Data]) -> Data:
    """From one sample each. It lies on a grid if they share one."""
    parts = [each.parts[0] for each in samples]
    is_one_grid = all(isinstance(each, Dataset) and each.shares_grids(parts[0]) for each in samples)
    return joined(parts) if is_one_grid else Meshes(parts)
