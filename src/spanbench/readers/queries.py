"""Read inputs alone: queries for an audit, or the training inputs of a stress test."""

from dataclasses import dataclass, replace
from math import prod
from pathlib import Path
from typing import Any

import numpy as np

from spanbench.data.datasets import Dataset
from spanbench.data.grids import Grid
from spanbench.data.layouts import SPACE
from spanbench.errors import InputError
from spanbench.readers.domains import Domain
from spanbench.readers.fields import Field, load_field
from spanbench.readers.keys import Keys
from spanbench.readers.layout import Reading, readings
from spanbench.readers.pairs import missing_inputs
from spanbench.readers.parts import Part
from spanbench.readers.query_axes import Expected, query_reading
from spanbench.readers.sources import is_long_table, lone_array, opened
from spanbench.readers.stored import Archive, lookup, names_in, stacked

_PLAIN = Domain(frozenset(), {})


@dataclass(frozen=True, eq=False)
class Queries:
    rows: np.ndarray  # on the grid of the data's f
    names: list[str]  # as in the file, or else their index from 0
    precision: float  # the relative size of their rounding, by their type in the file
    read: str  # how, in words


def read_queries(path: Path, pairs: Dataset, **options: Any) -> Queries:
    """The file uses the data's keys, or else the plain "f", or has one array.

    Files joined by commas are channels. A query is laid out as a sample of the data is, or is that
    flattened into a row.
    """
    keys = Keys(**options)
    wanted = keys.trajectories or keys.f
    if not path.exists() and "," in str(path):
        file, asked = None, Keys(f=str(path), u=None)
    elif path.is_file() and is_long_table(path):
        file, asked = path, _columns(path, wanted, keys.x_f)
    else:
        file, asked = path, Keys(f=None, u=None)
    with opened(file, asked) as (archive, found):
        key, expected = (
            found.f or _key(archive, wanted),
            Expected(pairs, bool(keys.axes or keys.samples)),
        )
        if not _has(archive, key) and (stack := _one_a_key(archive, keys, expected)):
            archive, key = archive | stack, "*"
        x = found.x_f or (keys.x_f if keys.x_f and _has(archive, keys.x_f) else None)
        reading, how = query_reading(archive, key, x, expected)
        field = _load(reading, keys, expected)
        rows = _on_grid(field, pairs)
        labels = reading.array.labels
    names = list(labels) if len(labels) == len(rows) else list(map(str, range(len(rows))))
    if field.form.size != pairs.layout_f.size:
        how += ", interpolated to the data's grid"
    return Queries(rows, names, field.precision, f"the queries are {how}")


def read_inputs(path: Path, key: str) -> np.ndarray:
    """Rows of inputs, from a file whose first axis holds the samples."""
    is_long = path.is_file() and is_long_table(path)
    with opened(path, Keys(f=key if is_long else None, u=None)) as (archive, found):
        reading = readings(archive, found.f or _key(archive, key), None, None, "rows")[0]
        return load_field(reading, Part(), _PLAIN).rows


def _columns(path: Path, wanted: str, x: str | None) -> Keys:
    from spanbench.readers.sheet import has_columns

    if has_columns(path, [*wanted.split(","), *(x or "x").split(",")]):
        return Keys(f=wanted, u=None, x_f=x)
    return Keys(u=None)


def _has(archive: Archive, keys: str) -> bool:
    return all(lookup(archive, name) for name in names_in(archive, keys))


def _key(archive: Archive, wanted: str) -> str:
    return next((key for key in (wanted, "f") if _has(archive, key)), lone_array(archive) or wanted)


def _one_a_key(archive: Archive, keys: Keys, expected: Expected) -> Archive:
    """If every array but the coordinates is one query: all of them as one, named by their keys."""
    coordinates = [*SPACE, *names_in(archive, keys.x_f or "")]
    arrays = {key: array for key, array in archive.items() if key not in coordinates}
    sizes = {prod(grid) * count for grid in expected.grids for count in expected.channel_counts}
    shapes = {array.shape for array in arrays.values()}
    if len(shapes) != 1 or prod(*shapes) not in sizes:
        return {}
    return {"*": replace(stacked(list(arrays.values())), labels=tuple(arrays))}


def _load(reading: Reading, keys: Keys, expected: Expected) -> Field:
    """On the grid of the data's file, they are thinned as the data was."""
    part = Part()
    if reading.grid == expected.whole_grid:
        counting = ("sample", "time") if expected.in_time else ("sample",)
        part = Part.of(keys, expected.roles).without(*counting)
    is_halved = expected.channels_of(reading) < expected.pairs.channels[0]
    field = load_field(
        reading, part, _PLAIN, in_time=expected.in_time, as_complex=is_halved, least_masked=1
    )
    if field.is_complex and not is_halved:
        raise InputError("the queries hold complex values, and the data does not")
    return field


def _on_grid(field: Field, pairs: Dataset) -> np.ndarray:
    """The field's values, with its points in the data's order, or interpolated to its grid."""
    grid, theirs, rows = pairs.layout_f.grid, field.form.grid, field.rows.astype(float)
    masked = missing_inputs(pairs)
    if theirs.size != grid.size:
        theirs = _over_the_same_domain(theirs, grid)
        if field.missing.any() or not theirs.can_resample(grid):
            raise InputError(
                f"the queries have {rows.shape[1]} points, and the data has {pairs.layout_f.size}"
            )
        return theirs.resample(rows, grid) * ~masked
    missing = field.missing
    if theirs.is_located and grid.is_located:
        ours, order = (np.lexsort(each.coordinates.T) for each in (grid, theirs))
        if not Grid(grid.points[ours]).matches(Grid(theirs.points[order])):
            raise InputError("the queries are on another grid than the data's forcings")
        columns = np.arange(rows.shape[1]).reshape(grid.size, -1)[order[np.argsort(ours)]].ravel()
        rows, missing = rows[:, columns], missing[columns]
    if (missing & ~masked).any():
        raise InputError(
            f"the queries hold NaN at {(missing & ~masked).sum():,} points that the data has"
        )
    return rows * ~masked


def _over_the_same_domain(theirs: Grid, grid: Grid) -> Grid:
    if theirs.is_located:
        return Grid(theirs.points, grid.periods)
    if any(grid.periodic):
        even = Grid.even(theirs.shape, grid.lengths.tolist(), grid.periodic)
        return Grid(even.points + grid.points.min(axis=0), grid.periods)
    return theirs
