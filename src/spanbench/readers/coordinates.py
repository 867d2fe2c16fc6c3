"""Give each point of a field its coordinates, from any of the ways in which files hold them."""

from dataclasses import dataclass, field
from math import prod

import numpy as np

from spanbench.data.layouts import SPACE
from spanbench.readers.axes import Roles, Shape, space_of
from spanbench.readers.stored import StoredArray


@dataclass(frozen=True, eq=False)
class Coordinates:
    """x, and y and z if there are any. Each broadcasts to the field's points, with x first."""

    columns: list[np.ndarray]
    keys: list[str]  # of the array that each is from, if each has its own
    note: str = ""  # what was inferred, in words
    stored: list[StoredArray] = field(default_factory=list)  # the arrays under those keys


def fitted(
    arrays: list[np.ndarray], names: list[str], shape: Shape, roles: Roles
) -> Coordinates | None:
    """The coordinates of a field with this shape and these axes; None if they do not fit it."""
    space = space_of(roles)
    sizes = tuple(shape[roles.index(role)] for role in space)
    if len(arrays) == 1 and arrays[0].ndim == 1 and max(sizes) < prod(sizes):
        arrays, names = arrays * len(space), names * len(space)  # one vector serves every axis
    are_vectors = len(arrays) == len(space) > 1 and all(array.ndim == 1 for array in arrays)
    if are_vectors and (
        found := _from_vectors(arrays, names, dict(zip(space, sizes, strict=True)))
    ):
        return found
    meshes = _meshes(arrays, sizes)
    if meshes is None:
        return None
    order = [space.index(role) for role in SPACE if role in space]
    columns = [mesh.transpose(order) for mesh in meshes]
    keys = list(names) if len(names) == len(columns) else []
    if len(columns) == 3 > len(space) and not all(map(np.ptp, columns)):
        flat = max(axis for axis, column in enumerate(columns) if not np.ptp(column))
        note = f"every {SPACE[flat]} is {columns.pop(flat).flat[0]:g}, so the points are in a plane"
        return Coordinates(columns, keys[:flat] + keys[flat + 1 :], note)
    if len(columns) == len(space) and is_rectangular([columns[axis] for axis in order]):
        columns = [columns[axis] for axis in order]  # they came in the order of the file's axes
        keys = [keys[axis] for axis in order if keys]
    return Coordinates(columns, keys)


def is_rectangular(columns: list[np.ndarray]) -> bool:
    """Whether each varies along its own axis alone."""
    return not any(
        np.ptp(column, axis=axis).any()
        for own, column in enumerate(columns)
        for axis in range(column.ndim)
        if axis != own
    )


def _from_vectors(
    vectors: list[np.ndarray], names: list[str], sizes: dict[str, int]
) -> Coordinates | None:
    """They come in the order of the file's axes, unless their names or lengths say x, y, z."""
    ours = [role for role in SPACE if role in sizes]
    is_named = [name.rpartition("/")[2][:1].lower() for name in names] == ours
    for roles in [ours] if is_named else [list(sizes), ours]:
        if [len(vector) for vector in vectors] == [sizes[role] for role in roles]:
            places = [roles.index(role) for role in ours]
            columns = np.meshgrid(*(vectors[at] for at in places), indexing="ij", sparse=True)
            note = ", ".join(f"{roles[at]} from {names[at]!r}" for at in places)
            keys = [names[at] for at in places] if len(set(names)) > 1 else []
            return Coordinates(list(columns), keys, note)
    return None


def _meshes(arrays: list[np.ndarray], sizes: Shape) -> list[np.ndarray] | None:
    """Each coordinate at every point, with the axes in the file's order."""
    layouts = (tuple(size for size in sizes if size > 1) or (1,), (prod(sizes),))
    if len(arrays) <= 3 and all(array.shape in layouts for array in arrays):
        return [array.reshape(sizes) for array in arrays]
    if len(arrays) == 1:
        for array in (np.moveaxis(arrays[0], -1, 0), arrays[0]):
            if len(array) in (2, 3) and array.shape[1:] in layouts:
                return [part.reshape(sizes) for part in array]
    return None
