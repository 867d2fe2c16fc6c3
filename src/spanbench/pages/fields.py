"""Pictures of one channel of a field, on any grid."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes

from spanbench.data.grids import Grid
from spanbench.pages.style import ERROR_MAP, MATRIX_MAP


def show_field(axes: Axes, grid: Grid, values: np.ndarray, like: np.ndarray | None = None) -> None:
    """A line in 1D and colours in 2D, on the scale of `like`. In 3D, the middle layer along z."""
    finite = (values if like is None else like)[np.isfinite(values if like is None else like)]
    low, high = (finite.min(), finite.max()) if finite.size else (0, 1)
    axes.set_xlabel("x")
    if grid.dimension == 1:
        order = np.argsort(grid.points)
        axes.plot(grid.points[order], values[order], marker="o" if grid.size == 1 else None)
        if high > low:
            axes.set_ylim(low - (high - low) / 20, high + (high - low) / 20)
        return
    colours: dict[str, Any] = {"cmap": ERROR_MAP, "vmin": low, "vmax": high, "rasterized": True}
    if min(high, -low) > 0.1 * (high - low):
        colours |= {"cmap": MATRIX_MAP, "vmin": -max(high, -low), "vmax": max(high, -low)}
    if len(grid.shape) == 1:
        x, y = grid.points.T[:2]
        image: Any = axes.scatter(x, y, min(40, 1e4 / grid.size), values, linewidths=0, **colours)
    else:
        layers = [each.reshape(*grid.shape[:2], -1) for each in (*grid.points.T[:2], values)]
        image = axes.pcolormesh(*(each[..., each.shape[2] // 2] for each in layers), **colours)
    axes.set_ylabel("y (middle layer of z)" if len(grid.shape) == 3 else "y")
    axes.figure.colorbar(image, ax=axes, pad=0.02)
