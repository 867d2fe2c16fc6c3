"""Roll a model out from true starts, and measure it at each step."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from spanbench.calling.failures import is_out_of_memory
from spanbench.checks.rollout.starts import Start, Stepping
from spanbench.checks.subjects import Model, Problem
from spanbench.data.datasets import Dataset
from spanbench.data.trajectories import Trajectories
from spanbench.errors import describe
from spanbench.measures.criteria import Criteria
from spanbench.measures.long_runs import LongRunStatistics
from spanbench.measures.metrics import correlations
from spanbench.measures.reference import Reference
from spanbench.measures.rollouts import Step, roll_out
from spanbench.measures.samples import measure
from spanbench.measures.verdicts import FAILS, HOLDS, MIXED, UNKNOWN, summarise
from spanbench.measures.weights import Weights

_FIRST = [
    "step", "count", "verdict", "error", "ci_low", "ci_high", "baseline", "tolerance", "failed",
    "median_error", "relative_mse", "persistence", "correlation", "blown_up",
]  # fmt: skip
_FRAMES, _FRAME_VALUES = 200, 2**22  # of the one trajectory that is drawn


@dataclass(frozen=True, eq=False)
class Run:
    """One model's rollouts from one kind of start."""

    model: Model
    start: Start
    table: pd.DataFrame
    blown_up: dict[int, int]  # by trajectory, the step at which it did
    worst: int  # the trajectory that failed first, or else came closest
    statistics: LongRunStatistics

    @property
    def label(self) -> str:
        return " ".join(filter(None, [self.model.label, self.start.label]))


@dataclass(frozen=True, eq=False)
class Film:
    """One trajectory's deciding channel, at some of its steps. Missing points are NaN."""

    channel: str
    steps: list[int] = field(default_factory=list)
    model: list[np.ndarray] = field(default_factory=list)
    truth: list[np.ndarray] = field(default_factory=list)  # NaN past its end


class Stepper:
    """A model in a rollout. It may raise on a state that has gone wrong, which is a blow-up."""

    def __init__(self, model: Model) -> None:
        self.model, self.raised = model, ""
        self.has_stepped = False  # on true states, an exception is a fault of the model's code

    def __call__(self, inputs: Dataset) -> np.ndarray:
        try:
            u = self.model.predictor.answer(inputs).u
        except Exception as error:
            if is_out_of_memory(error) or not self.has_stepped:
                raise
            self.raised = self.raised or describe(error)
            if inputs.count == 1:
                return np.full((1, inputs.layout_u.size), np.nan)
            return np.concatenate(
                [self(inputs.subset(half)) for half in np.array_split(np.arange(inputs.count), 2)]
            )
        self.has_stepped = True
        return u


