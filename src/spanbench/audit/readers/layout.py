"""Turn named arrays into fields: find the sample axis, and give each point its coordinates."""

from math import prod

import numpy as np

from spanbench.audit.readers.archives import Archive, find
from spanbench.audit.readers.field import Axis, Field
from spanbench.audit.readers.limits import MAX_POINTS, check_size
from spanbench.core.errors import InputError

AXES: tuple[Axis, ...] = ("rows", "columns")
Shape = tuple[int, ...]


def read_fields(
    archive: Archive, keys: list[tuple[str, str | None]], samples: Axis | None
) -> list[Field]:
    """One field for each (key of the values, key of the coordinates), all of the same count."""
    axis, grids = read_layout(archive, keys, samples)
    return [
        Field(_rows(archive, key, _shape(archive, key), axis), grid)
        for (key, _), grid in zip(keys, grids, strict=True)
    ]


def read_layout(
    archive: Archive, keys: list[tuple[str, str | None]], samples: Axis | None
) -> tuple[Axis, list[np.ndarray | None]]:
    """The sample axis and each field's coordinates, from the arrays' headers and the grids."""
    shapes = [_shape(archive, key) for key, _ in keys]
    grids = [_read_grid(archive, x) if x else None for _, x in keys]
    axis = _sample_axis(keys, shapes, grids, samples)
    coordinates = []
    for (key, _), shape, grid in zip(keys, shapes, grids, strict=True):
        count, points = _split(shape, axis)
        check_size(key, count, prod(points))
        coordinates.append(_coordinates(grid, points))
    return axis, coordinates


def read_field_of_size(
    archive: Archive, key: str, x: str | None, n: int, samples: Axis | None
) -> Field:
    """Samples known to have `n` points each. A single one needs no sample axis."""
    shape = find(archive, key).shape
    if prod(shape) == n:
        shape, samples = (1, *shape), "rows"
    axes = [axis for axis in AXES if shape and prod(_split(shape, axis)[1]) == n]
    if not axes or 0 in shape:
        raise InputError(f"{key!r} has shape {shape}, and the data's forcings have {n} points")
    if len(axes) > 1 and samples is None:
        raise _ambiguous(f"{key!r} {shape}")
    axis = samples if samples in axes else axes[0]
    count, points = _split(shape, axis)
    check_size(key, count, n)
    grid = _read_grid(archive, x) if x and all(k in archive for k in x.split(",")) else None
    coordinates = _coordinates(grid, points)
    if grid and coordinates is None:
        raise InputError(f"the coordinates {x!r} do not fit {key!r} {shape}")
    return Field(_rows(archive, key, shape, axis), coordinates)


def _shape(archive: Archive, key: str) -> Shape:
    stored = find(archive, key).shape
    shape = tuple(n for n in stored if n != 1) if len(stored) > 2 else stored
    if len(shape) not in (2, 3) or 0 in shape:
        raise InputError(
            f"{key!r} has shape {stored}: it needs an axis of samples and one or two of points"
        )
    return shape


def _split(shape: Shape, axis: Axis) -> tuple[int, Shape]:
    """The number of samples, and the shape of one."""
    return (shape[0], shape[1:]) if axis == "rows" else (shape[-1], shape[:-1])


def _sample_axis(
    keys: list[tuple[str, str | None]],
    shapes: list[Shape],
    grids: list[list[np.ndarray] | None],
    samples: Axis | None,
) -> Axis:
    """The one axis along which the counts agree and the coordinates fit."""
    arrays = " and ".join(f"{key!r} {shape}" for (key, _), shape in zip(keys, shapes, strict=True))
    allowed = [samples] if samples else AXES
    axes = [axis for axis in allowed if len({_split(shape, axis)[0] for shape in shapes}) == 1]
    if not axes:
        raise InputError(f"{arrays} hold different numbers of samples as {' or as '.join(allowed)}")
    for (key, x), shape, grid in zip(keys, shapes, grids, strict=True):
        if grid:
            tried = " or ".join(axes)
            axes = [a for a in axes if _coordinates(grid, _split(shape, a)[1]) is not None]
            if not axes:
                raise InputError(
                    f"the coordinates {x!r} {' '.join(str(part.shape) for part in grid)} do not "
                    f"fit {key!r} {shape} with samples as {tried}"
                )
    if len(axes) > 1:
        raise _ambiguous(arrays)
    return axes[0]


def _ambiguous(arrays: str) -> InputError:
    return InputError(
        f"cannot tell which axis of {arrays} holds the samples: "
        "give --samples rows or --samples columns"
    )


def _finite(archive: Archive, key: str) -> np.ndarray:
    values = find(archive, key).load()
    if not np.isfinite(values).all():
        bad = ~np.isfinite(values)
        index = [int(i) for i in np.unravel_index(bad.argmax(), bad.shape)]
        raise InputError(
            f"{key!r} holds {'NaN' if np.isnan(values[tuple(index)]) else 'infinity'} at index "
            f"{index}, counting from 0 (values that are not finite: {bad.sum():,})"
        )
    return values


def _rows(archive: Archive, key: str, shape: Shape, axis: Axis) -> np.ndarray:
    values = _finite(archive, key).reshape(shape)
    values = values if axis == "rows" else np.moveaxis(values, -1, 0)
    return values.reshape(len(values), -1)


def _read_grid(archive: Archive, keys: str) -> list[np.ndarray]:
    """The array that `keys` names, or the two of "x,y"."""
    names = [keys] if keys in archive else [name.strip() for name in keys.split(",")]
    for name in names:
        if prod(shape := find(archive, name).shape) > 2 * MAX_POINTS:
            raise InputError(
                f"the coordinates {name!r} have shape {shape}, past the limit of "
                f"{MAX_POINTS:,} points on one grid that all samples share"
            )
    return [np.atleast_1d(_finite(archive, name).squeeze()).astype(float) for name in names]


def _coordinates(grid: list[np.ndarray] | None, points: Shape) -> np.ndarray | None:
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
            return _coordinates([x, x], points)
        case [x, y] if x.shape == y.shape and x.shape in (points, (n,)):
            return np.column_stack([x.ravel(), y.ravel()])
        case [x, y] if x.shape + y.shape == points:
            return np.stack(np.meshgrid(x, y, indexing="ij"), axis=-1).reshape(n, 2)
    return None
