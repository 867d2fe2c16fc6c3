"""Read inputs alone: queries for an audit, or the training inputs of a stress test."""

from dataclasses import dataclass, replace
from math import prod
from pathlib import Path
from typing import Any

import numpy as np

from spanbench.core.datasets import Dataset
from spanbench.core.errors import InputError
from spanbench.core.forms import SPACE
from spanbench.core.grids import Grid
from spanbench.readers import axes
from spanbench.readers.axes import Roles, written
from spanbench.readers.domains import Domain
from spanbench.readers.fields import Field, load_field
from spanbench.readers.keys import Keys
from spanbench.readers.layout import Reading, own_roles, readings
from spanbench.readers.parts import Part
from spanbench.readers.sources import is_long_table, lone_array, opened
from spanbench.readers.stored import Archive, find, in_memory, lookup, names_in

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
        key = found.f or _key(archive, wanted)
        x = found.x_f or (keys.x_f if keys.x_f and _has(archive, keys.x_f) else None)
        reading, how = _reading(archive, key, x, keys, pairs)
        field = _load(reading, keys, pairs)
        rows = _on_grid(field, pairs)
        labels = reading.array.labels
    names = list(labels) if len(labels) == len(rows) else list(map(str, range(len(rows))))
    if field.form.size != pairs.form_f.size:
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


def _reading(
    archive: Archive, key: str, x: str | None, keys: Keys, pairs: Dataset
) -> tuple[Reading, str]:
    """The first way to read the queries that gives the data's points, or else can be resampled."""
    first = names_in(archive, key)[0]
    shape, ways = find(archive, first).shape, _ways(archive, first, keys, pairs)
    tiers = [[each for way in tier for each in _tried(archive, key, x, way)] for tier in ways]
    for test in (_fits, _fits_flat, _can_resample):
        for tier in tiers:
            found = list({r.roles: r for r in tier if test(r, pairs)}.values())
            found = [
                r for r in found if "sample" not in r.roles or axes.is_likely(r.shape, r.roles)
            ] or found
            if len(found) > 1:
                options = " or ".join(f"--axes {written(each.roles)}" for each in found)
                raise InputError(
                    f"cannot tell which axis of {key!r} {shape} holds the samples: give {options}"
                )
            if found and test is _fits_flat:
                return _unflattened(found[0], pairs)
            if found:
                return found[0], str(found[0])
    raise InputError(
        f"{key!r} has shape {shape}, and the data's forcings have {pairs.form_f.size} points: "
        f"save the queries with {pairs.form_f.described()}, or as a row each"
    )


def _ways(archive: Archive, key: str, keys: Keys, pairs: Dataset) -> list[list[Roles]]:
    """Names for the axes, in tiers from the most to the least trusted."""
    theirs = _data_axes(pairs)
    one = tuple(
        role for role in theirs if role != "sample" and (role != "time" or not keys.trajectories)
    )
    like_data = [[theirs], [tuple(role for role in theirs if role in (*one, "sample"))]]
    like_data += [[tuple(role for role in theirs if role != "sample")], [("sample", *one)], [one]]
    own = own_roles(archive, key, "sample")
    named = [[tuple(filter(None, own))]] if own else []
    shape = find(archive, key).shape
    others = [tuple(filter(None, roles)) for roles in axes.possible(shape)]
    if keys.axes or keys.samples:
        return [
            *like_data,
            *named,
            [("x",)],
            [("sample", "time", "x")] if keys.trajectories else [],
            others,
        ]
    if len(shape) == 2 == len(theirs):  # nothing says that these lie as the data's do
        return [*named, others, [("x",)]]
    return [*named, *like_data, [("x",)], others]


def _data_axes(pairs: Dataset) -> Roles:
    made_up = ("sample", *SPACE[: len(pairs.form_f.grid.shape)], "channel")
    roles = tuple(dict.fromkeys(filter(None, pairs.meta.get("roles", made_up))))
    return (*roles, "channel") if pairs.channels[0] > 1 and "channel" not in roles else roles


def _tried(archive: Archive, key: str, x: str | None, names: Roles) -> list[Reading]:
    """With the coordinates `x` if they fit, since a file may hold the data's and not its own."""
    for coordinates in dict.fromkeys([x, None]):
        try:
            found = readings(archive, key, coordinates, written(names))
        except InputError:
            continue
        if coordinates == x or len(found[0].grid) == 1:
            return found
    return []


def _channels(reading: Reading, pairs: Dataset) -> int:
    times = 1 if pairs.trajectory is not None else reading.size("time")
    return times * sum(each.size("channel") for each in reading.parts)


