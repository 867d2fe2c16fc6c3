"""Pictures of one channel of a field, on any grid. NaN is left blank."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from spanbench.data.grids import Grid
from spanbench.data.layouts import SPACE
from spanbench.pages.panels import short
from spanbench.pages.style import ERROR_MAP, MATRIX_MAP

_MOST_DOTS = 30_000  # of scattered points; those with the largest values are always among them


def show_field(axes: Axes, grid: Grid, values: np.ndarray, like: np.ndarray | None = None) -> None:
    """A line in 1D and colours in 2D, on the scale of `like`.

    Of a 3D grid it shows the middle layer along z, and of points in 3D the view along the
    direction in which they extend least.
    """
    scale = values if like is None else like
    finite = scale[np.isfinite(scale)]
    low, high = (finite.min(), finite.max()) if finite.size else (0, 1)
    names = [short(name, 16) for name in grid.names or SPACE]
    axes.xaxis.set_major_locator(MaxNLocator(4))
    if grid.dimension == 1:
        order = np.argsort(grid.points)
        axes.plot(grid.points[order], values[order], marker="o" if grid.size == 1 else None)
        axes.set_xlabel(names[0])
        if high > low:
            axes.set_ylim(low - (high - low) / 20, high + (high - low) / 20)
        return

    colours: dict[str, Any] = {"cmap": ERROR_MAP, "vmin": low, "vmax": high, "rasterized": True}
    if min(high, -low) > 0.1 * (high - low):
        colours |= {"cmap": MATRIX_MAP, "vmin": -max(high, -low), "vmax": max(high, -low)}
    across, up = _directions(grid)
    if len(grid.shape) == 1:
        image = _dots(axes, grid.points[:, [across, up]], values, colours)
    else:
        layers = [
            each.reshape(*grid.shape[:2], -1)
            for each in (grid.points[:, across], grid.points[:, up], values)
        ]
        image = axes.pcolormesh(
            *(each[..., each.shape[2] // 2] for each in layers),
            shading="gouraud" if grid.counts else "nearest",
            **colours,
        )
    axes.set(
        xlabel=names[across],
        ylabel=names[up] + (f" (middle of {names[2]})" if len(grid.shape) == 3 else ""),
    )
    if len(grid.shape) == 1 and grid.dimension == 3:
        axes.set_aspect("equal", "datalim")
    if names[up].startswith("latitude"):
        axes.set_aspect("equal")
    axes.figure.colorbar(image, ax=axes, pad=0.02)


def _directions(grid: Grid) -> tuple[int, int]:
    """The coordinates that run across and up. On a map, latitude runs up."""
    if len(grid.shape) == 1 and grid.dimension == 3:
        widest, second, _ = np.argsort(-grid.lengths).tolist()
        return widest, second
    return (1, 0) if grid.names and grid.names[0].lower().startswith("lat") else (0, 1)


def _dots(axes: Axes, points: np.ndarray, values: np.ndarray, colours: dict[str, Any]) -> Any:
    """The largest are drawn last, so that no other point hides them."""
    order = np.argsort(np.abs(np.nan_to_num(values)))
    if len(order) > _MOST_DOTS:
        order = np.append(order[:: 1 + len(order) // _MOST_DOTS], order[-1000:])
    size = min(40, 1.5e4 / len(order))
    return axes.scatter(
        points[order, 0], points[order, 1], size, values[order], linewidths=0, **colours
    )
