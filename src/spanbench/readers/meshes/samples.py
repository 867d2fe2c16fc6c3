"""Read one mesh as a `Dataset` of one sample."""

from typing import Any

import numpy as np

from spanbench.data import layouts
from spanbench.data.datasets import FLOAT64, Dataset
from spanbench.data.grids import Grid
from spanbench.data.layouts import NO_FIELD, Layout, real_array
from spanbench.errors import InputError
from spanbench.readers.designs.selection import is_names, requested
from spanbench.readers.meshes.cells import (
    POINTS,
    MeshArrays,
    array_listing,
    array_names,
    arrays_of,
    find_array,
    positions,
    single_mesh,
    sizes_of,
)
from spanbench.words import counted


class SampleReader:
    """Reads mesh after mesh. One with the same points as the last shares its grid."""

    def __init__(self, options: dict[str, Any]) -> None:
        """`options` are those that `load` was given."""
        if "trajectories" in options and ("f" in options or "u" in options):
            raise InputError("give either trajectories, or f and u")
        self.options = options
        self.names: dict[str, list[str]] = {}  # of the arrays of f and of u, from the first mesh
        self.notes: dict[str, None] = {}  # on what was inferred, without repeats
        self.places: dict[str, str] = {}  # where f and u lie
        self.measure = ""  # what the weights are: "area", and so on
        self._grids: dict[str, Grid] = {}

    def read(self, source: Any, weights: Any, mask: Any) -> Dataset:
        """`weights` and `mask` are each None, an array's name, or this sample's values."""
        self.names = self.names or _array_names(source, self.options)
        named = [each for each in (weights, mask) if isinstance(each, str) and each != "equal"]
        mesh, note = single_mesh(source, [*self.names["f"], *self.names["u"], *named])
        self.notes[note] = None
        f, u = (arrays_of(mesh, names) if names else None for names in self.names.values())
        place = (u or f or MeshArrays(np.empty(0), (), POINTS)).place
        self.places = {"f": f.place if f else "", "u": place}
        grid = self._grid(mesh, place, _per_point(mesh, place, weights, "weights"))
        rows_f, layout_f, precision = np.empty((1, 0)), NO_FIELD, FLOAT64
        if f:
            if not np.isfinite(f.values).all():
                raise InputError(f"the input {','.join(self.names['f'])} holds NaN or infinity")
            rows_f = f.values.astype(float).reshape(1, -1)
            layout_f = _layout(grid if f.place == place else self._grid(mesh, f.place), f.names)
            if f.values.dtype.kind == "f":
                precision = float(np.finfo(f.values.dtype).eps)
        if not u:
            return Dataset(rows_f, rows_f[:, :0], layout_f, _layout(grid, ()), precision=precision)
        counts = self._counting(u, _per_point(mesh, place, mask, "mask"))
        rows_u = np.where(counts, u.values, 0).astype(float, copy=False).reshape(1, -1)
        layout_u = _layout(grid, _renamed(u.names, self.options.get("channels", {})))
        flags = None if counts.all() else counts.reshape(1, -1)
        return Dataset(rows_f, rows_u, layout_f, layout_u, precision=precision, mask=flags)

    def _grid(self, mesh: Any, place: str, weights: np.ndarray | None = None) -> Grid:
        points, last = positions(mesh, place), self._grids.get(place)
        is_same = last is not None and np.array_equal(points, last.points)
        if last and is_same and (weights is None or np.array_equal(weights, last.weights)):
            return last
        if weights is None:
            weights, self.measure = sizes_of(mesh, place)
        elif not (np.isfinite(weights).all() and weights.min() >= 0 and weights.any()):
            raise InputError("weights must be finite and not negative, and not all zero")
        # Weights are divided by, so a point of no cell counts for next to nothing.
        self._grids[place] = Grid(points, stated_weights=np.maximum(weights, 1e-15 * weights.max()))
        return self._grids[place]

    def _counting(self, u: MeshArrays, mask: np.ndarray | None) -> np.ndarray:
        """True for each value of u that is scored."""
        counts = ~np.isnan(u.values)
        if not counts.all():
            self.notes["points where u is NaN do not count"] = None
        if mask is not None:
            if not np.isin(mask, (0, 1)).all():
                raise InputError("mask must be true or 1 where a point counts, and otherwise 0")
            counts &= mask[:, None] == 1
        if np.isinf(u.values[counts]).any():
            raise InputError(f"{','.join(self.names['u'])} holds infinity")
        if not (has_any := counts.any(axis=0)).all():
            raise InputError(f"{u.names[has_any.argmin()]!r} has no value that counts")
        return counts


def _array_names(mesh: Any, options: dict[str, Any]) -> dict[str, list[str]]:
    """Of f and of u: those that the user names, or by default any "f" and "u"."""
    present = [name for names in array_names(mesh).values() for name in names]

    def names(option: str) -> list[str]:
        given = options.get(option, option if option in present else [])
        if option in options and not is_names(given):
            raise InputError(f"for meshes, {option} takes the names of arrays in their files")
        if isinstance(given, str):
            return [given] if given in present else [name.strip() for name in given.split(",")]
        return list(given)

    if "trajectories" in options:
        return {"f": [], "u": names("trajectories")}
    if present and not (names("f") or names("u")):
        raise InputError(f"name the solution with `u`; {array_listing(mesh)}")
    return {"f": names("f"), "u": names("u")}


def _renamed(names: tuple[str, ...], given: Any) -> tuple[str, ...]:
    """By the option `channels`, which may name each array, or each component."""
    arrays, channels = list(dict.fromkeys(names)), list(requested(given, "u"))
    if len(channels) == len(arrays):
        return tuple(channels[arrays.index(name)] for name in names)
    if channels and len(channels) != len(names):
        raise InputError(
            f"channels has {counted(len(channels), 'name')}, and u has "
            f"{counted(len(names), 'channel')}"
        )
    return tuple(channels) or names


def _layout(grid: Grid, names: tuple[str, ...]) -> Layout:
    layout = Layout(grid, max(len(names), 1), ("sample", layouts.POINTS), names)
    return layout.with_channel_axis()


def _per_point(mesh: Any, place: str, given: Any, option: str) -> np.ndarray | None:
    count = mesh.n_points if place == POINTS else mesh.n_cells
    if given is None:
        return None
    if isinstance(given, str) and (given, option) == ("equal", "weights"):
        return np.ones(count)
    if isinstance(given, str):
        if not find_array(mesh, f"{place}/{given}"):
            raise InputError(f"{option} must lie on the {place}, as u does, and {given!r} does not")
        given = arrays_of(mesh, [f"{place}/{given}"]).values
    values = real_array(given, option)
    if values.size != count:
        raise InputError(f"{option} has {values.size:,} values, and u lies on {count:,} {place}")
    return values.astype(float).ravel()
