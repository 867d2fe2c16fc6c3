"""Read pairs (f, u) from a user's file, or from one file each."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, nullcontext
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from spanbench.core.datasets import FLOAT64, Dataset
from spanbench.core.errors import InputError
from spanbench.core.forms import Form
from spanbench.core.grids import Grid
from spanbench.readers.archives import TABLES, open_archive
from spanbench.readers.entries import Archive, listing
from spanbench.readers.field import Field, Keys
from spanbench.readers.layout import Reading, readings, settle
from spanbench.readers.long import read_table
from spanbench.readers.sheet import has_columns
from spanbench.readers.trajectories import read_trajectories, trajectory_readings


def read_pairs(path: Path | None, **options: Any) -> Dataset:
    """`options` are those of `Keys`. Without `path`, each key names a file with one array.

    `meta` says how the file was read, and whether it gave the coordinates of f. A 2D field
    without any is put on the unit square.
    """
    keys, groups = Keys(**options), None
    if keys.samples not in (None, "rows", "columns"):
        raise InputError(f"samples must be 'rows' or 'columns', not {keys.samples!r}")
    with naming(path) if path else nullcontext():
        if path and is_long_table(path):
            f, u = read_table(path, [(keys.f, keys.x_f), (keys.u, keys.x_u)])
        else:
            with _archive(path, keys) as archive:
                if keys.trajectories:
                    f, u, groups = read_trajectories(archive, keys)
                else:
                    f, u = (reading.field(archive) for reading in _pair(archive, keys))
        _check_distinct(f.x, keys.x_f)
        _check_distinct(u.x, keys.x_u)
    meta = {"read": [_describe("f", f), _describe("u", u)]}
    meta |= {"precision_u": _precision(u)}
    return Dataset(
        f.values.astype(float, copy=False),
        u.values.astype(float, copy=False),
        Form(placed(f.x, f.grid), f.channels),
        Form(placed(u.x, u.grid), u.channels),
        trajectory=groups,
        precision=_precision(f),
        meta=meta,
    )


def read_grids(path: Path | None, **options: Any) -> list[Grid]:
    """The coordinates of f and of u. From a file of arrays, no sample is loaded."""
    keys = Keys(**options)
    with naming(path) if path else nullcontext():
        if path and is_long_table(path):
            return [
                placed(f.x, ()) for f in read_table(path, [(keys.f, keys.x_f), (keys.u, keys.x_u)])
            ]
        with _archive(path, keys) as archive:
            found = (
                trajectory_readings(archive, keys)[:1] * 2
                if keys.trajectories
                else _pair(archive, keys)
            )
            return [placed(reading.x, reading.grid) for reading in found]


def files_named(keys: Keys) -> dict[str, Path]:
    """The keys that are files, when no file of pairs is given."""
    given = [keys.trajectories] if keys.trajectories else [keys.f, keys.u]
    given += [name for grid in (keys.x_f, keys.x_u) if grid for name in grid.split(",")]
    return {name: Path(name) for name in given}


def is_long_table(path: Path) -> bool:
    """As opposed to a table with a row for each sample."""
    is_table = path.suffix.lower() in TABLES
    return is_table and (
        has_columns(path, ["x"]) or has_columns(path, ["f"]) or has_columns(path, ["u"])
    )


def placed(x: np.ndarray | None, grid: tuple[int, ...]) -> Grid:
    return Grid.even(grid, is_located=False) if x is None else Grid(x)


@contextmanager
def naming(path: Path) -> Iterator[None]:
    """Put the file's name in front of whatever is wrong with it."""
    try:
        if not path.is_file():
            raise InputError("this is a folder, not a file" if path.is_dir() else "no such file")
        path.open("rb").close()
        yield
    except (InputError, PermissionError) as error:
        raise InputError(f"{path}: {error}") from error


def _check_distinct(x: np.ndarray | None, key: str | None) -> None:
    if x is not None:
        points, counts = np.unique(x, axis=0, return_counts=True)
        if counts.max() > 1:
            raise InputError(f"the coordinates {key!r} repeat the point {points[counts.argmax()]}")


@contextmanager
def _archive(path: Path | None, keys: Keys) -> Iterator[Archive]:
    with ExitStack() as files:
        if path:
            archive = files.enter_context(open_archive(path))
            if len(archive) == 1 and keys.trajectories:  # a lone array answers to any key
                archive = {keys.trajectories: next(iter(archive.values()))}
            yield archive
            return
        archive = {}
        for key, file in files_named(keys).items():
            with naming(file), ExitStack() as opening:
                found = opening.enter_context(open_archive(file))
                arrays = [entry for name, entry in found.items() if entry.dims != (name,)]
                if len(arrays) != 1:
                    raise InputError(f"it must hold one array, and holds {listing(found)}")
                archive[key] = arrays[0]
                files.push(opening.pop_all())
        yield archive


def _pair(archive: Archive, keys: Keys) -> tuple[Reading, Reading]:
    of_f = readings(archive, keys.f, keys.x_f, keys.axes, keys.samples)
    try:
        of_u = readings(archive, keys.u, keys.x_u, keys.u_axes or keys.axes, keys.samples)
    except InputError:
        if keys.u_axes or not keys.axes:
            raise
        of_u = readings(archive, keys.u, keys.x_u, None, keys.samples)  # it has other axes than f
    f, u = settle(archive, of_f, of_u)
    return f, replace(u, x=f.x) if u.x is None and len(u.grid) == 2 and u.grid == f.grid else u


def _precision(field: Field) -> float:
    """The relative size of the rounding in its values, as they were stored."""
    stored = field.values.dtype
    packing = field.step / (np.sqrt(np.mean(np.square(field.values))) or 1) if field.step else 0
    return float(max(np.finfo(stored).eps if stored.kind == "f" else 0.0, packing, FLOAT64))


def _describe(name: str, field: Field) -> str:
    grid = field.grid or (field.values.shape[1],)
    words = [f"{len(field.values):,} samples", f"{' x '.join(map(str, grid))} points"]
    words += [f"{field.channels} channels"] * (field.channels > 1)
    if field.x is None:
        words.append("no coordinates")
    else:
        ends = zip(np.ravel(field.x.min(axis=0)), np.ravel(field.x.max(axis=0)), strict=True)
        words.append("on " + " x ".join(f"[{low:.4g}, {high:.4g}]" for low, high in ends))
    return f"{name} is {field.how or 'a column of a long table'}: {', '.join(words)}"
