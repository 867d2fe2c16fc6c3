"""Which samples to hold out, so that none has a near copy among those that are fitted."""

import numpy as np

from spanbench.data.datasets import Dataset
from spanbench.data.samples import HELD_OUT, first_of_each, hold_out
from spanbench.errors import InputError

_SEED = 0
# Samples count as being in sequence if neighbours are this much closer than other pairs.
IN_SEQUENCE = 0.5


def split(data: Dataset) -> tuple[np.ndarray, np.ndarray, str]:
    """The samples to fit, those to test on, and in words which those are."""
    rng, everything = np.random.default_rng(_SEED), np.arange(len(data.f))
    first = first_of_each(_as_numbers(data) if data.is_table else data.f)
    distinct = np.flatnonzero(first == everything)
    if len(distinct) < 2:
        raise InputError("every sample has the same f")
    trajectories = np.unique([] if data.trajectory is None else data.trajectory)
    if data.trajectory is not None and len(trajectories) > 1:
        chosen = trajectories[hold_out(len(trajectories), rng)[1]]
        held = np.isin(data.trajectory, chosen)
        how = f"{len(chosen)} of the {len(trajectories)} trajectories"
    elif data.trajectory is not None or (not data.is_table and is_in_sequence(data.f, distinct)):
        held = first >= distinct[-max(1, len(distinct) // HELD_OUT)]
        how = "the last fifth, since each sample is close to the one before"
    else:
        held = np.isin(first, distinct[hold_out(len(distinct), rng)[1]])
        how = "a random fifth"
    if len(distinct) < len(first):
        how += f", with {len(first) - len(distinct):,} repeated samples kept on one side"
        held = held[first] if held[first].any() else held
    return everything[~held], everything[held], how


def _as_numbers(table: Dataset) -> np.ndarray:
    """Each parameter as the rank of its value, which tells designs apart whatever their units."""
    ranks = [np.unique(values, return_inverse=True)[1] for values in table.parameters.values()]
    return np.column_stack(ranks).astype(float)


def is_in_sequence(f: np.ndarray, rows: np.ndarray) -> bool:
    """As for the states of a trajectory that were saved as plain pairs."""
    rng = np.random.default_rng(_SEED)
    shadows = (f @ rng.normal(size=(f.shape[1], 16)))[rows]
    near, far = (
        np.median(np.linalg.norm(np.diff(order, axis=0), axis=1))
        for order in (shadows, rng.permutation(shadows))
    )
    return len(rows) >= 20 and bool(near < IN_SEQUENCE * far)
