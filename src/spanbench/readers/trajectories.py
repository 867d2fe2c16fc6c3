"""Trajectories as pairs: each state, and the one after it."""

import numpy as np

from spanbench.core.errors import InputError
from spanbench.readers.entries import Archive, find
from spanbench.readers.field import Field, Keys
from spanbench.readers.layout import Reading, readings


def trajectory_readings(archive: Archive, keys: Keys) -> list[Reading]:
    """Several keys, separated by commas, are channels of one state."""
    assert keys.trajectories
    names = [keys.trajectories] if keys.trajectories in archive else keys.trajectories.split(",")
    found = [
        readings(archive, n.strip(), keys.x_f or keys.x_u, keys.axes, None, "time")[0]
        for n in names
    ]
    if any("time" not in reading.roles for reading in found):
        raise InputError("the axes of a trajectory must include time")
    return found


def read_trajectories(archive: Archive, keys: Keys) -> tuple[Field, Field, np.ndarray]:
    """The states, the next states, and the trajectory that each pair comes from."""
    found = trajectory_readings(archive, keys)
    parts = [each.load(archive, ("sample", "time", "x", "y", "channel")) for each in found]
    if len({part.shape[:-1] for part in parts}) > 1 or parts[0].shape[1] < 2:
        raise InputError(f"need two times or more, and one shape: {', '.join(map(str, found))}")
    states = np.concatenate(parts, axis=-1) if len(parts) > 1 else parts[0]
    count, steps = len(states), states.shape[1] - 1
    step = max(find(archive, each.key).step for each in found)
    hows = [f"{' and '.join(map(str, found))}, each state", "the state after it"]
    f, u = (
        Field(
            values.reshape(count * steps, -1),
            found[0].x,
            None,
            states.shape[-1],
            found[0].grid,
            step,
            how,
        )
        for values, how in zip((states[:, :-1], states[:, 1:]), hows, strict=True)
    )
    return f, u, np.arange(count).repeat(steps)
