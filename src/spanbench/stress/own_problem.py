"""Stress a model on the user's own problem: their test sets, their solver, or its symmetries."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd

from spanbench.calling.predictors import Answer, Predictor, adapt
from spanbench.calling.solvers import Solver
from spanbench.data.datasets import Dataset
from spanbench.data.streams import stream
from spanbench.errors import InputError, describe, tell
from spanbench.guards.novelty import InputGuard
from spanbench.guards.subsets import spaced
from spanbench.inputs.shifts import SIZES, Shifts
from spanbench.inputs.symmetries import NAMES, Linearity, Symmetry, doubt_from_data, symmetries_of
from spanbench.measures.errors import TOLERANCE, Scored, score_on
from spanbench.progress import progress_bar
from spanbench.stress.results import CloseUp, Result, against_truth
from spanbench.stress.truth import CHECKED_ON, Truth
from spanbench.words import percent

SOLVES = 500  # the budget, unless the user gives one or a count
RESERVE = 10  # of those solves are kept for the page's guard, or a fiftieth if that is less
COUNT = 50  # samples a row, where they cost no solve
_TRAIN_COUNT, _TRAIN_VALUES = 1000, 2**22  # the most that the row of training inputs takes
COLUMNS = ["test", "size", "count", "mse", "relative_mse", "disagreement"]


@dataclass(frozen=True, eq=False)
class Request:
    """The arguments of `spanbench.stress_test` for loaded data."""

    model: Any
    train: Dataset | None
    tests: Mapping[str, Dataset] = field(default_factory=dict)
    equation: str | Solver | None = None
    symmetries: Any = None
    shifts: Sequence[str] | Mapping[str, Sequence[float]] | None = None
    kinds: Mapping[int, str] | None = None
    tolerance: float = TOLERANCE
    solves: int | None = None
    count: int | None = None
    seed: int = 0
    progress: bool = True


class StressTest:
    """Everything that can be refused is refused as this is made. `run` then does the work."""

    def __init__(self, request: Request) -> None:
        _check(request)
        self.request, self.train, self.tolerance = request, request.train, request.tolerance
        self.results: list[Result] = []
        self.solved: list[Scored] = []  # every set that has a truth
        self.inferred: list[str] = []
        self.doubts: list[str] = []
        like = request.train or next(iter(request.tests.values()))
        solved = next((test for test in request.tests.values() if test.is_solved), None)
        if solved and not like.is_solved and solved.layout_f.grid.matches(like.layout_f.grid):
            like = replace(like, layout_u=solved.layout_u)
        self.predictor = adapt_to_data(request.model, like)
        self.like = replace(like, layout_u=self.predictor.like.layout_u)
        self.truth = None if request.equation is None else Truth(request.equation)
        self.shifts = Shifts(self.like, request.kinds)
        self.symmetries = symmetries_of(request.symmetries, self.like, self.shifts.channels)
        if not self.truth:
            self._drop_what_the_data_contradicts()
        self.sizes = self._sizes()
        self.reserve = min((request.solves or SOLVES) // 50, RESERVE)
        self.count = self._count()
        self._check_assumptions()
        self.guard = InputGuard.fit(self.train) if self.train and len(self.train.f) > 2 else None

    def run(self) -> "StressTest":
        request, rng = self.request, stream("stress", self.request.seed)
        order, sets = rng.permutation(len(self.like.f)), []
        some = self.like.subset(np.sort(order[: self.count]))
        if self.train and self.train.is_solved and not request.count:  # more take no solves
            count = max(self.count, min(_TRAIN_COUNT, _TRAIN_VALUES // self.like.f.shape[1]))
            sets.append(("train", np.nan, self.like.subset(np.sort(order[:count]))))
        elif self.train:
            sets.append(("train", np.nan, some))
        for name, test in request.tests.items():
            is_costly = self.truth and not test.is_solved
            sets.append((name, np.nan, spaced(test, self.count) if is_costly else test))
        sets += [(name, size, some) for name in self.sizes for size in self.sizes[name]]
        unmoved = []
        for name, size, data in progress_bar("stress test", request.progress, iterable=sets):
            if not np.isnan(size):  # each size of a shift gets the same noise, so curves are smooth
                data = self.shifts.move(some, {name: size}, stream("stress", name, request.seed))
                data = data.subset(self.shifts.has_moved(some, data))
            if len(data.f):
                self.results.append(self._result(name, size, data))
            else:
                unmoved.append(f"{name} {size:g}")
        if unmoved:
            self.doubts.append(f"These moved no input, and were left out: {', '.join(unmoved)}.")
        tried = {result.row["test"] for result in self.results}
        self.sizes = {name: sizes for name, sizes in self.sizes.items() if name in tried}
        return self

    def table(self, *, per_sample: bool = False) -> pd.DataFrame:
        table = pd.DataFrame(result.row for result in self.results)
        if per_sample:
            table = pd.concat([result.samples for result in self.results], ignore_index=True)
        first = [column for column in COLUMNS if not per_sample or column != "count"]
        table = table.reindex(columns=pd.Index(first).union(table.columns, sort=False))
        for column in {"interpolated", "unsolved"} & set(table):
            is_set = table[column].fillna(0).astype(int)
            table[column] = is_set.astype(bool) if column == "interpolated" else is_set
            table = table if is_set.any() else table.drop(columns=column)
        return table

    def _result(self, name: str, size: float, data: Dataset) -> Result:
        row: dict[str, Any] = {
            "test": name,
            "size": size,
            "relative_mse": np.nan,
            "disagreement": np.nan,
        }
        numbers, notes = np.arange(len(data.f)), []
        if self.truth and not data.is_solved:
            data = replace(data, u=self.truth(data))
            numbers = np.flatnonzero(~np.isnan(data.u[:, 0]))
            row["unsolved"] = len(data.f) - len(numbers)
            data = data.subset(numbers) if len(numbers) else replace(data, u=data.u[:, :0])
            numbers = np.arange(len(data.f)) if not len(numbers) else numbers
        is_on_grid = data.layout_f.grid.matches(self.like.layout_f.grid)
        symmetries = self.symmetries if is_on_grid else []
        if self.symmetries and not is_on_grid:
            notes.append(f"{name} is on another grid, where the symmetries were not tried.")
        if not data.is_solved and not symmetries:
            return Result(row | {"count": 0}, notes=notes)

        scored = self._scored(name, data)
        each, close_up = {"test": name, "size": size, "sample": numbers}, None
        if data.is_solved:
            whole, by_sample = against_truth(scored)
            row, each, close_up = row | whole, each | by_sample, CloseUp.of(scored)
            row["failed"] = np.mean(scored.errors > self.tolerance)
            self.solved.append(scored)
        if symmetries:
            whole, by_sample, against = self._disagreement(symmetries, data, scored.answer.u)
            row, each, close_up = row | whole, each | by_sample, close_up or against
        if self.guard and is_on_grid:
            accepted = self.guard.is_familiar(data)
            each["accepted"] = accepted
            row["accepted"] = accepted.mean()
        if scored.answer.is_interpolated:
            notes.append(f"{name} was interpolated to the model's grid ({scored.answer.why}).")
        samples = pd.DataFrame(each | self.shifts.numbers_of(data))
        return Result(row | {"count": len(data.f)}, samples, close_up, notes)

    def _scored(self, name: str, data: Dataset) -> Scored:
        """A test file may hold its samples in another order of axes than the model's."""
        channels = data.channels[1] if data.is_solved else self.like.channels[1]
        layout_f = replace(data.layout_f, axes=self.like.layout_f.axes)
        layout_u = replace(data.layout_u, channels=channels, axes=self.like.layout_u.axes)
        try:
            return score_on(self.predictor, replace(data, layout_f=layout_f, layout_u=layout_u))
        except Exception as error:
            raise InputError(f"on {name}, the model raised {describe(error)}") from error

    def _disagreement(
        self, symmetries: list[Symmetry | Linearity], data: Dataset, u: np.ndarray
    ) -> tuple[dict[str, Any], dict[str, Any], CloseUp]:
        data, whole = replace(data, layout_f=self.like.layout_f, layout_u=self.like.layout_u), -1.0
        each = np.zeros(len(data.f))
        for symmetry in symmetries:
            comparison = symmetry.compare(self.predictor.predict, data, u)
            each = np.maximum(each, comparison.bound())
            if (bound := comparison.bound(pooled=True).item()) > whole:
                whole, close_up = bound, CloseUp.of(comparison.scored, symmetry.name)
        return {"disagreement": whole}, {"disagreement": each}, close_up

    def _sizes(self) -> dict[str, list[float]]:
        if not self.train or not (self.truth or self.symmetries):
            return {}
        sizes = self.shifts.chosen(self.request.shifts)
        self.inferred += self.shifts.notes()
        for name in self.train.parameters.keys() & sizes.keys():
            if self.truth and not self.truth.takes(name):
                self.doubts.append(f"{name} was not shifted, as the solver has no such argument.")
                del sizes[name]
        for line in self.inferred:
            tell(line)
        return sizes

    def _count(self) -> int:
        """The samples in each row of shifts: as many as the budget of solves allows."""
        request, available = self.request, len(self.like.f)
        if not self.truth:
            return min(request.count or COUNT, available)
        rows = sum(map(len, self.sizes.values())) + (not self.like.is_solved)
        rows += sum(not test.is_solved for test in request.tests.values())
        checks = CHECKED_ON * (1 + sum(each.solves for each in self.symmetries))
        budget = request.solves or SOLVES
        count = min(
            request.count or max((budget - checks - self.reserve) // max(rows, 1), 1), available
        )
        if checks + rows * count > budget and (request.solves or not request.count):
            raise InputError(
                f"{rows} sets of {count} take {checks + rows * count} solves with the checks, past "
                f"the budget of {budget}: raise `solves`, or choose fewer `shifts`"
            )
        if request.solves or not request.count:
            self.reserve = min(self.reserve, budget - checks - rows * count)
        return count

    def _drop_what_the_data_contradicts(self) -> None:
        """A grid that holds only one of its two edges, for instance, cannot be reflected."""
        named = [each for each in self.symmetries if each.name in NAMES]
        shares = sorted((doubt_from_data(each, self.like), each.name) for each in named)
        wrong = {name: share for share, name in shares if share > self.tolerance / 10}
        self.symmetries = [each for each in self.symmetries if each.name not in wrong]
        for name, share in wrong.items():
            doubt = (
                f"{name} cannot be used, since the data contradicts it: it keeps the mean input, "
                f"but moves the mean solution by {percent(share)}. To insist, give it as a pair "
                "of functions."
            )
            if not self.symmetries and not any(t.is_solved for t in self.request.tests.values()):
                raise InputError(doubt)
            self.doubts.append(f"The symmetry {doubt}")

    def _check_assumptions(self) -> None:
        if self.truth:
            solved, doubts = self.truth.checked(self.like, self.tolerance)
            self.doubts += doubts
            for symmetry in self.symmetries:
                self.truth.check_symmetry(symmetry, solved, self.tolerance / 10)
        if self.like.is_solved:
            self.doubts += _too_easy(self.like, self.tolerance)


def adapt_to_data(model: Any, like: Dataset) -> Predictor:
    """`adapt`, and what a user should hear at once of a model on loaded data."""
    predictor = adapt(model, like)
    some = like.subset(slice(7))
    if np.isnan(predictor(some.f, **some.parameters)).any(axis=1).all():
        raise InputError(f"the model gave NaN for each of the data's first {len(some.f)} inputs")
    return predictor


def check_tolerance(tolerance: float, **counts: int | None) -> None:
    if not 0 < tolerance < 1:
        raise InputError(f"tolerance is a relative error between 0 and 1, not {tolerance!r}")
    for name, value in counts.items():
        if value is not None and (not isinstance(value, Integral) or value < 1):
            raise InputError(f"{name} must be a whole number, 1 or more, not {value!r}")


def check_alike(name: str, data: Any, like: Any) -> None:
    """Whether a model for `like` can be asked about `data`."""
    if not isinstance(data, Dataset):
        raise InputError(f"{name} must come from spanbench.load, and is a {type(data).__name__}")
    if data.channels[0] != like.channels[0]:
        raise InputError(f"{name} has {data.channels[0]} input channel(s), not {like.channels[0]}")
    if len(data.layout_f.grid.shape) != len(like.layout_f.grid.shape):
        raise InputError(
            f"{name} has a grid of shape {data.layout_f.grid.shape}, unlike the others"
        )
    for parameter in like.parameters.keys() - data.parameters.keys():
        raise InputError(f"{name} lacks the parameter {parameter}")


def _check(request: Request) -> None:
    check_tolerance(request.tolerance, solves=request.solves, count=request.count)
    sets = ({} if request.train is None else {"trained_on": request.train}) | {**request.tests}
    if not sets:
        raise InputError("give trained_on or tests, from spanbench.load")
    for name, data in sets.items():
        check_alike(name, data, next(iter(sets.values())))
    if request.equation is not None and not request.train:
        raise InputError("a solver needs trained_on, whose inputs are shifted")
    if not (request.tests or request.equation is not None or request.symmetries):
        raise InputError(
            "nothing to test against: give `tests`, your solver as `equation`, or `symmetries`. "
            "With loaded data no equation is assumed"
        )
    for name, data in request.tests.items():
        if name == "train" or name in SIZES or name in data.parameters:
            raise InputError(f"a test set may not be called {name}, which names other rows")
        if not (data.is_solved or request.symmetries or request.equation is not None):
            raise InputError(f"the test set {name} has no solutions: load it with u")


def _too_easy(data: Dataset, tolerance: float) -> list[str]:
    """A tolerance that a guess meets with no model says nothing of the model."""
    some = data.subset(slice(None, None, 1 + len(data.f) // 100))
    guesses = {"the mean solution": np.broadcast_to(some.u.mean(axis=0), some.u.shape)}
    if data.trajectory is not None:
        guesses["not moving"] = some.f
    errors = {name: Scored(some, Answer(u)).error for name, u in guesses.items()}
    best = min(errors, key=lambda name: errors[name])
    if errors[best] > tolerance or len(some.f) < 5:
        return []
    return [
        f"Even {best} is only {percent(errors[best])} off on the data, so a tolerance of "
        f"{percent(tolerance)} asks little: set a lower one."
    ]
