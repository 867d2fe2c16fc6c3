"""Rectangular grids: their points as flat rows, and moving fields from one to another."""

import numpy as np


def points_of(*axes: np.ndarray) -> np.ndarray:
    """(points,) for one axis, or (points, 2) with the last axis varying fastest."""
    if len(axes) == 1:
        return axes[0]
    return np.stack(np.meshgrid(*axes, indexing="ij"), axis=-1).reshape(-1, len(axes))


def axes_of(x: np.ndarray | None) -> list[np.ndarray] | None:
    """The inverse of `points_of`; None for points that are scattered or in another order."""
    if x is None:
        return None
    columns = x.reshape(len(x), -1).T
    axes = [column[np.sort(np.unique(column, return_index=True)[1])] for column in columns]
    is_grid = np.prod([len(axis) for axis in axes]) == len(x) and (points_of(*axes) == x).all()
    return axes if is_grid else None


def shape_of(x: np.ndarray | None, points: int) -> tuple[int, ...]:
    """Points that form no grid count as one line."""
    return tuple(map(len, axes_of(x) or [np.arange(points)]))


def is_even(x: np.ndarray | None) -> bool:
    """To the few digits that a file may keep."""
    axes = axes_of(x)
    return axes is not None and all(
        np.abs(axis - np.linspace(axis[0], axis[-1], len(axis))).max() <= 1e-5 * np.ptp(axis)
        for axis in axes
    )


def can_resample(old: np.ndarray | None, new: np.ndarray | None) -> bool:
    """Whether both are even grids over one domain, give or take a cell at its ends."""
    if old is None or new is None or old.ndim != new.ndim or not (is_even(old) and is_even(new)):
        return False
    for ours, theirs in zip(axes_of(old) or [], axes_of(new) or [], strict=True):
        cell = max(np.ptp(axis) / max(len(axis) - 1, 1) for axis in (ours, theirs))
        if max(abs(ours.min() - theirs.min()), abs(ours.max() - theirs.max())) > 1.01 * cell:
            return False
    return True


def resample(rows: np.ndarray, old: np.ndarray, new: np.ndarray) -> np.ndarray:
    """Flat rows on the grid `old`, with any channels, by cubic splines along each axis."""
    from scipy.interpolate import CubicSpline

    old_axes, new_axes = axes_of(old), axes_of(new)
    assert old_axes and new_axes
    values = rows.reshape(len(rows), *map(len, old_axes), -1)
    for axis, (have, want) in enumerate(zip(old_axes, new_axes, strict=True), start=1):
        order = np.argsort(have)
        weights = CubicSpline(have[order], np.eye(len(have))[order])(want)
        values = np.moveaxis(np.tensordot(weights, values, (1, axis)), 0, axis)
    return values.reshape(len(rows), -1)
