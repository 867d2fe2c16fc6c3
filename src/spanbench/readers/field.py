"""What to read from a user's file, and one field as every reader returns it."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

Axis = Literal["rows", "columns"]


@dataclass(frozen=True)
class Keys:
    """The audit's options, which are also those of an entry under `datasets`."""

    f: str = "f"
    u: str = "u"
    x_f: str | None = None
    x_u: str | None = None
    samples: Axis | None = None
    axes: str | None = None
    u_axes: str | None = None
    trajectories: str | None = None


@dataclass(frozen=True, eq=False)
class Field:
    values: np.ndarray  # (count, points * channels), in the file's type
    x: np.ndarray | None  # (points,) or (points, 2)
    labels: tuple[str, ...] | None = None  # the samples' names, where the file has them
    channels: int = 1
    grid: tuple[int, ...] = ()  # the shape of its points, where the file has one
    step: float = 0  # between the values that packed integers can hold
    how: str = ""  # it was read, in words