def _wanted_channels(pairs: Dataset) -> set[int]:
    """Those of a complex field may come as they are, or in two parts."""
    channels = pairs.channels[0]
    return {channels, channels // 2} if pairs.meta.get("is_complex") else {channels}


def _grids(pairs: Dataset) -> list[tuple[int, ...]]:
    """The data's shape as it was read, and as it is in the file."""
    whole = tuple(pairs.meta.get("whole_grid", pairs.form_f.grid.shape))
    return [pairs.form_f.grid.shape if len(whole) > 1 else (pairs.form_f.grid.size,), whole]


def _fits(reading: Reading, pairs: Dataset) -> bool:
    if _channels(reading, pairs) not in _wanted_channels(pairs):
        return False
    grid = pairs.form_f.grid
    has_own_points = reading.coordinates is not None and grid.is_located
    is_same_size = prod(reading.grid) == grid.size
    return reading.grid in [*_grids(pairs), grid.shape] or (has_own_points and is_same_size)


def _fits_flat(reading: Reading, pairs: Dataset) -> bool:
    sizes = [prod(grid) * count for grid in _grids(pairs) for count in _wanted_channels(pairs)]
    is_flat = len(reading.grid) == 1 and reading.size("channel") == 1
    return is_flat and reading.grid[0] * len(reading.parts) in sizes


def _can_resample(reading: Reading, pairs: Dataset) -> bool:
    if _channels(reading, pairs) not in _wanted_channels(pairs):
        return False
    is_placed = reading.coordinates or len(reading.grid) > 1 or any(pairs.form_f.grid.periodic)
    dimension = len(reading.coordinates.columns) if reading.coordinates else len(reading.grid)
    return bool(is_placed) and dimension == pairs.form_f.grid.dimension


def _unflattened(reading: Reading, pairs: Dataset) -> tuple[Reading, str]:
    """Flat rows hold a sample with its axes in the data's own order, the last one fastest."""
    size = reading.grid[0] * len(reading.parts)
    grid = next(g for g in _grids(pairs) if size / prod(g) in _wanted_channels(pairs))
    sizes = dict(zip(SPACE, grid, strict=False)) | {"channel": reading.grid[0] // prod(grid)}
    order = [
        role.replace("points", "x") for role in pairs.form_f.axes if role not in ("sample", "time")
    ]
    order = [role for role in _data_axes(pairs) if role in sizes] if "values" in order else order
    roles = ("sample", *order)
    parts = []
    for each in reading.parts:
        Part().check_size(each.key, (prod(each.shape),), ("sample",), prod(each.shape))
        rows = np.moveaxis(each.array.whole(), each.roles.index("x"), -1)
        rows = rows.reshape(-1, *(sizes[role] for role in order))
        array = replace(in_memory(rows), step=each.array.step, labels=each.array.labels)
        parts.append(Reading(each.key, array, roles))
    how = f"{reading}, with each flat row read as ({', '.join(order)})"
    return replace(parts[0], channels=tuple(parts)), how


def _load(reading: Reading, keys: Keys, pairs: Dataset) -> Field:
    """On the file's own grid, they are thinned as the data was."""
    part = Part()
    if reading.grid == _grids(pairs)[1]:
        whole = Part.of(keys, _data_axes(pairs))
        wanted = SPACE if pairs.trajectory is not None else (*SPACE, "time")
        part = Part(
            *(
                {a: n for a, n in each.items() if a in wanted}
                for each in (whole.first, whole.stride)
            )
        )
    is_halved = _channels(reading, pairs) < pairs.channels[0]
    in_time = pairs.trajectory is not None
    field = load_field(
        reading, part, _PLAIN, in_time=in_time, as_complex=is_halved or None, least_masked=1
    )
    if field.is_complex and not is_halved:
        raise InputError("the queries hold complex values, and the data does not")
    return field


def _on_grid(field: Field, pairs: Dataset) -> np.ndarray:
    """The field's values, with its points in the data's order, or interpolated to its grid."""
    grid, theirs, rows = pairs.form_f.grid, field.form.grid, field.rows.astype(float)
    masked = np.zeros(pairs.form_f.size, bool)
    masked[pairs.meta.get("missing", [[]])[0]] = True
    if theirs.size != grid.size:
        theirs = _over_the_same_domain(theirs, grid)
        if field.missing.any() or not theirs.can_resample(grid):
            raise InputError(
                f"the queries have {rows.shape[1]} points, and the data has {pairs.form_f.size}"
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
