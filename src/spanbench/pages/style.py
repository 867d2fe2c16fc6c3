"""Start a figure, and save it. Importing this module sets Matplotlib's defaults."""

from __future__ import annotations

from io import BytesIO
from math import ceil
from pathlib import Path
from typing import TYPE_CHECKING

import matplotlib as mpl
from cycler import cycler

from spanbench.data.storage import atomic

if TYPE_CHECKING:  # slow to import, and planning imports this file
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

# Okabe and Ito's colour-blind-safe palette.
COLOURS = ["#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000", "#999999"]
ERROR_MAP = mpl.colormaps["viridis"].with_extremes(bad="#d9d9d9")
MATRIX_MAP = mpl.colormaps["RdBu_r"].with_extremes(bad="#d9d9d9")
ORDER_MAP = mpl.colormaps["plasma"]

mpl.rcParams.update(
    {
        "font.size": 8,
        "axes.titlesize": 9,
        "axes.prop_cycle": cycler(color=COLOURS),
        "axes.linewidth": 0.6,
        "legend.fontsize": 7,
        "legend.frameon": False,
        "lines.linewidth": 1.2,
        "lines.markersize": 3.5,
        "xtick.labelsize": 7,
        "ytick.labelsize": 7,
        "image.interpolation": "nearest",
        "pdf.fonttype": 42,
        "savefig.dpi": 150,
    }
)


def new_figure(width: float, height: float) -> Figure:
    """An empty figure, sized in inches."""
    from matplotlib.figure import Figure

    return Figure(figsize=(width, height), layout="constrained")


def new_panels(
    count: int, columns: int, size: tuple[float, float], margin: tuple[float, float] = (0, 0)
) -> tuple[Figure, list[Axes]]:
    """`count` panels of `size` inches, in at most `columns` columns, with `margin` to spare."""
    columns = min(count, columns)
    rows = ceil(count / columns)
    figure = new_figure(size[0] * columns + margin[0], size[1] * rows + margin[1])
    return figure, [figure.add_subplot(rows, columns, place + 1) for place in range(count)]


def write_figure(path: Path, figure: Figure) -> None:
    """Save as PNG or PDF, by the ending. The same figure always gives the same bytes."""
    undated = {"CreationDate": None} if path.suffix == ".pdf" else {}
    with atomic(path) as stream:
        figure.savefig(stream, format=path.suffix[1:], metadata=undated)
    figure.set_layout_engine("none")  # laying out is half the work, and a second file can skip it


def png(figure: Figure) -> bytes:
    """For a picture that is only embedded in a page."""
    buffer = BytesIO()
    figure.savefig(buffer, format="png")
    return buffer.getvalue()