def measure_rollouts(
    stepper: Stepper,
    start: Start,
    problem: Problem,
    criteria: Criteria,
    reference: Reference,
    stepping: Stepping,
    advance: Callable[[], Any],
) -> Run:
    trajectories, steps, history = start.trajectories, stepping.steps, stepping.history
    unmoved = trajectories.predicted_part(trajectories.states(history - 1))
    everything = trajectories.only_predicted(trajectories.data)
    mean_field = reference.mean_on(everything)
    reference = replace(reference, mean=replace(everything.subset([0]), u=mean_field))
    statistics = LongRunStatistics(trajectories, steps, mean_field)
    rows, blown_up, first_miss = [], dict[int, int](), 0.0
    worst, worst_excess = int(trajectories.names[0]), 0.0
    for step in roll_out(stepper, trajectories, steps, history):
        row: dict[str, Any] = {
            "step": step.number,
            "verdict": UNKNOWN if step.is_alive.all() else FAILS,
        }
        if step.is_known.any():
            truth, u = step.truth.subset(step.counts), step.u[step.counts]
            measured = measure(truth, u, criteria, reference, unmoved[step.counts])
            row |= summarise(measured) | {"median_error": np.median(measured["error"])}
            row |= _beside_the_error(truth, u, unmoved[step.counts], mean_field)
            if worst_excess <= 1 and measured["excess"].max() > worst_excess:
                worst_excess, worst = (
                    measured["excess"].max(),
                    int(trajectories.names[step.counts][measured["excess"].argmax()]),
                )
            first_miss = first_miss or row["mse"]
            if start.growth is not None and step.number <= len(start.growth):
                growth = start.growth[step.number - 1]
                row |= {
                    "growth": growth,
                    "chaos": min(
                        first_miss * growth**2 / (np.mean(measured["mean_square"]) or np.inf), 2.0
                    ),
                }
        if start.flatters and row["verdict"] in (HOLDS, MIXED):
            row["flatters"] = start.flatters
        row |= {
            "count": step.is_known.sum(),
            "blown_up": 1 - step.is_alive.mean(),
        } | statistics.follow(step)
        if (is_familiar := _is_familiar(step, trajectories, problem)) is not None:
            row["accepted"] = is_familiar.mean()
        for name in trajectories.names[~step.is_alive].tolist():
            blown_up.setdefault(name, step.number)
        rows.append(row)
        advance()
    table = pd.DataFrame(rows)
    table = table.reindex(columns=pd.Index(_FIRST).union(table.columns, sort=False))
    worst = min(blown_up, key=lambda name: blown_up[name], default=worst)
    return Run(stepper.model, start, table, blown_up, worst, statistics)


def film(run: Run, history: int) -> Film:
    """Of the run's worst trajectory, which is rolled out again."""
    trajectories = run.start.trajectories
    one, template = trajectories.only([run.worst]), trajectories.pairs_at(1).layout_u
    deciding = run.table.deciding[run.table.verdict == FAILS].dropna()
    channels = template.named_channels()
    name = next((each for each in deciding if each in channels), next(iter(channels)))
    found, channel = Film(name), slice(channels[name][0], None, template.channels)
    steps = min(len(run.table), run.blown_up.get(run.worst, len(run.table)) * 5 // 4 + 1)
    every = -(-steps // min(_FRAMES, max(8, _FRAME_VALUES // template.size)))
    stepper = Stepper(run.model)
    for step in roll_out(stepper, one, steps, history):
        if (step.number - 1) % every == 0:
            blank = (
                1 if step.truth.mask is None else np.where(step.truth.mask[0, channel], 1, np.nan)
            )
            found.steps.append(step.number)
            found.model.append(step.u[0, channel] * blank)
            found.truth.append(step.truth.u[0, channel] * (blank if step.is_known[0] else np.nan))
    return found


def _beside_the_error(
    truth: Dataset, u: np.ndarray, unmoved: np.ndarray, mean_field: np.ndarray
) -> dict[str, float]:
    """Both are of the worst channel. The correlation is of anomalies less their mean in space."""
    weights = Weights.of(truth)
    ours, theirs = (rows - mean_field for rows in (u, truth.u))
    ours, theirs = (rows - weights.spread_over_rows(weights.mean(rows)) for rows in (ours, theirs))
    sizes = weights.rms(truth.u)
    varies = weights.rms(theirs).max(axis=0) > 1e-9 * np.maximum(
        sizes.max(axis=0), 1e-6 * sizes.max()
    )
    correlation = (
        correlations(weights, ours, theirs).mean(axis=0)[varies].min() if varies.any() else np.nan
    )
    with np.errstate(all="ignore"):
        misses = weights.rms(unmoved, less=truth.u)
        persistence = np.nanmax(
            np.sum(misses**2, axis=0)
            / np.maximum(np.sum(sizes**2, axis=0), 1e-24 * np.sum(sizes**2) + 1e-300)
        )
    return {"correlation": float(correlation), "persistence": float(persistence)}


def _is_familiar(step: Step, trajectories: Trajectories, problem: Problem) -> np.ndarray | None:
    states = trajectories.data.with_inputs(step.states, **step.truth.parameters)
    return problem.is_familiar(states.subset(step.is_running))
