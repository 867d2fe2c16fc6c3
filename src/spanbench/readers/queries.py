"""Read inputs alone: queries for an audit, or the training inputs of a stress test."""

from dataclasses import replace
from math import prod
from pathlib import Path
from typing import Any

import numpy as np

from spanbench.core.datasets import Dataset
from spanbench.core.errors import InputError
from spanbench.core.grids import Grid
from spanbench.readers import axes
from spanbench.readers.archives import open_archive
from spanbench.readers.entries import Archive, find
from spanbench.readers.field import Field, Keys
from spanbench.readers.layout import readings
from spanbench.readers.long import read_table
from spanbench.readers.pairs import is_long_table, naming, placed
from spanbench.readers.sheet import has_columns


def read_queries(path: Path, pairs: Dataset, **options: Any) -> dict[str, np.ndarray]:
    """Inputs on the grid of `pairs.f`, by their name in the file or their index from 0.

    The file uses the data's keys, or else the plain "f" and, in a long table, "x".
    """
    keys = Keys(**options)
    with naming(path):
        if is_long_table(path):
            plain = not has_columns(path, [keys.f, *(keys.x_f or "x").split(",")])
            (field,) = read_table(path, [("f", None) if plain else (keys.f, keys.x_f)])
        else:
            with open_archive(path) as archive:
                field = _field_like(archive, keys, pairs)
        values = _on_grid(field, pairs)
    return dict(zip(field.labels or map(str, range(len(values))), values, strict=True))


def read_inputs(path: Path, key: str) -> np.ndarray:
    """Rows of inputs, from a file whose first axis holds the samples."""
    with naming(path):
        if is_long_table(path):
            return read_table(path, [(key, None)])[0].values
        with open_archive(path) as archive:
            found = readings(archive, _key(archive, key), None, None, "rows")
            return found[0].field(archive).values


def _key(archive: Archive, wanted: str) -> str:
    lone = list(archive) if len(archive) == 1 else []
    return next((key for key in (wanted, "f", *lone) if key in archive), wanted)


def _field_like(archive: Archive, keys: Keys, pairs: Dataset) -> Field:
    key, size = _key(archive, keys.trajectories or keys.f), pairs.f.shape[1]
    entry, text = find(archive, key), keys.axes
    if keys.trajectories and text:  # states, laid out as the data's are or else by themselves
        names = [name.strip() for name in text.split(",")]
        if len(names) != len(entry.shape):
            text = None
        elif "sample" not in names:
            text = ",".join("sample" if name == "time" else name for name in names)
    if prod(entry.shape) == size:  # a single one needs no axis of samples
        archive = archive | {key: replace(entry, shape=(1, *entry.shape), dims=())}
        text, keys = _one_sample_axes(entry.shape, text, pairs), replace(keys, samples=None)
    x = keys.x_f if keys.x_f and all(name in archive for name in keys.x_f.split(",")) else None
    try:
        found = readings(archive, key, x, text, None)
    except InputError:
        found = readings(archive, key, x, None, None)
    if keys.trajectories and "time" in found[0].roles:
        states = found[0].load(archive, ("sample", "time", "x", "y", "channel"))
        return Field(states.reshape(prod(states.shape[:2]), -1), found[0].x, grid=found[0].grid)
    fitting = [reading for reading in found if prod(reading.shape) == reading.count * size]
    found = fitting or [
        reading for reading in found if not placed(reading.x, reading.grid).is_unknown
    ]
    found = [reading for reading in found if axes.is_likely(reading.shape, reading.roles)] or found
    if len(found) > 1 and keys.samples:
        found = [found[0 if keys.samples == "rows" else -1]]
    if not found:
        raise InputError(
            f"{key!r} has shape {entry.shape}, and the data's forcings have {size} points"
        )
    if len(found) > 1:
        options = " or ".join(f"--axes {axes.written(reading.roles)}" for reading in found)
        raise InputError(
            f"cannot tell which axis of {key!r} {entry.shape} holds the samples: give {options}"
        )
    return found[0].field(archive)


def _one_sample_axes(shape: tuple[int, ...], text: str | None, pairs: Dataset) -> str:
    """The data's own order, if it was stated, and otherwise points before channels."""
    names = [name.strip() for name in (text or "x,y,channel").split(",")]
    has = {"x": True, "y": len(pairs.form_f.grid.shape) == 2, "channel": pairs.channels[0] > 1}
    names = [name for name in names if has.get(name)]
    is_flat = len([size for size in shape if size != 1]) < len(names)
    return ",".join(["sample", *(["x"] if is_flat else names)])


def _on_grid(field: Field, pairs: Dataset) -> np.ndarray:
    """The field's values, with its points in the data's order, or interpolated to its grid."""
    size, grid, theirs = pairs.f.shape[1], pairs.form_f.grid, placed(field.x, field.grid)
    if field.values.shape[1] != size:
        if theirs.can_resample(grid):
            values = theirs.resample(field.values, grid)
            if values.shape[1] == size:
                return values
        raise InputError(
            f"the queries have {field.values.shape[1]} points, and the data has {size}"
        )
    if field.x is None or not grid.is_located:
        return field.values
    x = grid.points
    ours, order = (np.lexsort(points.reshape(len(points), -1).T) for points in (x, field.x))
    if not Grid(x[ours]).matches(Grid(field.x[order])):
        raise InputError("the queries are on another grid than the data's forcings")
    values = field.values.reshape(len(field.values), len(x), -1)
    return values[:, order[np.argsort(ours)]].reshape(len(values), -1)
