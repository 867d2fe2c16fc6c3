"""How a network's weights and sizes are handed to its step in C, in `training/native`."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

Arrays = dict[str, np.ndarray]

PADDING = 16  # as in matrix.h


@dataclass(frozen=True)
class NativeForm:
    """`sizes`, the matrices of `arrange` and `constants` are in the order that the C reads them.

    `arrange` gets the module's parameters by name, and may only move their entries about and add
    zeros. A complex parameter has a last axis (real, imaginary). An entry that it leaves out must
    have no effect on the loss.
    """

    name: str  # of its `Model` in the C
    sizes: tuple[int, ...]
    arrange: Callable[[Arrays], list[np.ndarray]]
    constants: list[np.ndarray] = field(default_factory=list)


def padded(array: np.ndarray) -> np.ndarray:
    """With zeros after each axis, up to a multiple of `PADDING`.

    A unit whose weights in and out are all zero has no effect and gets no gradient, so it stays so.
    """
    return np.pad(array, [(0, -size % PADDING) for size in array.shape])


def dense(weights: Arrays, layer: str, *, is_first: bool = False) -> list[np.ndarray]:
    """A linear layer's weight, as (inputs, outputs), and its bias. The data is not padded."""
    bias = weights[f"{layer}.bias"]
    weight = weights[f"{layer}.weight"].reshape(len(bias), -1).T
    return [padded(weight)[: len(weight)] if is_first else padded(weight), padded(bias)]
