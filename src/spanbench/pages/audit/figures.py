"""The figures of an audit. They hold no text from the user's files."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import CenteredNorm, Normalize
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from spanbench.checks.audit.diagnose import OPEN_OFFSET
from spanbench.checks.audit.findings import Findings
from spanbench.data.grids import Grid
from spanbench.pages.style import COLOURS, ERROR_MAP, MATRIX_MAP, new_figure

_MAX_DRAWN = 25_000_000  # values of a whole matrix
_DRAWN_INPUTS = 4
_DRAWN_CHANNELS = 3


def evidence(found: Findings) -> dict[str, Figure]:
    """By what each shows: the spectrum, and for a linear map its Green's function and offset."""
    figures = {"The spectrum of the inputs": new_figure(3.2, 2.7)}
    _spectrum(figures["The spectrum of the inputs"].subplots(), found)
    if not found.is_linear:
        return figures
    figure = figures["The fitted map"] = new_figure(3.2, 2.7)
    is_line = found.layout_f.grid.dimension == found.layout_u.grid.dimension == 1
    if is_line and found.layout_f.size * found.layout_u.size <= _MAX_DRAWN:
        _green(figure.subplots(), found)
    else:
        _green_slice(figure.subplots(), found)
    if found.trial.affine and OPEN_OFFSET not in found.warnings:
        figure = figures["The offset"] = new_figure(3.2, 2.7)
        offset = found.fitted.offset * found.units[1]
        _channels(figure, found.layout_u.grid, offset, "Offset: u for f = 0")
    return figures


def suggestions(found: Findings) -> list[Figure]:
    """A figure each, so that a narrow page can stack them."""
    figures, panels = [], min(found.layout_f.channels, _DRAWN_CHANNELS)
    for number, row in enumerate(found.suggestions.rows[:_DRAWN_INPUTS], start=1):
        figures.append(new_figure(2.6, 0.5 + 1.4 * panels))
        _channels(figures[-1], found.layout_f.grid, row, f"Input {number}")
    return figures


def _channels(figure: Figure, grid: Grid, row: np.ndarray, title: str) -> None:
    """A panel for each of the first few, since their units may differ."""
    values = row.reshape(grid.size, -1).T
    panels = figure.subplots(min(len(values), _DRAWN_CHANNELS), squeeze=False)[:, 0]
    for channel, axes in enumerate(panels):
        _field(axes, grid, values[channel])
        axes.set_title(title if len(values) == 1 else f"{title}, channel {channel}")


def _spectrum(axes: Axes, found: Findings) -> None:
    values, rank = found.cover.spectrum, found.cover.rank
    index = np.arange(1, len(values) + 1)
    shown = np.maximum(values, values[0] * 1e-18)
    axes.semilogy(index[:rank], shown[:rank], ".", label=f"rank {rank}")
    axes.semilogy(index[rank:], shown[rank:], ".", color=COLOURS[-1])
    axes.axhline(found.cover.threshold, color=COLOURS[1], linestyle="--", label="threshold")
    axes.set(title="Spectrum of the inputs", xlabel="index", ylabel="singular value")
    axes.xaxis.set_major_locator(MaxNLocator(5, integer=True))
    axes.legend()


def _operator(found: Findings) -> tuple[np.ndarray, str]:
    """What multiplies the responses of u's first channel, in the file's units, and its name."""
    duals = found.fitted.duals * (found.units[1][0] / found.units[0])
    return (duals / found.areas, "Green's function") if found.has_kernel else (duals, "Matrix")


def _sorted_axis(x: np.ndarray | None, n: int) -> tuple[np.ndarray, np.ndarray]:
    points = np.arange(n, dtype=float) if x is None else x
    return np.sort(points), np.argsort(points)


def _edges(nodes: np.ndarray) -> np.ndarray:
    if len(nodes) == 1:
        return nodes + np.array([-0.5, 0.5])
    return np.concatenate([nodes[:1], (nodes[1:] + nodes[:-1]) / 2, nodes[-1:]])


def _flags(found: Findings) -> np.ndarray:
    """Of the first channel."""
    return found.undetermined[:: found.cover.channels]


