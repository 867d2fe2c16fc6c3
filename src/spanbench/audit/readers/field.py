"""Samples of one function on one grid, as every reader returns them."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

Axis = Literal["rows", "columns"]


@dataclass(frozen=True, eq=False)
class Field:
    values: np.ndarray  # (count, n), in the file's type
    x: np.ndarray | None  # (n,) or (n, 2)
    labels: tuple[str, ...] | None = None  # the samples' names, where the file has them
