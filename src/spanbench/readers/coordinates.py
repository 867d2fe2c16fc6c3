"""Give each point of a field its coordinates, from any of the ways in which files hold them."""

from math import prod

import numpy as np

from spanbench.core.errors import InputError
from spanbench.readers.entries import Archive, find, real_values
from spanbench.readers.limits import MAX_POINTS

Shape = tuple[int, ...]


def read_grid(archive: Archive, keys: str) -> list[np.ndarray]:
    """The array that `keys` names, or the two of "x,y"."""
    names = [keys] if keys in archive else [name.strip() for name in keys.split(",")]
    for name in names:
        if prod(shape := find(archive, name).shape) > 2 * MAX_POINTS:
            raise InputError(
                f"the coordinates {name!r} have shape {shape}, past the limit of "
                f"{MAX_POINTS:,} points on one grid that all samples share"
            )
    return [np.atleast_1d(real_values(archive, name).squeeze()).astype(float) for name in names]


def coordinates(grid: list[np.ndarray] | None, points: Shape) -> np.ndarray | None:
    """Coordinates for a sample of shape `points` once flattened; None if the grid does not fit."""
    n = prod(points)
    match grid:
        case [x] if x.shape == (n,) and max(points) == n:
            return x
        case [x] if x.shape in ((n, 2), (*points, 2)):
            return x.reshape(n, 2)
        case [x] if x.shape in ((2, n), (2, *points)):
            return x.reshape(2, n).T
        case [x] if x.ndim == 1:
            return coordinates([x, x], points)
        case [x, y] if x.shape == y.shape and x.shape in (points, (n,)):
            return np.column_stack([x.ravel(), y.ravel()])
        case [x, y] if x.shape + y.shape == points:
            return np.stack(np.meshgrid(x, y, indexing="ij"), axis=-1).reshape(n, 2)
    return None