def _green(axes: Axes, found: Findings) -> None:
    (duals, title), (in_f, in_u) = _operator(found), found.trial.held_out.channels
    values, flags = found.fitted.responses[:, ::in_u].T @ duals[:, ::in_f], _flags(found)
    if in_f * in_u > 1:
        title += ", first channels"
    x, rows = _sorted_axis(found.x_u, values.shape[0])
    y, columns = _sorted_axis(found.x_f, values.shape[1])
    edges = _edges(y)
    image = axes.pcolorfast(
        edges, _edges(x), values[np.ix_(rows, columns)], cmap=MATRIX_MAP, norm=CenteredNorm()
    )
    axes.figure.colorbar(image, ax=axes)
    changes = np.diff(flags[columns], prepend=False, append=False)
    for start, stop in edges[changes].reshape(-1, 2):
        axes.axvspan(start, stop, fill=False, hatch="///", edgecolor="0.3", linewidth=0)
    axes.set(
        title=title + ("\n(hatched: undetermined)" if flags.any() else ""),
        xlabel="index of f" if found.x_f is None else "source y",
        ylabel="index of u" if found.x_u is None else "response x",
    )


def _green_slice(axes: Axes, found: Findings) -> None:
    """G(x, .) at the point x that responds most: in 2D the whole function has four axes."""
    (duals, title), (in_f, in_u) = _operator(found), found.trial.held_out.channels
    row = int(np.linalg.norm(found.fitted.responses[:, ::in_u], axis=0).argmax())
    values, flags = (found.fitted.responses[:, row * in_u] @ duals)[::in_f], _flags(found)
    grid = found.layout_f.grid
    _field(axes, grid, values)
    if flags.any() and len(flags) <= 5000 and grid.dimension < 3:
        points = found.cover.x if grid.dimension == 2 else _on_curve(found.x_f, values)
        size = min(4.0, 60 / np.sqrt(len(points)))
        axes.plot(*points[flags].T, "x", color="0.2", ms=size, mew=0.4)
    where = (
        f"index {row}"
        if found.x_u is None
        else ", ".join(f"{c:.3g}" for c in np.ravel(found.x_u[row]))
    )
    axes.set_title(f"{title}, for u at ({where})")


def _on_curve(x: np.ndarray | None, values: np.ndarray) -> np.ndarray:
    return np.column_stack([np.arange(len(values)) if x is None else x, values])


def _field(axes: Axes, grid: Grid, values: np.ndarray) -> None:
    """One channel: a line, a picture, or in 3D the picture of a slice through its middle."""
    if grid.dimension == 1:
        points, order = _sorted_axis(None if grid.is_unknown else grid.points, grid.size)
        axes.plot(points, values[order], marker="o" if grid.size < 10 else None)
        axes.set_xlabel("index" if grid.is_unknown else "x")
        axes.locator_params("x", nbins=5)
        if grid.size == 1:
            axes.set_xticks(points)
        return
    x, label = grid.points, "x"
    if grid.dimension == 3:
        heights = np.sort(x[:, 2])
        middle = heights[len(x) // 2]
        distances = np.abs(x[:, 2] - middle)
        is_near = distances <= (0 if grid.axes else np.quantile(distances, 0.2))
        x, values, label = x[is_near, :2], values[is_near], f"x, at z = {middle:.3g}"
    colours: dict[str, Any] = {"cmap": ERROR_MAP, "norm": Normalize()}
    if values.min() < 0 < values.max():
        colours = {"cmap": MATRIX_MAP, "norm": CenteredNorm(halfrange=np.abs(values).max())}
    nodes = Grid(x).axes
    if nodes and all((np.diff(axis) > 0).all() for axis in nodes):
        image: Any = axes.pcolorfast(
            *map(_edges, nodes), values.reshape(len(nodes[0]), -1).T, **colours
        )
    else:
        size = min(60.0, 3e4 / len(x))
        image = axes.scatter(x[:, 0], x[:, 1], size, values, marker="s", lw=0, **colours)
    axes.figure.colorbar(image, ax=axes)
    axes.set(xlabel=label, ylabel="y")
