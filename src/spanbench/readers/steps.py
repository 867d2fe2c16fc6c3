"""Pair each state of a trajectory with the next, where the file's times agree that it is."""

from dataclasses import dataclass

import numpy as np

from spanbench.data.alignment import SAME_STEP
from spanbench.errors import InputError
from spanbench.words import counted


@dataclass(frozen=True, eq=False)
class Steps:
    before: np.ndarray  # the number of each pair's first state
    after: np.ndarray  # and of its second
    trajectory: np.ndarray  # which unbroken run of states each pair is from
    length: float | None = None  # the time between the two, if it is known
    note: str = ""  # what was found, in words


def steps_of(lengths: list[int], times: np.ndarray | None, unit: str) -> Steps:
    """`lengths` has the number of states in each trajectory, and `times` the time of each state.

    A step that is longer or shorter than the usual one, such as a gap, ends a trajectory.
    """
    owner = np.arange(len(lengths)).repeat(lengths)
    states = np.arange(len(owner))
    is_step, usual, note = np.diff(owner) == 0, None, ""
    if times is not None:
        if np.nanmedian(np.diff(times)[is_step]) < 0:
            states = np.lexsort((-states, owner))
            note = ", and the file has the latest first"
        steps = np.diff(times[states].astype(float))
        usual = float(np.nanquantile(steps[is_step], 0.5, method="lower"))
        is_usual = is_step & (np.abs(steps - usual) < SAME_STEP * usual)
        if is_usual.sum() < is_step.sum() / 2:
            raise InputError(
                f"the times are uneven, with steps from {steps[is_step].min():.4g} to "
                f"{steps[is_step].max():.4g}, and a model's step has one length. Select states "
                "that are evenly apart, or if the model can do without, give them as a plain array"
            )
        breaks, is_step, kept = (is_step & ~is_usual).sum(), is_usual, steps[is_usual]
        usual = float(f"{kept.mean():.7g}")
        span = (
            f"{kept.min():.4g} to {kept.max():.4g}"
            if np.ptp(kept) > 0.01 * usual
            else f"{usual:.4g}"
        )
        note = f", {span} {unit}".rstrip() + f" later{note}"
        if breaks:
            note += f"; at {counted(breaks, 'other step')}, such as a gap, a new trajectory starts"
    trajectory = np.unique(np.cumsum(~is_step)[is_step], return_inverse=True)[1]
    return Steps(states[:-1][is_step], states[1:][is_step], trajectory, usual, note)
