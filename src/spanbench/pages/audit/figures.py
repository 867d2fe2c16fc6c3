"""The figures of an audit. They hold no text from the user's files."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import CenteredNorm
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from spanbench.checks.audit.diagnose import OPEN_OFFSET
from spanbench.checks.audit.findings import Findings
from spanbench.data.datasets import Dataset
from spanbench.data.grids import Grid
from spanbench.pages.fields import show_field
from spanbench.pages.style import COLOURS, MATRIX_MAP, new_figure

_MAX_DRAWN = 1_000_000  # values of a whole matrix
_DRAWN_INPUTS = 4
_DRAWN_CHANNELS = 3


def evidence(found: Findings) -> dict[str, Figure]:
    """By what each shows: the spectrum, and for a linear map its Green's function and offset."""
    figures = {"The spectrum of the inputs": new_figure(3.2, 2.7)}
    _spectrum(figures["The spectrum of the inputs"].subplots(), found)
    if not found.fit.is_linear:
        return figures
    figure = figures["The fitted map"] = new_figure(3.2, 2.7)
    is_line = found.template.layout_f.grid.dimension == found.template.layout_u.grid.dimension == 1
    if is_line and found.template.layout_f.size * found.template.layout_u.size <= _MAX_DRAWN:
        _green(figure.subplots(), found)
    else:
        _green_slice(figure.subplots(), found)
    if found.fit.trial.affine and OPEN_OFFSET not in found.fit.trial.warnings:
        figure = figures["The offset"] = new_figure(3.2, 2.7)
        offset = found.fit.units.in_file(found.fit.map.offset)
        _channels(figure, found.template.layout_u.grid, offset, "Offset: u for f = 0")
    return figures


def suggestions(inputs: Dataset) -> dict[str, Figure]:
    """A figure each, so that a narrow page can stack them."""
    figures, panels = {}, min(inputs.layout_f.channels, _DRAWN_CHANNELS)
    for number, row in enumerate(inputs.f[:_DRAWN_INPUTS], start=1):
        figure = figures[f"Suggested input {number}"] = new_figure(2.6, 0.5 + 1.4 * panels)
        _channels(figure, inputs.layout_f.grid, row, f"Input {number}")
    return figures


def _channels(figure: Figure, grid: Grid, row: np.ndarray, title: str) -> None:
    """A panel for each of the first few, since their units may differ."""
    values = row.reshape(grid.size, -1).T
    panels = figure.subplots(min(len(values), _DRAWN_CHANNELS), squeeze=False)[:, 0]
    for channel, axes in enumerate(panels):
        show_field(axes, grid, values[channel])
        axes.set_title(title if len(values) == 1 else f"{title}, channel {channel}")


def _spectrum(axes: Axes, found: Findings) -> None:
    values, rank = found.fit.span.spectrum, found.fit.span.rank
    index = np.arange(1, len(values) + 1)
    shown = np.maximum(values, values[0] * 1e-18)
    axes.semilogy(index[:rank], shown[:rank], ".", label=f"rank {rank}")
    axes.semilogy(index[rank:], shown[rank:], ".", color=COLOURS[-1])
    axes.axhline(found.fit.span.threshold, color=COLOURS[1], linestyle="--", label="threshold")
    axes.set(title="Spectrum of the inputs", xlabel="index", ylabel="singular value")
    axes.xaxis.set_major_locator(MaxNLocator(5, integer=True))
    axes.legend()


def _factors(found: Findings) -> tuple[np.ndarray, np.ndarray, str]:
    """The map from the first channel of f to that of u, as left.T @ right, and its name."""
    (left, right), (in_f, in_u) = found.fit.factors, found.template.channels
    right = right / found.areas if found.has_kernel else right
    return left[:, ::in_u], right[:, ::in_f], "Green's function" if found.has_kernel else "Matrix"


def _green(axes: Axes, found: Findings) -> None:
    (left, right, title), (in_f, in_u) = _factors(found), found.template.channels
    values, flags = left.T @ right, found.undetermined[::in_f]
    if in_f * in_u > 1:
        title += ", first channels"
    x, y = found.template.layout_u.grid.points, found.template.layout_f.grid.points
    rows, columns = np.argsort(x), np.argsort(y)
    image = axes.pcolormesh(
        y[columns], x[rows], values[np.ix_(rows, columns)], cmap=MATRIX_MAP, norm=CenteredNorm()
    )
    axes.figure.colorbar(image, ax=axes)
    axes.fill_between(y[columns], *axes.get_ylim(), flags[columns], fc="none", hatch="///", lw=0)
    axes.set(
        title=title + ("\n(hatched: undetermined)" if flags.any() else ""),
        xlabel="source y",
        ylabel="response x",
    )


def _green_slice(axes: Axes, found: Findings) -> None:
    """G(x, .) at the point x that responds most: in 2D the whole function has four axes."""
    left, right, title = _factors(found)
    row = int(np.linalg.norm(left, axis=0).argmax())
    values, flags = left[:, row] @ right, found.undetermined[:: found.template.channels[0]]
    grid = found.template.layout_f.grid
    show_field(axes, grid, values)
    if flags.any() and len(flags) <= 5000 and grid.dimension < 3:
        points = grid.points if grid.dimension == 2 else np.column_stack([grid.points, values])
        axes.plot(*points[flags].T, "x", color="0.2", ms=min(4, 60 / len(points) ** 0.5), mew=0.4)
    where = ", ".join(f"{each:.3g}" for each in found.template.layout_u.grid.coordinates[row])
    axes.set_title(f"{title}, for u at ({where})")
