"""The look of every figure. Importing this module sets Matplotlib's defaults."""

from io import BytesIO

import matplotlib as mpl
from cycler import cycler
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
    return Figure(figsize=(width, height), layout="constrained")


def png(figure: Figure) -> bytes:
    buffer = BytesIO()
    figure.savefig(buffer, format="png")
    return buffer.getvalue()
