"""The figures of an audit. They hold no text from the user's files."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import CenteredNorm, LogNorm
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from spanbench.audit.diagnose import OPEN_OFFSET
from spanbench.audit.findings import Findings
from spanbench.core.grids import Grid
from spanbench.display.style import COLOURS, ERROR_MAP, MATRIX_MAP, new_figure

_MAX_DRAWN = 25_000_000  # values of a whole matrix


def overview(found: Findings) -> Figure:
    """The spectrum, the Green's function and the offset."""
    figure = new_figure(9.0, 2.8)
    left, middle, right = figure.subplots(1, 3, width_ratios=[1, 1.15, 1])
    _spectrum(left, found)
    held, sizes = found.trial.held_out, [len(unit) for unit in found.units]
    if _is_2d(found.x_f) or _is_2d(found.x_u) or sizes[0] * sizes[1] > _MAX_DRAWN:
        _green_slice(middle, found)
    else:
        _green(middle, found)
    _field(right, found.x_u, found.fitted.offset, "x", held.channels[1])
    title = "Offset: u for f = 0" if found.trial.affine else "Offset: none found"
    right.set_title("Offset: not determined" if OPEN_OFFSET in found.warnings else title)
    return figure


def suggestions(found: Findings) -> Figure:
    figure = new_figure(9.0, 1.9)
    panels = figure.subplots(1, len(found.suggested), squeeze=False)[0]
    for number, (axes, forcing) in enumerate(zip(panels, found.suggested, strict=True), start=1):
        _field(axes, found.x_f, forcing, "y", found.cover.channels)
        axes.set_title(f"Forcing {number}")
    return figure


def cross_matrix(errors: np.ndarray) -> Figure:
    figure = new_figure(4.0, 3.2)
    axes = figure.subplots()
    shown, n = np.maximum(errors, np.finfo(float).eps), len(errors)
    norm = LogNorm(min(np.nanmin(shown), 0.1), max(np.nanmax(shown), 1.0))
    image = axes.imshow(shown, cmap=ERROR_MAP, norm=norm, extent=(0.5, n + 0.5, n + 0.5, 0.5))
    figure.colorbar(image, label="held-out error")
    axes.set(xlabel="tested on file", ylabel="fitted to file")
    axes.locator_params(integer=True)
    return figure


def _is_2d(x: np.ndarray | None) -> bool:
    return x is not None and x.ndim == 2


def _spectrum(axes: Axes, found: Findings) -> None:
    values, rank = found.cover.spectrum, found.cover.rank
    index = np.arange(1, len(values) + 1)
    shown = np.maximum(values, values[0] * 1e-18)
    axes.semilogy(index[:rank], shown[:rank], ".", label=f"rank {rank}")
    axes.semilogy(index[rank:], shown[rank:], ".", color=COLOURS[-1])
    axes.axhline(found.cover.threshold, color=COLOURS[1], linestyle="--", label="threshold")
    axes.set(title="Spectrum of the forcings", xlabel="index", ylabel="singular value")
    axes.xaxis.set_major_locator(MaxNLocator(5, integer=True))
    axes.legend()


def _operator(found: Findings) -> tuple[np.ndarray, str]:
    """What multiplies the map's responses, and the name of the product."""
    if found.has_kernel:
        return found.fitted.duals / found.areas, "Green's function"
    return found.fitted.duals, "Matrix" if found.is_linear is not False else "Best affine map"


def _sorted_axis(x: np.ndarray | None, n: int) -> tuple[np.ndarray, np.ndarray]:
    points = np.arange(n, dtype=float) if x is None else x
    return np.sort(points), np.argsort(points)


def _edges(nodes: np.ndarray) -> np.ndarray:
    if len(nodes) == 1:
        return nodes + np.array([-0.5, 0.5])
    return np.concatenate([nodes[:1], (nodes[1:] + nodes[:-1]) / 2, nodes[-1:]])


def _flags(found: Findings) -> np.ndarray:
    """Of the first channel. For a map that is not linear, no column means anything by itself."""
    return found.undetermined[:: found.cover.channels] & (found.is_linear is not False)


def _green(axes: Axes, found: Findings) -> None:
    (duals, title), (in_f, in_u) = _operator(found), found.trial.held_out.channels
    values, flags = found.fitted.responses[:, ::in_u].T @ duals[:, ::in_f], _flags(found)
    title += ", first channels" * (in_f * in_u > 1)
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
    _field(axes, found.x_f, values, "y")
    if flags.any() and len(flags) <= 5000:
        points = found.cover.x if _is_2d(found.x_f) else _on_curve(found.x_f, values)
        size = min(4.0, 60 / np.sqrt(len(points)))
        axes.plot(*points[flags].T, "x", color="0.2", ms=size, mew=0.4)
    where = (
        f"index {row}"
        if found.x_u is None
        else ", ".join(f"{c:.3g}" for c in np.ravel(found.x_u[row]))
    )
    axes.set_title(f"{title} at x = ({where})")


def _on_curve(x: np.ndarray | None, values: np.ndarray) -> np.ndarray:
    return np.column_stack([np.arange(len(values)) if x is None else x, values])


def _field(
    axes: Axes, x: np.ndarray | None, values: np.ndarray, name: str, channels: int = 1
) -> None:
    """In 1D a line for each channel, and in 2D the strongest channel."""
    values = values.reshape(-1, channels)
    if x is None or x.ndim == 1:
        points, order = _sorted_axis(x, len(values))
        axes.plot(points, values[order])
        axes.set_xlabel("index" if x is None else name)
        return
    values = values[:, np.linalg.norm(values, axis=0).argmax()]
    norm, grid = CenteredNorm(halfrange=np.abs(values).max() or 1.0), Grid(x).axes
    if grid and all((np.diff(axis) > 0).all() for axis in grid):
        field = values.reshape(len(grid[0]), -1).T
        image: Any = axes.pcolorfast(*map(_edges, grid), field, cmap=MATRIX_MAP, norm=norm)
    else:
        size = min(120.0, 2e4 / len(x))
        image = axes.scatter(
            x[:, 0], x[:, 1], size, values, marker="s", cmap=MATRIX_MAP, norm=norm, lw=0
        )
    axes.figure.colorbar(image, ax=axes)
    axes.set(xlabel=f"${name}_1$", ylabel=f"${name}_2$")
