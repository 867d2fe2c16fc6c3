"""Read the inputs that an audit is asked about, as rows on the grid of its data."""

from contextlib import suppress
from dataclasses import dataclass, replace
from math import prod
from pathlib import Path
from typing import Any

import numpy as np

from spanbench.data.alignment import aligned
from spanbench.data.datasets import Dataset
from spanbench.data.layouts import POINTS, SPACE
from spanbench.errors import InputError
from spanbench.readers.domains import Domain
from spanbench.readers.fields import FINITE, Field, load_field
from spanbench.readers.keys import Keys
from spanbench.readers.layout import Reading, readings
from spanbench.readers.pairs import missing_inputs
from spanbench.readers.parts import Part
from spanbench.readers.sources import is_long_table, opened
from spanbench.readers.stored import Archive, find, in_memory, lookup, names_in, stacked

_OPTIONS = ("f", "trajectories", "x_f", "first", "stride")  # of `load`, which hold for queries too


@dataclass(frozen=True, eq=False)
class Queries:
    rows: np.ndarray  # on the grid of the data's f
    names: list[str]  # as in the file, or else their index from 0
    read: str  # how, in words


def read_queries(path: Path, pairs: Dataset, **options: Any) -> Queries:
    """`options` are those that `pairs` were read with. Files joined by commas are channels."""
    keys = Keys(**{name: options[name] for name in _OPTIONS if name in options})
    wanted, in_time = keys.trajectories or keys.f or "f", pairs.trajectory is not None
    file, asked = (
        (None, Keys(f=str(path))) if "," in path.name and not path.exists() else (path, Keys())
    )
    if path.is_file() and is_long_table(path):
        from spanbench.readers.sheet import has_columns

        if has_columns(path, [*wanted.split(","), *(keys.x_f or "x").split(",")]):
            asked = Keys(f=wanted, x_f=keys.x_f)
    with opened(file, asked) as (archive, found):
        key = next((each for each in (wanted, found.f) if _has(archive, each)), None)
        if key is None:  # a key for each query
            arrays = {k: array for k, array in archive.items() if k not in (*SPACE, keys.x_f)}
            key, archive["*"] = "*", replace(stacked([*arrays.values()]), labels=tuple(arrays))
        x = found.x_f or (keys.x_f if _has(archive, keys.x_f) else None)
        reading, part = _reading(archive, key, x, pairs), Part()
        if reading.grid == tuple(pairs.meta.get("whole_grid", ())):  # thinned as the data was
            part = Part.of(keys, pairs.meta["roles"]).without("sample", "time" if in_time else "")
        field = load_field(reading, part, Domain(), in_time=in_time, mask=FINITE)
        rows = _on_grid(field, pairs)
    labels = reading.array.labels
    names = list(labels) if len(labels) == len(rows) else list(map(str, range(len(rows))))
    how = ", interpolated to the data's grid" if field.layout.size != rows.shape[1] else ""
    return Queries(rows, names, f"the queries are {reading}{how}")


def _has(archive: Archive, keys: str | None) -> bool:
    return bool(keys) and all(lookup(archive, name) for name in names_in(archive, str(keys)))


def _reading(archive: Archive, key: str, x: str | None, pairs: Dataset) -> Reading:
    """With the data's axes and points; or else as flat rows; or else on another grid."""
    layout = pairs.layout_f
    batch = ["x" if axis == POINTS else axis for axis in layout.batch_axes]
    one = [axis for axis in batch if axis != "sample"]
    in_file = list(dict.fromkeys(filter(None, pairs.meta.get("roles", ["sample", "x"]))))
    lone_run = [role for role in in_file if role != "sample"]
    found = []
    for axes in (in_file, batch, lone_run, ["sample", *one], one, []):
        with suppress(InputError):
            found += readings(archive, key, x, ",".join(axes))[:1]
    grids = layout.users_grid.shape, (layout.grid.size,), tuple(pairs.meta.get("whole_grid", ()))
    for reading in found:
        if reading.grid in grids and len(reading.grid) == len(set(in_file) & set(SPACE)):
            return reading
    array = find(archive, names_in(archive, key)[0])
    if array.shape[-1] == prod(layout.shape(1)):
        sizes = [n for axis, n in zip(batch, layout.shape(1), strict=True) if axis != "sample"]
        fields = replace(in_memory(array.whole().reshape(-1, *sizes)), labels=array.labels)
        return Reading(key, fields, ("sample", *one))
    if not found:
        raise _misfit(pairs, f"{key!r} has shape {array.shape}")
    return found[0]


def _on_grid(field: Field, pairs: Dataset) -> np.ndarray:
    """The field's values, with its points in the data's order, or interpolated to its grid."""
    grid, layout, masked = pairs.layout_f.grid, field.layout, missing_inputs(pairs)
    is_period = any(grid.periodic) and len(layout.grid.shape) == grid.dimension
    if (
        is_period
        and not layout.grid.is_located
        and layout.grid.shape != pairs.layout_f.users_grid.shape
    ):
        layout = replace(layout, grid=pairs.on(layout.grid.shape).layout_f.grid)
    missing = np.flatnonzero(False if field.mask is None else ~field.mask.all(axis=0))
    rows, meta = field.rows.astype(float), {"missing": [missing]}
    data = aligned("the queries", Dataset(rows, rows[:, :0], layout, layout, meta=meta), pairs)
    theirs = data.layout_f.grid
    if theirs.matches(grid):
        if count := (missing_inputs(data) & ~masked).sum():
            raise InputError(f"the queries hold NaN at {count:,} points that the data has")
        return data.f * ~masked
    if len(missing) or not theirs.can_resample(grid):
        raise _misfit(pairs, f"the queries are on another grid, of {theirs.size:,} points")
    return theirs.resample(data.f, grid) * ~masked


def _misfit(pairs: Dataset, problem: str) -> InputError:
    layout = pairs.layout_f
    return InputError(
        f"{problem}, and the data's inputs have {layout.grid.size:,} points: save the queries with "
        f"{layout.described()}, or as a row each"
    )
