"""Roll a model out from held-out trajectories and from shifted starts, and watch what it does."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd
from tqdm import tqdm

from spanbench.calling.failures import is_out_of_memory
from spanbench.calling.predictors import Answer, Predictor
from spanbench.calling.solvers import Solver
from spanbench.data.datasets import Dataset
from spanbench.data.streams import stream
from spanbench.errors import InputError, describe, tell
from spanbench.guards.novelty import InputGuard
from spanbench.guards.quantities import values_of
from spanbench.inputs.shifts import Shifts
from spanbench.measures.errors import TOLERANCE, Scored, errors_in
from spanbench.measures.rollouts import Step, Trajectories, roll_out
from spanbench.progress import progress_bar
from spanbench.stress.own_problem import adapt_to_data, check_alike, check_tolerance
from spanbench.stress.statistics import Climate
from spanbench.stress.truth import CHECKED_ON, RUNAWAY, Truth

SOLVES = 2000  # the budget, in steps of the solver, unless the user gives one
COUNT = 8  # trajectories that the solver follows from each kind of start
MAX_STEPS = 1_000_000
SIZES = {"amplitude": 2.0, "offset": 0.5, "smoother": 0.5, "finer": 0.3, "bump": 2.0}
_FRAMES = 200  # of the one trajectory that is drawn
_FRAME_VALUES = 2**22


@dataclass(frozen=True, eq=False)
class RolloutRequest:
    """The arguments of `spanbench.rollout`."""

    model: Any
    held_out: Mapping[str, Dataset]
    steps: int
    equation: str | Solver | None = None
    train: Dataset | None = None
    history: int = 1
    given: Sequence[int] = ()
    kinds: Mapping[int, str] | None = None
    tolerance: float = TOLERANCE
    solves: int | None = None
    count: int | None = None
    seed: int = 0
    progress: bool = True


@dataclass(frozen=True, eq=False)
class Run:
    """The rollouts from one kind of start."""

    test: str
    size: float
    trajectories: Trajectories
    table: pd.DataFrame
    blown_up: dict[int, int]  # by trajectory, the step at which it did
    climate: Climate

    @property
    def label(self) -> str:
        return self.test if np.isnan(self.size) else f"{self.test} {self.size:g}"


@dataclass(frozen=True, eq=False)
class Film:
    """One trajectory's first predicted channel, at some of its steps."""

    name: int
    steps: list[int] = field(default_factory=list)
    model: list[np.ndarray] = field(default_factory=list)
    truth: list[np.ndarray] = field(default_factory=list)  # NaN past its end


