"""The weights of a field's points, where the user or the file states them."""

from dataclasses import replace
from functools import reduce
from math import prod

import numpy as np

from spanbench.data.grids import LATITUDE, LONGITUDE, Grid
from spanbench.data.layouts import SPACE
from spanbench.errors import InputError
from spanbench.readers.fields import Field, on_points
from spanbench.readers.layout import Reading, per_point
from spanbench.readers.stored import Archive, StoredArray, find

EQUAL = "equal"


def weighed(archive: Archive, key: str | None, reading: Reading, field: Field) -> tuple[Grid, str]:
    """The field's grid with its weights, and in words where they are from, if that needs saying.

    `key` is the option `weights`. Without it, a file's own areas or bounds of cells are used.
    """
    grid = field.layout.grid
    if key == EQUAL and key not in archive:
        return replace(grid, stated_weights=np.ones(grid.size)), "all points count alike"
    if array := find(archive, key) if key else reading.array.areas:
        weights = _from_array(key or array.name, array.common(), reading, field)
        return replace(grid, stated_weights=weights), f"points are weighed by {key or array.name!r}"
    stored = reading.coordinates.stored if reading.coordinates else []
    is_whole = not any(field.part.stride.get(role, 1) > 1 for role in SPACE)
    bounds = [
        each.bounds for each in stored if each.bounds and each.bounds.shape == (*each.shape, 2)
    ]
    if grid.axes and grid.names and is_whole and len(bounds) == grid.dimension:
        widths = [
            _widths(each.whole()[: len(nodes)], name)
            for each, nodes, name in zip(bounds, grid.axes, grid.names, strict=True)
        ]
        weights = reduce(np.multiply.outer, widths).ravel()
        if (weights > 0).all():
            return replace(
                grid, stated_weights=weights
            ), "points are weighed by their cells' bounds"
    if (LATITUDE in grid.names and grid.is_located) or grid.stated_weights is not None:
        how = "points are weighed by their area on the sphere"
        return replace(grid, stated_weights=grid.weights), how
    return grid, ""


def _from_array(key: str, array: StoredArray, reading: Reading, field: Field) -> np.ndarray:
    """A weight that is missing, as on land, is 0."""
    own = per_point("weights", key, array, reading)
    if own.size("sample", "time", "channel") > 1:
        raise InputError(f"the weights {key!r} {array.shape} must be one number for each point")
    weights = on_points(own, reading, field.part, in_time=True)[0, :, 0].astype(float)
    weights = np.where(np.isnan(weights), 0, weights)
    # In single precision, the cosine of 90 degrees is just below 0.
    if not np.isfinite(weights).all() or weights.min() <= -1e-6 * weights.max():
        raise InputError(f"the weights {key!r} must be finite, not negative, and not all zero")
    weights = weights.clip(0).reshape(field.layout.grid.shape)
    for axis in field.layout.repeats_end:  # the first point now stands for the last one too
        along = np.moveaxis(weights, axis, 0)
        along[0] = (along[1] + along[-1]) / 2
    return weights.ravel() * prod(field.part.stride.get(role, 1) for role in SPACE)


def _widths(bounds: np.ndarray, name: str) -> np.ndarray:
    bounds = bounds.astype(float)
    if name == LATITUDE:
        return np.ptp(np.sin(np.radians(bounds.clip(-90, 90))), axis=1)
    widths = np.ptp(bounds, axis=1)
    return np.radians(np.minimum(widths, 360 - widths)) if name == LONGITUDE else widths
