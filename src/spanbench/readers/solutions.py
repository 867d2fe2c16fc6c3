"""Read one sample's solution from a file that a solver has written."""

import re
from dataclasses import replace
from pathlib import Path

import numpy as np

from spanbench.data.datasets import Dataset
from spanbench.data.grids import Grid
from spanbench.data.layouts import SPACE, Layout
from spanbench.data.names import match, places_of
from spanbench.errors import InputError
from spanbench.readers.archives import WORKBOOKS, open_archive
from spanbench.readers.designs.selection import is_spreadsheet
from spanbench.readers.limits import check_csv_size
from spanbench.readers.meshes import cells
from spanbench.readers.meshes.files import MeshSource, is_mesh_source
from spanbench.readers.sources import lone_array, naming
from spanbench.readers.stored import Archive, find, listing
from spanbench.words import listed


def read_solution(path: Path, template: Dataset) -> np.ndarray:
    """One flat row of u, in the layout of `template`. It may hold NaN.

    The file is in any format that `load` reads. It holds the solution in the user's own axes: as
    its only array, under the key "u", or under the name of each channel. In a spreadsheet those
    names head columns, with a row for each point.
    """
    layout = template.layout_u
    with naming(path):
        if is_mesh_source(path):
            return _from_mesh(path, layout)
        if is_spreadsheet(path):
            return _from_spreadsheet(path, layout)
        with open_archive(path) as archive:
            return _from_archive(archive, layout)


def _from_archive(archive: Archive, layout: Layout) -> np.ndarray:
    groups = layout.named_channels()
    keys = [match(name, archive) for name in groups]
    if None not in keys:
        values = np.empty((layout.grid.size, layout.channels))
        for found, numbers in zip(keys, groups.values(), strict=True):
            row = _array(archive, str(found), replace(layout, channels=len(numbers)))
            values[:, numbers] = row.reshape(layout.grid.size, -1)
        return values.ravel()
    if key := "u" if "u" in archive else lone_array(archive):
        return _array(archive, key, layout)
    raise InputError(
        f"it must hold one array, or {listed(map(repr, groups))}, and holds {listing(archive)}"
    )


def _array(archive: Archive, key: str, layout: Layout) -> np.ndarray:
    """A file that names its axes is believed, though they come in another order."""
    array = find(archive, key)
    roles = dict(zip(SPACE, SPACE, strict=True)) | dict(zip(layout.grid.names, SPACE, strict=False))
    theirs = [roles[name] for name in array.dims if name in roles]
    if sorted(theirs) == sorted(axis for axis in layout.axes if axis in SPACE):
        order = iter(theirs)
        layout = replace(layout, axes=tuple(next(order) if a in SPACE else a for a in layout.axes))
    if not layout.fits(array, 1):
        raise _wrong_shape(repr(key), array.shape, layout)
    values = np.asarray(array.whole())
    if values.dtype.kind == "c":
        raise InputError(f"{key!r} holds complex values: save the two parts as channels")
    return layout.rows(values.astype(float), 1)[0]


def _from_mesh(path: Path, layout: Layout) -> np.ndarray:
    read, _ = MeshSource(str(path), path).read()
    present = [name for names in cells.array_names(read).values() for name in names]
    names = list(layout.named_channels())
    if not all(match(name, dict.fromkeys(present)) for name in names):
        names = ["u"] if "u" in present else present if len(present) == 1 else names
    mesh, _ = cells.single_mesh(read, names)
    if mesh.n_points != layout.grid.size and mesh.n_cells == layout.grid.size:
        names = [f"{cells.CELLS}/{name}" for name in names]
    found = cells.arrays_of(mesh, names)
    if found.values.shape != (layout.grid.size, layout.channels):
        raise _wrong_shape(listed(map(repr, names)), found.values.shape, layout)
    _check_points(cells.positions(mesh, found.place)[:, : layout.grid.dimension], layout)
    return _in_our_order(found.values, layout)


def _from_spreadsheet(path: Path, layout: Layout) -> np.ndarray:
    from spanbench.readers.sheet import as_numbers, place_of, read_text  # imports pandas

    if path.suffix.lower() not in WORKBOOKS and (values := _plain_numbers(path)) is not None:
        if not layout.fits(values, 1):
            raise _wrong_shape("the table", values.shape, layout)
        return layout.rows(values, 1)[0]
    names = list(layout.named_channels())
    line, header, text = read_text(path, names)
    axes = [axis for axis in SPACE[: layout.grid.dimension] if places_of(axis, header)]
    has_points = layout.grid.size > 1 and len(axes) == layout.grid.dimension
    columns = {name: place_of(name, header, line) for name in [*names, *axes * has_points]}
    text = text[list(columns.values())].set_axis(list(columns), axis=1)
    if (
        len(text) == layout.grid.size + 1
        and not text.iloc[0].astype(str).str.match(r"[-+.]*\d").any()
    ):
        text = text.iloc[1:]  # a row of units
    table = as_numbers(text.replace(r"(?i)^[-+]?(nan|inf(inity)?)$", np.nan, regex=True))
    if table[names].shape != (layout.grid.size, layout.channels):
        raise _wrong_shape(listed(map(repr, names)), table[names].shape, layout)
    if has_points:
        _check_points(table[axes].to_numpy(), layout)
    return _in_our_order(table[names].to_numpy(), layout)


def _plain_numbers(path: Path) -> np.ndarray | None:
    """A table with no header, as `numpy.savetxt` writes it. None for any other."""
    check_csv_size(path)
    lines = path.read_text(encoding="utf-8-sig", errors="replace").splitlines()
    rows = [line.replace(",", ".") if ";" in line else line for line in lines]
    cut = [re.split(r"\s*[,;]\s*|\s+", row.strip()) for row in rows if row.strip()[:1] not in "#"]
    try:
        return np.array(cut, float) if cut else None
    except ValueError:
        return None


def _check_points(points: np.ndarray, layout: Layout) -> None:
    ours = layout.coordinates().reshape(layout.grid.size, -1)
    if layout.grid.is_located and not Grid(ours).matches(Grid(points)):
        raise InputError("its points are not those of the data, in the same order")


def _in_our_order(values: np.ndarray, layout: Layout) -> np.ndarray:
    """From (points, channels), with the points in the order of the user's flattened arrays."""
    space = [axis for axis in layout.axes if axis not in ("sample", "time", "channel")]
    if not set(space) <= set(SPACE) or not space:
        return values.astype(float).ravel()
    return replace(layout, axes=("sample", *space, "channel")).rows(values.astype(float), 1)[0]


def _wrong_shape(what: str, shape: tuple[int, ...], layout: Layout) -> InputError:
    return InputError(f"{what} has shape {shape}, where one solution has {layout.described(1)}")
