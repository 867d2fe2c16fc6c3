"""Pictures of operators."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from spanbench.pages.style import MATRIX_MAP

if TYPE_CHECKING:  # slow to import, and planning imports this file
    from matplotlib.axes import Axes


def show_matrix(axes: Axes, matrix: np.ndarray, title: str, like: np.ndarray | None = None) -> None:
    """Paint an operator. With `like` it takes that matrix's colours, and an arrow marks excess."""
    finite = np.abs(matrix[np.isfinite(matrix)])
    limit = np.abs(like).max() if like is not None else finite.max() if finite.any() else 1
    image = axes.imshow(matrix, cmap=MATRIX_MAP, vmin=-limit, vmax=limit, extent=(0, 1, 1, 0))
    axes.set(xticks=[0, 1], yticks=[0, 1])
    axes.set_title(title, fontsize=8)
    axes.set_xlabel("source s", labelpad=-7, fontsize=7)
    axes.set_ylabel("response x", labelpad=-5, fontsize=7)
    if not finite.size:
        axes.text(0.5, 0.5, "singular,\nor diverged", ha="center", va="center")
        return
    ticks = [-limit, 0, limit]
    beside = axes.inset_axes((1.04, 0, 0.06, 1))
    extend = "both" if finite.max() > 1.01 * limit else "neither"
    bar = axes.figure.colorbar(image, cax=beside, ticks=ticks, extend=extend)
    bar.set_ticklabels([f"{tick:.2g}".replace("e+0", "e").replace("e+", "e") for tick in ticks])
    bar.ax.tick_params(labelsize=6, length=1.5, pad=1)


def show_response(axes: Axes, exact: np.ndarray, matrices: dict[str, np.ndarray]) -> None:
    """Plot each operator's answer to an impulse at the first interior node: its second column."""
    x = np.linspace(0, 1, len(exact))
    axes.plot(x, exact[:, 1], color="black", linestyle="--", label="exact", zorder=3, linewidth=0.8)
    for label, matrix in matrices.items():
        axes.plot(x, matrix[:, 1], label=label)
    axes.set(xticks=[0, 1])
    axes.set_xlabel("x", labelpad=-7)
    axes.ticklabel_format(axis="y", scilimits=(-2, 2))
    axes.yaxis.get_offset_text().set_fontsize(6)


def as_rows(matrices: dict[str, np.ndarray]) -> pd.DataFrame:
    """The matrices as one table: a line for each of their rows."""
    frames = {name: pd.DataFrame(matrix) for name, matrix in matrices.items()}
    return pd.concat(frames, names=["matrix", "row"]).reset_index()
