"""Apply a model to its own output, step after step, and score each step against the truth.

Only the last few states are held, so memory does not grow with the number of steps.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from spanbench.calling.predictors import Answer, Predictor
from spanbench.data.datasets import Dataset
from spanbench.errors import InputError
from spanbench.measures.errors import TOLERANCE, Scored, by_channel, errors_in, mean_squares, ratio

BLOWN_UP = 10  # a state has blown up if a channel's RMS is this many times the truth's largest
CORRELATED = 0.8


class Trajectories:
    """The states behind a dataset's pairs in time. Each trajectory may have its own length."""

    def __init__(self, data: Dataset, given: Sequence[int] = ()) -> None:
        """`given` are the channels that a model is told at every step, and does not predict."""
        if data.trajectory is None:
            raise InputError("a rollout needs trajectories: use spanbench.load(trajectories=...)")
        channels = range(data.channels[0])
        if not set(given) < set(channels):
            raise InputError(f"given must be some of the channels {list(channels)}, not {given}")
        self.data, self.given = data, given
        self.predicted = [channel for channel in channels if channel not in given]
        self.names, self._first, pairs = np.unique(
            data.trajectory, return_index=True, return_counts=True
        )
        self.lengths = pairs + 1  # in states

    def __len__(self) -> int:
        return len(self.names)

    def states(self, time: int | np.ndarray) -> np.ndarray:
        """A row for each trajectory. One that has ended repeats its last state."""
        pairs = np.minimum(time, self.lengths - 1)
        states = self.data.u[self._first + np.maximum(pairs - 1, 0)]
        states[pairs == 0] = self.data.f[self._first[pairs == 0]]
        return states

    def only(self, places: Sequence[int] | np.ndarray) -> "Trajectories":
        rows = np.isin(np.asarray(self.data.trajectory), self.names[places])
        return Trajectories(self.data.subset(rows), self.given)

    def start(self, history: int = 1) -> Dataset:
        """Each one's first inputs. With a history, `f` is (trajectories, times, values)."""
        if self.lengths.min() <= history:
            raise InputError(
                f"trajectory {self.names[self.lengths.argmin()]} has {self.lengths.min()} states, "
                f"which leaves none to predict from a history of {history}"
            )
        first, states = self.data.subset(self._first), [self.states(t) for t in range(history)]
        layout_u = replace(first.layout_u, channels=len(self.predicted))
        f = np.stack(states, axis=1) if history > 1 else states[0]
        return replace(first, f=f, u=self.predicted_part(self.states(history)), layout_u=layout_u)

    def predicted_part(self, rows: np.ndarray) -> np.ndarray:
        fields = rows.reshape(len(rows), -1, self.data.channels[0])
        return fields[..., self.predicted].reshape(len(rows), -1)

    def largest(self) -> np.ndarray:
        """For each predicted channel, the highest mean square of any state."""
        blocks = (
            part
            for rows in (self.data.f, self.data.u)
            for part in np.array_split(rows, 1 + len(rows) // 256)
        )
        found = np.max(
            [mean_squares(part, self.data.channels[0]).max(axis=0) for part in blocks], axis=0
        )
        return found[self.predicted]


@dataclass(frozen=True, eq=False)
class Step:
    number: int  # 1 for the first predicted state
    states: np.ndarray  # a row for each trajectory, with the given channels too
    is_alive: np.ndarray  # False once it has blown up; its row is then NaN


@dataclass(frozen=True, eq=False)
class Rollout:
    table: pd.DataFrame  # a row for each step
    blown_up: dict[int, int]  # by trajectory, the step at which it did

    def valid_steps(self, tolerance: float = TOLERANCE) -> int:
        return valid_steps(self.table, tolerance)


def roll_out(
    predictor: Predictor,
    trajectories: Trajectories,
    steps: int,
    history: int = 1,
    watch: Callable[[Step], None] | None = None,
) -> Rollout:
    """`predictor` maps `trajectories.start(history)` to the next states. `watch` sees each step.

    A trajectory that has blown up has an infinite error and no correlation from then on. `count`
    says how many trajectories still have a truth, and the errors are empty once none has.
    """
    last_given = trajectories.predicted_part(trajectories.states(history - 1))
    start, rows, blown_up = trajectories.start(history), [], dict[int, int]()
    for step in _steps(predictor, trajectories, steps, history):
        time = history - 1 + step.number
        is_known = time < trajectories.lengths
        row = {"step": step.number, "count": is_known.sum()}
        if is_known.any():
            test = replace(start, u=trajectories.predicted_part(trajectories.states(time)))
            counts = is_known | ~step.is_alive  # a blow-up is wrong, whatever the truth
            row |= _scores(test.subset(counts), trajectories.predicted_part(step.states)[counts])
            unmoved = Scored(test.subset(is_known), Answer(last_given[is_known]))
            row["persistence"] = unmoved.error**2
        rows.append(row | {"blown_up": 1 - step.is_alive.mean()})
        for name in trajectories.names[~step.is_alive].tolist():
            blown_up.setdefault(name, step.number)
        if watch:
            watch(step)
    columns = ["step", "count", "relative_mse", "median_error", "persistence", "correlation"]
    table = pd.DataFrame(rows)
    return Rollout(
        table.reindex(columns=pd.Index(columns).union(table.columns, sort=False)), blown_up
    )


def valid_steps(table: pd.DataFrame, tolerance: float = TOLERANCE) -> int:
    """How many steps pass before the pooled or the median error exceeds the tolerance."""
    is_within = errors_in(table) <= tolerance
    return _leading(is_within & (table.get("median_error", 0) <= tolerance))


def correlated_steps(table: pd.DataFrame) -> int:
    return _leading(table.correlation >= CORRELATED)


def rollout_scores(table: pd.DataFrame) -> pd.DataFrame:
    """A row for each test of a table from `spanbench.rollout`."""
    tolerance, rows = table.attrs.get("tolerance", TOLERANCE), []
    keys = [key for key in ("model", "test", "size") if key in table]
    for names, steps in table.groupby(keys, sort=False, dropna=False):
        if steps.step.duplicated().any():
            raise InputError("the table has a step twice: name each with table.assign(model=...)")
        steps = steps.sort_values("step")
        row = {
            "valid_steps": valid_steps(steps, tolerance),
            "correlated_steps": correlated_steps(steps),
        }
        row |= {"true_steps": steps.relative_mse.count(), "steps": len(steps)}
        last = {
            "one_step_error": errors_in(steps).iloc[0],
            "blown_up": steps.blown_up.iloc[-1],
        }
        rows.append(dict(zip(keys, names, strict=True)) | row | last)
    return pd.DataFrame(rows)


def _leading(holds: pd.Series) -> int:
    return int(holds.cumprod().sum())


def _steps(
    predictor: Predictor, trajectories: Trajectories, steps: int, history: int
) -> Iterator[Step]:
    start, channels = trajectories.start(history), len(trajectories.predicted)
    window = start.f.reshape(len(start.f), history, -1).astype(float)
    limits, is_alive = BLOWN_UP**2 * trajectories.largest(), np.ones(len(window), bool)
    limits = np.where(limits > 0, limits, limits.max())
    for number in range(1, steps + 1):
        u = np.full((len(window), start.layout_u.size), np.nan)
        if is_alive.any():
            inputs = replace(start, f=window if history > 1 else window[:, 0])
            with np.errstate(all="ignore"):
                u[is_alive] = predictor.answer(inputs.subset(np.flatnonzero(is_alive))).u
        is_alive = (mean_squares(u, channels) <= limits).all(axis=1)
        u[~is_alive] = np.nan
        states = trajectories.data.layout_f.fields(trajectories.states(history - 1 + number).copy())
        states[..., trajectories.predicted] = start.layout_u.fields(u)
        window = np.concatenate([window[:, 1:], states.reshape(len(u), 1, -1)], axis=1)
        yield Step(number, window[:, -1], is_alive)


def _scores(test: Dataset, u: np.ndarray) -> dict[str, Any]:
    scored = Scored(test, Answer(u))
    return {
        "relative_mse": scored.relative_mse,
        "median_error": np.median(scored.errors),
        "correlation": _correlation(test.layout_u.fields(u), test.layout_u.fields(test.u)),
        **by_channel(scored.misses.mean(axis=0), scored.sizes.mean(axis=0)),
    }


def _correlation(ours: np.ndarray, truth: np.ndarray) -> float:
    """In the worst of the channels that vary in space. NaN if none does."""
    ours, truth = (each.reshape(len(each), -1, each.shape[-1]) for each in (ours, truth))
    varies = np.ptp(truth, axis=1).max(axis=0) > 1e-9 * np.abs(truth).max(axis=(0, 1))
    ours, truth = (each - each.mean(axis=1, keepdims=True) for each in (ours, truth))
    lengths = np.linalg.norm(ours, axis=1) * np.linalg.norm(truth, axis=1)
    correlations = np.nan_to_num(ratio(np.sum(ours * truth, axis=1), lengths)).mean(axis=0)
    return float(correlations[varies].min()) if varies.any() else np.nan
