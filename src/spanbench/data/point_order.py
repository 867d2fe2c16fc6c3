"""Put the points of one grid in the order of another's, by their names and coordinates."""

from dataclasses import dataclass, field, replace

import numpy as np

from spanbench.data.grids import LATITUDE, LONGITUDE, Grid, points_of
from spanbench.data.layouts import SPACE
from spanbench.errors import InputError
from spanbench.words import listed

_NEAR = 0.01  # of the spacing: two coordinates this close are one, saved with few digits


@dataclass(frozen=True, eq=False)
class Reordering:
    grid: Grid  # in the new order
    points: np.ndarray  # for each point of that grid, its number in the old one
    changes: list[str] = field(default_factory=list)  # in words


def in_order_of(template: Grid, grid: Grid) -> Reordering:
    """The axes of `grid` in the template's order, running the same way from the same start."""
    found = Reordering(grid, np.arange(grid.size))
    if grid.dimension != template.dimension or grid is template:
        return found
    found = _with_axes_swapped(template, found)
    if not (template.is_located or any(template.periodic)):
        return found
    if found.grid.axes and template.axes:
        found = _along_each_axis(template, found)
    elif grid.is_located and grid.size == template.size and not found.grid.matches(template):
        found = _point_by_point(template, found)
    if found.grid.matches(template) and found.grid.shape == template.shape:
        weights = found.grid.stated_weights
        if weights is not None and LATITUDE in template.names:
            by_latitude = replace(template, stated_weights=None).weights
            weights = None if np.allclose(weights, by_latitude, rtol=1e-4, atol=0) else weights
        same = template if weights is None else replace(template, stated_weights=weights)
        return replace(found, grid=same)
    return found


def _with_axes_swapped(template: Grid, found: Reordering) -> Reordering:
    grid = found.grid
    order = _order_of_axes(template, grid)
    if order == sorted(order):
        return found
    is_boxed = len(grid.shape) == grid.dimension
    points = found.points.reshape(grid.shape).transpose(order).ravel() if is_boxed else found.points
    swapped = replace(
        grid.subset(points),
        points=grid.points[points][:, order],
        periods=tuple(grid.periods[at] for at in order if grid.periods),
        counts=tuple(grid.counts[at] for at in order if grid.counts) if is_boxed else grid.counts,
        names=tuple(grid.names[at] for at in order if grid.names),
    )
    return Reordering(swapped, points, ["its axes were in another order"])


def _order_of_axes(template: Grid, grid: Grid) -> list[int]:
    """For each of the template's axes, which of the grid's it is."""
    ours, theirs = ([name.lower() for name in each.names] for each in (template, grid))
    if ours and sorted(ours) == sorted(theirs):
        return [theirs.index(name) for name in ours]
    if any(name in theirs and theirs.index(name) != at for at, name in enumerate(ours)):
        raise InputError(
            f"its axes are {listed(grid.names)}, and those of the training data are "
            f"{listed(template.names)}. Name them alike, or load it with other `axes`"
        )
    if grid.is_located and template.is_located and grid.axes and template.axes:
        places = [
            [at for at, nodes in enumerate(grid.axes) if _places(wanted, nodes, 0) is not None]
            for wanted in template.axes
        ]
        if sorted(places) == [[at] for at in range(grid.dimension)]:
            return [at for [at] in places]
    return list(range(grid.dimension))


