"""A quantity is a user's function from one sample's solution to a number, such as its peak."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from spanbench.calling.arguments import Signature
from spanbench.data.datasets import Dataset
from spanbench.data.layouts import Layout, as_array
from spanbench.errors import InputError

Quantity = Callable[..., Any]
_OFFERED = ("f", "x", "weights")


def check_quantity(name: str, quantity: Quantity, template: Dataset) -> None:
    if not callable(quantity):
        raise InputError(f"the quantity {name} must be a function of one sample's solution")
    for argument, is_required in _arguments(quantity).items():
        if is_required and argument not in (*_OFFERED, *template.parameters):
            raise InputError(
                f"the quantity {name} needs `{argument}`. Beside the solution, it can be given "
                f"{', '.join([*_OFFERED, *template.parameters])}"
            )


def quantity_values(name: str, quantity: Quantity, data: Dataset, u: np.ndarray) -> np.ndarray:
    """The quantity of each row of `u`, which are solutions or answers to the inputs of `data`.

    It is NaN for a row that is not finite. Where the data has missing points, the quantity gets a
    masked array, so that `u.max()` and `u.mean()` leave them out.
    """
    wanted, layout = _arguments(quantity), data.layout_u
    x = layout.points() if "x" in wanted else None
    found = np.full(len(u), np.nan)
    for index, row in enumerate(u):
        weights, solution = data.weights, layout.sample(row)
        if data.mask is not None:
            counts = data.mask[index if data.has_own_masks else 0]
            row = np.where(counts, row, 0)
            weights = weights * counts.reshape(len(weights), -1).any(axis=1)
            solution = np.ma.masked_array(layout.sample(row), ~layout.sample(counts))
        if not np.isfinite(row).all():
            continue
        offered = {key: values[index].item() for key, values in data.parameters.items()}
        offered |= {"x": x, "weights": _on_points(layout, weights)}
        if "f" in wanted:
            offered["f"] = None if data.is_table else data.layout_f.sample(data.f[index])
        value = as_array(quantity(solution, **{k: v for k, v in offered.items() if k in wanted}))
        if value.size != 1 or value.dtype.kind not in "biuf":
            raise InputError(
                f"the quantity {name} must give one real number, not shape {value.shape} of "
                f"{value.dtype}"
            )
        found[index] = value.item()
    return found


def _on_points(layout: Layout, weights: np.ndarray) -> np.ndarray:
    """The points' weights in the user's axes of space. A repeated end point shares its weight."""
    plain = replace(layout, channels=1, axes=("sample", *layout.space_axes), names=(), times=1)
    points = plain.sample(np.arange(len(weights)))
    return (weights / np.bincount(points.ravel()))[points]


def _arguments(quantity: Quantity) -> dict[str, bool]:
    """The names of those after the solution, and whether each is required."""
    return {each.name: each.is_required for each in Signature.of(quantity).arguments[1:]}
