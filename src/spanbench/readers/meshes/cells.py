"""Take arrays, points and weights from one pyvista mesh."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from spanbench.data.names import match
from spanbench.errors import InputError
from spanbench.readers.meshes.files import import_pyvista
from spanbench.words import listed

MAX_MESH_POINTS = 5_000_000
POINTS, CELLS = "points", "cells"  # where an array lies. "cells/p" asks for the one on the cells
SIZES = {3: "volume", 2: "area", 1: "length"}


@dataclass(frozen=True, eq=False)
class MeshArrays:
    """The arrays of one field, side by side."""

    values: np.ndarray  # (points or cells, channels)
    names: tuple[str, ...]  # for each channel. The components of a vector share its name
    place: str  # POINTS or CELLS


def single_mesh(read: Any, names: list[str]) -> tuple[Any, str]:
    """The blocks that hold these arrays as one mesh, and a note on any that were left out.

    A volume and its boundary have no common measure, so only the highest dimension is kept.
    """
    blocks = dict(_blocks(read, ""))
    if not blocks:
        raise InputError("it holds no mesh: the file is empty or damaged")
    holding = {key: b for key, b in blocks.items() if all(find_array(b, name) for name in names)}
    if not holding:
        missing = [name for name in names if not any(find_array(b, name) for b in blocks.values())]
        raise InputError(
            f"no array {missing[0]!r}; {array_listing(read)}"
            if missing
            else f"no block has all of {listed(map(repr, names))}"
        )
    highest = max(block.GetMaxSpatialDimension() for block in holding.values())
    kept = {key: b for key, b in holding.items() if b.GetMaxSpatialDimension() == highest}
    if (count := sum(block.n_points for block in kept.values())) > MAX_MESH_POINTS:
        raise InputError(f"{count:,} points are past the limit of {MAX_MESH_POINTS:,} for a mesh")
    note = f"of its {len(blocks)} blocks, these are read: {listed(kept, 5)}"
    first, *others = kept.values()
    mesh = import_pyvista().MultiBlock([first, *others]).combine() if others else first
    return mesh, note if len(blocks) > 1 else ""


def array_names(read: Any) -> dict[str, list[str]]:
    """Of the arrays on points and on cells, in any block."""
    blocks = [block for _, block in _blocks(read, "")]
    return {
        POINTS: list(dict.fromkeys(name for block in blocks for name in block.point_data)),
        CELLS: list(dict.fromkeys(name for block in blocks for name in block.cell_data)),
    }


def array_listing(read: Any) -> str:
    found = {place: names for place, names in array_names(read).items() if names}
    parts = [f"{listed(map(repr, names), 30)} on its {place}" for place, names in found.items()]
    return f"it has {', and '.join(parts) or 'no arrays'}"


def arrays_of(mesh: Any, names: list[str]) -> MeshArrays:
    """An array that lies on both the points and the cells is taken where the others are."""
    found = [find_array(mesh, name) for name in names]
    places = [place for place in (POINTS, CELLS) if all(place in each for each in found)]
    if not places:
        raise InputError(
            f"{listed(map(repr, names))} do not all lie on the points, nor all on the cells: "
            "convert them with pyvista's cell_data_to_point_data"
        )
    data = mesh.point_data if places[0] == POINTS else mesh.cell_data
    columns, labels = [], []
    for name, each in zip(names, found, strict=True):
        values = np.asarray(data[each[places[0]]])
        if values.dtype.kind not in "biuf":
            raise InputError(f"{name!r} holds {values.dtype.name} values, not real numbers")
        if len(values) != (mesh.n_points if places[0] == POINTS else mesh.n_cells):
            raise InputError(f"the file is truncated or damaged ({name!r} is cut short)")
        columns.append(values.reshape(len(values), -1))
        labels += [_split_place(name)[1]] * columns[-1].shape[1]
    return MeshArrays(np.hstack(columns), tuple(labels), places[0])


def positions(mesh: Any, place: str) -> np.ndarray:
    """(count, 3): the points, or the centres of the cells."""
    points = np.array(mesh.points if place == POINTS else mesh.cell_centers().points, float)
    if not np.isfinite(points).all():
        raise InputError("some of its points have coordinates that are not finite")
    return points


def sizes_of(mesh: Any, place: str) -> tuple[np.ndarray, str]:
    """What each point or cell stands for, and whether that is a "volume", "area" or "length".

    A cell's size is shared equally among its points. A cloud with no cells has "", and all ones.
    """
    kind = SIZES.get(mesh.GetMaxSpatialDimension() if mesh.n_cells else 0, "")
    if not kind:
        return np.ones(mesh.n_points if place == POINTS else mesh.n_cells), ""
    bare = mesh.copy(deep=False)
    bare.clear_data()
    wanted = {each: each == kind for each in SIZES.values()}
    sizes = np.abs(np.array(bare.compute_cell_sizes(**wanted).cell_data[kind.title()], float))
    if not sizes.any():
        raise InputError(f"its cells have no {kind}")
    if place == POINTS:
        cells = bare.cast_to_unstructured_grid()
        corners = np.diff(cells.cell_offsets)
        shares = np.repeat(sizes / np.maximum(corners, 1), corners)
        sizes = np.bincount(cells.cell_connectivity, shares, mesh.n_points)
    return sizes, kind


def number_in(read: Any, name: str) -> Any:
    """One value that describes the whole mesh, from its field data."""
    holders = [read, *(block for _, block in _blocks(read, ""))]
    for holder in holders:
        if (key := match(name, holder.field_data)) and np.size(holder.field_data[key]) == 1:
            return np.ravel(holder.field_data[key])[0].item()
    present = list(dict.fromkeys(key for holder in holders for key in holder.field_data))
    has = listed(map(repr, present)) or "none"
    raise InputError(f"its field data has no single value {name!r}; it has {has}")


def _blocks(read: Any, name: str) -> Iterator[tuple[str, Any]]:
    if isinstance(read, import_pyvista().MultiBlock | import_pyvista().PartitionedDataSet):
        for number, block in enumerate(read):
            own = read.get_block_name(number) if hasattr(read, "get_block_name") else ""
            label = f"{name}/{own or number}".lstrip("/")
            is_repeat = bool(own) and read.keys().count(own) > 1
            yield from _blocks(block, f"{label} {number}" if is_repeat else label)
    elif read is not None and read.n_points:
        yield name, read


def find_array(mesh: Any, name: str) -> dict[str, str]:
    """The array's key on the points, on the cells, or on both."""
    wanted, name = _split_place(name)
    keys = {POINTS: match(name, mesh.point_data), CELLS: match(name, mesh.cell_data)}
    found = {place: key for place, key in keys.items() if key and wanted in ("", place)}
    return {place: key for place, key in found.items() if key == name} or found


def _split_place(name: str) -> tuple[str, str]:
    place, _, rest = name.partition("/")
    return (place, rest) if rest and place in (POINTS, CELLS) else ("", name)