def _along_each_axis(template: Grid, found: Reordering) -> Reordering:
    grid, changes = found.grid, list(found.changes)
    assert grid.axes and template.axes
    names = template.names or grid.names or SPACE
    axes, indices, periods = [], [], []
    for at, (wanted, nodes) in enumerate(zip(template.axes, grid.axes, strict=True)):
        period = template.lengths[at] * template.periodic[at]
        index, moved, wraps = _one_axis(wanted, nodes, period, is_longitude=names[at] == LONGITUDE)
        if len(index) < len(nodes):
            changes.append(f"the last point along {names[at]} repeated the first")
        if 2 * (np.diff(index) < 0).sum() >= len(index):
            changes.append(f"{names[at]} ran the other way")
        elif abs(moved[0] - nodes[0]) > _NEAR * _spacing(nodes) > 0:
            changes.append(f"{names[at]} ran from {nodes[0]:g}, not from {moved[0]:g}")
        axes.append(moved)
        indices.append(index)
        periods.append(float(period if wraps else grid.lengths[at] * grid.periodic[at]))
    points = np.arange(grid.size).reshape(grid.shape)[np.ix_(*indices)].ravel()
    new = replace(grid.subset(points), points=points_of(*axes), periods=tuple(periods))
    return Reordering(new, found.points[points], changes)


def _one_axis(
    wanted: np.ndarray, nodes: np.ndarray, period: float, *, is_longitude: bool
) -> tuple[np.ndarray, np.ndarray, bool]:
    """The order in which to take `nodes`, their new values, and whether they fill the period."""
    if period and abs(np.ptp(nodes) - period) < _NEAR * _spacing(nodes):
        nodes = nodes[:-1]
    wraps = bool(period) and abs(np.ptp(nodes) + _spacing(nodes) - period) < 0.1 * _spacing(nodes)
    turn = 360.0 if is_longitude else period * wraps
    if (places := _places(wanted, nodes, turn)) is not None:
        return places, wanted, bool(period)
    step = max(_spacing(wanted), _spacing(nodes))
    if turn and abs(nodes.min() - wanted.min()) >= step:
        margin = (turn - np.ptp(wanted)) / 2
        # Nodes on the template's first point, or on the edge of its first cell, start the new axis.
        edge = wanted.min() - margin
        is_cell_centred = abs(edge / (turn / 2) - round(2 * edge / turn)) * turn < _NEAR * step
        start = (wanted.min() if period and not is_cell_centred else edge) - _NEAR * _spacing(nodes)
        nodes = nodes - turn * np.floor((nodes - start) / turn)
    steps = np.diff(wanted)
    if (steps < 0).any() and (steps > 0).any():  # the template has no order to follow
        return np.arange(len(nodes)), nodes, wraps
    index = np.argsort(-nodes if (steps < 0).any() else nodes)
    return index, nodes[index], wraps


def _places(wanted: np.ndarray, nodes: np.ndarray, turn: float) -> np.ndarray | None:
    """Where each of `wanted` is among `nodes`, give or take whole turns. None if they differ."""
    if len(wanted) != len(nodes):
        return None
    near = _NEAR * np.diff(np.sort(wanted)).min() if len(wanted) > 1 else 1e-6 * abs(wanted[0])
    if turn:
        start = wanted.min() - 2 * near
        wanted, nodes = (wanted - start) % turn, (nodes - start) % turn
    places = np.argsort(nodes)[np.argsort(np.argsort(wanted))]
    return places if np.abs(nodes[places] - wanted).max() <= near else None


def _spacing(nodes: np.ndarray) -> float:
    return float(np.median(np.diff(np.sort(nodes)))) if len(nodes) > 1 else 0.0


def _point_by_point(template: Grid, found: Reordering) -> Reordering:
    """Bent or scattered points are reordered only if they are the template's own."""
    from scipy.spatial import KDTree

    is_map = {LONGITUDE, LATITUDE} == set(template.names) == set(found.grid.names)
    ours, theirs = (g.on_sphere() if is_map else g.coordinates for g in (template, found.grid))
    near = 1e-5 * np.ptp(ours, axis=0).max()
    if np.abs(ours - theirs).max() <= near:
        return replace(found, grid=replace(found.grid, points=template.points))
    distances, points = KDTree(theirs).query(ours, distance_upper_bound=near)
    if not np.isfinite(distances).all():
        return found
    grid = replace(found.grid.subset(points), points=template.points, counts=template.counts)
    return Reordering(
        grid, found.points[points], [*found.changes, "its points were in another order"]
    )
