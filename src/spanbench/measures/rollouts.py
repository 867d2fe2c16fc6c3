"""Apply a model to its own output, step after step, and score the table of such a rollout.

Only the last few states are held, so memory does not grow with the number of steps.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from spanbench.data.datasets import Dataset
from spanbench.data.trajectories import Trajectories
from spanbench.errors import InputError
from spanbench.measures.errors import mean_squares
from spanbench.measures.verdicts import HOLDS, MIXED, NO_SKILL

BLOWN_UP = 10  # a state has blown up if a channel's RMS is this many times the truth's largest
CORRELATED = 0.8


@dataclass(frozen=True, eq=False)
class Step:
    number: int  # 1 for the first predicted state
    truth: Dataset  # the true pairs that end here. A trajectory that has ended repeats its last
    u: np.ndarray  # the predicted channels; NaN for a trajectory that has blown up
    states: np.ndarray  # the same with the given channels too
    is_alive: np.ndarray  # False once a trajectory has blown up
    is_known: np.ndarray  # whether it still has a truth
    is_running: np.ndarray  # False once its given channels have ended

    @property
    def counts(self) -> np.ndarray:
        """Which trajectories are scored. A blow-up is wrong, whatever the truth would be."""
        return (self.is_known | ~self.is_alive) & self.is_known.any()


def roll_out(
    predict: Callable[[Dataset], np.ndarray],
    trajectories: Trajectories,
    steps: int,
    history: int = 1,
) -> Iterator[Step]:
    """`predict` maps a set like `trajectories.start(history)` to rows of the next states."""
    start, channels = trajectories.start(history), len(trajectories.predicted)
    window = start.f.reshape(start.count, history, -1).astype(float)
    limits, ends = BLOWN_UP**2 * _largest(trajectories), trajectories.ends
    is_alive = np.ones(start.count, bool)
    for number in range(1, steps + 1):
        time = history - 1 + number
        truth, is_running = trajectories.pairs_at(time), time < ends
        if not is_running.any():
            return
        u, rows = np.full(truth.u.shape, np.nan), np.flatnonzero(is_alive & is_running)
        if len(rows):
            inputs = replace(start, f=window if history > 1 else window[:, 0])
            with np.errstate(all="ignore"):
                u[rows] = predict(inputs.subset(rows))
        if truth.mask is not None:  # a missing point goes back in as the data has it
            u = np.where(truth.mask, u, truth.u)
        is_alive = is_alive & ((mean_squares(u, channels) <= limits).all(axis=1) | ~is_running)
        u[~is_alive] = np.nan
        states = trajectories.data.layout_f.fields(trajectories.states(time))
        states[..., trajectories.predicted] = truth.layout_u.fields(u)
        window = np.concatenate([window[:, 1:], states.reshape(len(u), 1, -1)], axis=1)
        yield Step(
            number, truth, u, window[:, -1], is_alive, time < trajectories.lengths, is_running
        )


def rollout_scores(table: pd.DataFrame) -> pd.DataFrame:
    """A row for each model and test of a table from `spanbench.rollout`."""
    rows, keys = [], [key for key in ("model", "seed", "test", "size") if key in table]
    for names, steps in table.groupby(keys, sort=False, dropna=False):
        if steps.step.duplicated().any():
            raise InputError("the table has a step twice: name each with table.assign(model=...)")
        rows.append(dict(zip(keys, names, strict=True)) | scores_of(steps.sort_values("step")))
    return pd.DataFrame(rows)


def scores_of(steps: pd.DataFrame) -> dict[str, Any]:
    """For the steps of one rollout. With `at_least`, the truth ended before the valid steps did."""
    within = steps.verdict.iloc[: _leading(steps.verdict.isin([HOLDS, MIXED, NO_SKILL]))]
    # Once a model has lost its skill for good, it no longer helps that a guess is as close.
    valid = len(within) - _leading(within.iloc[::-1] == NO_SKILL)
    known = int(steps.error.count())
    return {
        "valid_steps": valid,
        "at_least": valid == known,
        "correlated_steps": _leading(steps.correlation >= CORRELATED),
        "true_steps": known,
        "steps": len(steps),
        "one_step_error": steps.error.iloc[0],
        "tolerance": steps.tolerance.iloc[min(valid, max(known - 1, 0))],
        "blown_up": steps.blown_up.iloc[-1],
    }


def _leading(holds: pd.Series) -> int:
    return int(holds.cumprod().sum())


def _largest(trajectories: Trajectories) -> np.ndarray:
    """For each predicted channel, the highest mean square of any state."""
    data = trajectories.data
    found = np.max(
        [mean_squares(rows, data.channels[0]).max(axis=0) for rows in (data.f, data.u)], 0
    )
    found = found[trajectories.predicted]
    return np.where(found > 1e-28 * found.max(), found, found.max())
