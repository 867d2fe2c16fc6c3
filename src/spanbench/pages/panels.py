"""A figure as panels that stand together in a paper, and apart on a page, where they can flow."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from io import BytesIO
from math import ceil
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, LogLocator, NullFormatter
from PIL import Image

from spanbench.pages.style import new_figure

Panel = Callable[[Axes], None]
SMALLEST, LARGEST = 1e-7, 1e3  # errors beyond these are drawn at the edge
_SIZES = {3: (2.9, 2.6), 4: (2.2, 1.9)}  # of a panel in inches, by the number of columns


@dataclass(frozen=True)
class Panels:
    name: str  # of its file
    title: str
    caption: str
    panels: Sequence[Panel]
    columns: int = 3

    def together(self) -> Figure:
        columns = min(self.columns, len(self.panels))
        rows, (width, height) = ceil(len(self.panels) / columns), _SIZES[self.columns]
        figure = new_figure(width * columns, height * rows)
        places = figure.subfigures(rows, columns, squeeze=False, wspace=0, hspace=0).flat
        for panel, place in zip(self.panels, places, strict=False):
            panel(place.subplots())
        return figure


def apart(figure: Figure, picture: bytes) -> list[bytes]:
    """Each panel of a figure from `Panels.together`, cut out of its PNG."""
    whole, panels = Image.open(BytesIO(picture)).convert("RGB"), []
    for place in filter(lambda place: place.axes, figure.subfigs):
        left, bottom, right, top = place.bbox_relative.extents
        box = np.array([left, 1 - top, right, 1 - bottom]) * np.tile(whole.size, 2)
        buffer = BytesIO()
        whole.crop(tuple(box.round())).save(buffer, "png")
        panels.append(buffer.getvalue())
    return panels


def short(name: Any, most: int = 30) -> str:
    """A name that a user chose, cut in the middle to fit, and with no meaning to Matplotlib."""
    text = str(name)
    text = text if len(text) <= most else f"{text[: most // 2]}…{text[1 - most // 2 :]}"
    return text.replace("$", r"\$").lstrip("_")


def with_unit(name: str, units: dict[str, str], most: int = 30) -> str:
    return short(name, most) + (f" [{short(units[name], 12)}]" if units.get(name) else "")


def legend_below(axes: Axes) -> None:
    """Under the panel, where it covers no curve."""
    handles, labels = axes.get_legend_handles_labels()
    if labels:
        columns = int(np.clip(62 // (np.mean([len(each) for each in labels]) + 7), 1, 4))
        axes.figure.legend(
            handles[:12],
            labels[:12],
            loc="outside lower center",
            ncols=columns,
            fontsize=6,
            columnspacing=1,
            handlelength=1.6,
        )


def error_axis(axes: Axes, tolerance: float | None, along: str = "y") -> None:
    """Relative errors in percent, on a logarithmic axis that shows the tolerance."""
    axis = axes.yaxis if along == "y" else axes.xaxis
    axes.set(**{f"{along}scale": "log", f"{along}label": "relative error"})
    if tolerance is not None and np.isfinite(tolerance):
        line = axes.axhline if along == "y" else axes.axvline
        line(tolerance, color="black", linestyle="--", linewidth=0.7, label="tolerance")
        axes.autoscale_view()
        low, high = axis.get_view_interval()
        low, high = min(low, tolerance / 12), max(high, tolerance * 12)
        set_limits = axes.set_ylim if along == "y" else axes.set_xlim
        set_limits(max(low, SMALLEST / 2), min(high, 2 * LARGEST))
    axis.set_major_locator(LogLocator(numticks=7 if along == "y" else 4))
    axis.set_major_formatter(FuncFormatter(lambda value, _: f"{100 * value:g}%"))
    axis.set_minor_formatter(NullFormatter())


def plain_log_axis(axes: Axes) -> None:
    """A logarithmic x axis with a few plain labels, which do not run into each other."""
    axes.set_xscale("log")
    low, high = axes.get_xlim()
    axes.xaxis.set_major_locator(
        LogLocator(subs=(1, 2, 5) if high < 50 * low else (1,), numticks=6)
    )
    axes.xaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:g}"))
    axes.xaxis.set_minor_formatter(NullFormatter())