class RolloutTest:
    """Everything that can be refused is refused as this is made. `run` then does the work."""

    def __init__(self, request: RolloutRequest) -> None:
        _check(request)
        self.request, self.tolerance = request, request.tolerance
        self.held_out = {
            name: Trajectories(data, request.given) for name, data in request.held_out.items()
        }
        self.first = next(iter(self.held_out.values()))
        starts = [each.start(request.history) for each in self.held_out.values()]
        self.model = adapt_to_data(request.model, _varied(_own_grid(request, starts[0])))
        self.predictor = Predictor(self._next_states, self.model.like, any_grid=True)
        self.form = starts[0].layout_u
        self.guard = InputGuard.fit(request.train) if request.train else None
        self.runs: list[Run] = []
        self.doubts = _seen_in_training(request)
        for name, start in zip(self.held_out, starts, strict=True):
            if self.model.answer(start.subset(slice(2))).is_interpolated:
                self.doubts.append(f"{name} is interpolated to the model's grid at every step.")
        self.truth = None if request.equation is None else Truth(request.equation)
        if self.truth:
            self.shifts = Shifts(request.train or self.first.data, request.kinds)
            self.sizes = self._sizes(self.truth)
            self.count, self.solved_steps = self._budget()
            self.doubts += self.truth.checked(self.first.data, self.tolerance)[1]
            for line in self.shifts.notes():
                tell(line)

    def run(self) -> "RolloutTest":
        request, shifted = self.request, self.sizes if self.truth else {}
        total = request.steps * (len(self.held_out) + len(shifted))
        with progress_bar("rollouts", request.progress, total=total, unit="step") as bar:
            for name, trajectories in self.held_out.items():
                self.runs.append(self._run(name, np.nan, trajectories, bar))
            if self.truth:
                self.runs[0].table["chaos"] = self._chaos(self.truth)
            for name, size in shifted.items():
                if solved := self._solved_from(name, size):
                    self.runs.append(self._run(name, size, solved, bar))
        return self

    def table(self) -> pd.DataFrame:
        parts = [run.table.assign(test=run.test, size=run.size) for run in self.runs]
        table = pd.concat(parts, ignore_index=True)
        return table[pd.Index(["test", "size"]).union(table.columns, sort=False)]

    def film(self, run: Run) -> Film:
        """Of the trajectory that blew up first, or else of the first."""
        name = min(
            run.blown_up, key=lambda name: run.blown_up[name], default=run.trajectories.names[0]
        )
        one, film = run.trajectories.only(run.trajectories.names == name), Film(int(name))
        steps = min(self.request.steps, run.blown_up.get(name, MAX_STEPS) * 5 // 4 + 1)
        every = -(-steps // min(_FRAMES, max(8, _FRAME_VALUES // self.form.size)))
        channel = slice(one.predicted[0], None, one.data.channels[0])

        def keep(step: Step) -> None:
            time = self.request.history - 1 + step.number
            if (step.number - 1) % every == 0:
                film.steps.append(step.number)
                film.model.append(step.states[0, channel].copy())
                film.truth.append(
                    one.states(time)[0, channel] * (1 if time < one.lengths[0] else np.nan)
                )

        roll_out(self.predictor, one, steps, self.request.history, keep)
        return film

    def _run(self, name: str, size: float, trajectories: Trajectories, bar: tqdm) -> Run:
        request, start = self.request, trajectories.start(self.request.history)
        climate, rows = Climate(trajectories, request.history, request.steps), []

        def watch(step: Step) -> None:
            rows.append(climate.follow(step) | self._accepted(replace(start, f=step.states)))
            bar.update()

        rolled = roll_out(self.predictor, trajectories, request.steps, request.history, watch)
        table = rolled.table.join(pd.DataFrame(rows))
        return Run(name, size, trajectories, table, rolled.blown_up, climate)

    def _accepted(self, states: Dataset) -> dict[str, float]:
        train = self.request.train
        if not (self.guard and train and states.layout_f.grid.matches(train.layout_f.grid)):
            return {}
        novelty = self.guard.novelty(values_of(states, self.guard.parameters))
        return {
            "accepted": np.mean(novelty <= self.guard.threshold(self.guard.calibration.usual_rate))
        }

    def _next_states(self, inputs: Dataset) -> np.ndarray:
        """NaN for a state on which the model raises, so that the others go on."""
        try:
            return self.model.answer(inputs).u
        except Exception as error:
            if is_out_of_memory(error):
                raise
            if len(inputs.f) > 1:
                halves = np.array_split(np.arange(len(inputs.f)), 2)
                return np.concatenate([self._next_states(inputs.subset(half)) for half in halves])
            if not any(doubt.startswith("The model raised") for doubt in self.doubts):
                self.doubts.append(
                    f"The model raised {describe(error)}, which counts as a blow-up."
                )
            return np.full((1, inputs.layout_u.size), np.nan)

    def _chaos(self, truth: Truth) -> pd.Series:
        """The gap between the solver's runs from the model's first step and from the true one."""
        some, history, step = self.first.only(range(self.count)), self.request.history, 0
        start = replace(some.start(), layout_u=some.data.layout_u)
        known = [some.states(time) for time in range(history + 1)]
        solved = self._followed(self.runs[0].label, start, known)
        assert solved is not None
        self.doubts += _leaves_the_data(solved, some, history, self.tolerance)

        def predict(inputs: Dataset) -> np.ndarray:
            nonlocal step
            step += 1
            if step == 1:
                return self._next_states(inputs)
            last = inputs.f[:, -1] if history > 1 else inputs.f
            return some.predicted_part(truth(start.with_inputs(last, **inputs.parameters)))

        predictor = Predictor(predict, some.start(history))
        return errors_in(roll_out(predictor, solved, self.solved_steps, history).table) ** 2

    def _solved_from(self, name: str, size: float) -> Trajectories | None:
        some = self.first.only(range(self.count))
        first = replace(some.start(), layout_u=some.data.layout_u)
        start = self.shifts.move(first, {name: size}, stream("rollout", name, self.request.seed))
        start = start.subset(self.shifts.has_moved(first, start))
        if not len(start.f):
            self.doubts.append(f"{name} {size:g} moved no start, and was left out.")
            return None
        return self._followed(f"{name} {size:g}", start, [start.f])

    def _followed(self, label: str, start: Dataset, known: list[np.ndarray]) -> Trajectories | None:
        """True trajectories that go on from their `known` states. Each ends if the solver fails."""
        assert self.truth is not None
        history, failures = self.request.history, len(self.truth.failures)
        states = np.full((len(start.f), history + self.solved_steps, start.f.shape[1]), np.nan)
        states[:, : len(known)] = np.stack(known, axis=1)
        limit = RUNAWAY * max(np.abs(start.f).max(), np.abs(self.first.data.u).max())
        for time in range(len(known), states.shape[1]):
            if len(going := np.flatnonzero(~np.isnan(states[:, time - 1, 0]))):
                now = replace(start, f=states[:, time - 1])
                states[going, time] = self.truth(now.subset(going))
            states[np.abs(states[:, time]).max(axis=1) > limit, time] = np.nan
        is_known = ~np.isnan(states[:, :, 0])
        if not is_known.all():
            why = [*self.truth.failures[failures:], "the solver's states run away"][0]
            self.doubts.append(
                f"From {label}, {np.sum(~is_known[:, -1])} of {len(states)} true trajectories "
                f"end early: {why}."
            )
        which, times = np.nonzero(is_known[:, 1:] & is_known[:, [history]])
        pairs = replace(
            start.subset(which),
            f=states[which, times],
            u=states[which, times + 1],
            trajectory=which,
        )
        return Trajectories(pairs, self.request.given) if len(which) else None

    def _sizes(self, truth: Truth) -> dict[str, float]:
        """One size of each shift. A parameter goes one step further than just past its range."""
        sizes = {
            name: SIZES.get(name, known[-2:][0])
            for name, known in self.shifts.sizes.items()
            if known
        }
        return {
            n: s for n, s in sizes.items() if n not in self.first.data.parameters or truth.takes(n)
        }

    def _budget(self) -> tuple[int, int]:
        """How many trajectories the solver follows from each kind of start, and how far."""
        request, kinds = self.request, len(self.sizes) + 2
        count, budget = min(request.count or COUNT, len(self.first)), request.solves or SOLVES
        steps = (budget - CHECKED_ON) // (count * kinds) - (request.history - 1)
        if steps < 1:
            raise InputError(
                f"one step of {count} trajectories from {kinds} kinds of start takes "
                f"{CHECKED_ON + count * kinds * request.history} solves, past the budget of "
                f"{budget}"
            )
        return count, min(steps, request.steps)


def _own_grid(request: RolloutRequest, start: Dataset) -> Dataset:
    """Inputs on the grid that the model was trained on, if that is known."""
    train = request.train
    if not train or train.trajectory is None or train.layout_f.grid.matches(start.layout_f.grid):
        return start
    return Trajectories(train, request.given).start(request.history)


def _leaves_the_data(
    solved: Trajectories, data: Trajectories, history: int, tolerance: float
) -> list[str]:
    """A small gap between the solver and the data adds up from step to step."""
    start = data.start()
    for time in range(history + 1, min(solved.lengths.min(), data.lengths.min())):
        ours, theirs = (each.predicted_part(each.states(time)) for each in (solved, data))
        if Scored(replace(start, u=theirs), Answer(ours)).error > tolerance:
            return [
                f"The solver itself strays from the data by more than the tolerance in "
                f"{time - history} steps, so it cannot show a model to be valid for longer."
            ]
    return []


def _varied(start: Dataset) -> Dataset:
    """To try the model on. Copies of one trajectory could not show that it mixes its samples."""
    if len(start.f) > 1:
        return start
    twice = start.subset([0, 0])
    twice.f[1] *= 0.9
    return twice


def _seen_in_training(request: RolloutRequest) -> list[str]:
    if request.train is None:
        return []
    seen, doubts = {hash(row.tobytes()) for row in request.train.f}, []
    for name, data in request.held_out.items():
        if (share := np.mean([hash(row.tobytes()) in seen for row in data.f])) > 0.05:
            doubts.append(
                f"{share:.0%} of the states of {name} are in the training data, so it flatters "
                "the model."
            )
    return doubts


def _check(request: RolloutRequest) -> None:
    counts = {name: getattr(request, name) for name in ("steps", "history", "solves", "count")}
    check_tolerance(request.tolerance, **counts)
    if request.steps > MAX_STEPS:
        raise InputError(f"steps may be {MAX_STEPS:,} at most, not {request.steps:,}")
    sets = {**request.held_out} | ({} if request.train is None else {"trained_on": request.train})
    if not request.held_out:
        raise InputError("a rollout needs held-out trajectories")
    for name, data in sets.items():
        check_alike(name, data, next(iter(sets.values())))
    for name, data in request.held_out.items():
        first = next(iter(request.held_out.values()))
        if data.layout_f.axes != first.layout_f.axes:
            raise InputError(
                f"{name} has other axes than the first set: {','.join(data.layout_f.axes)}"
            )
        if request.history > 1 and "time" not in data.layout_f.axes:
            raise InputError("a history needs trajectories that were loaded with an axis of time")
