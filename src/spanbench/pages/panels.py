"""A figure as panels that stand together in a paper, and apart on a page, where they can flow."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from io import BytesIO
from math import ceil

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, NullFormatter
from PIL import Image

from spanbench.pages.style import new_figure

Panel = Callable[[Axes], None]
_SIZES = {3: (2.9, 2.3), 4: (2.1, 1.8)}  # of a panel in inches, by the number of columns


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
            axes = place.subplots()
            panel(axes)
            axes.title.set_parse_math(False)  # it may hold a name that the user chose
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


def error_axis(axes: Axes, tolerance: float) -> None:
    """Relative errors in percent, on a logarithmic axis that shows the tolerance."""
    axes.axhline(tolerance, color="black", linestyle="--", linewidth=0.7, label="tolerance")
    axes.set(yscale="log", ylabel="relative error")
    low, high = axes.get_ylim()
    axes.set_ylim(max(min(low, tolerance / 12), 1e-9), min(max(high, tolerance * 12), 1e3))
    axes.yaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{100 * value:g}%"))
    axes.yaxis.set_minor_formatter(NullFormatter())
