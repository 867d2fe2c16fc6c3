"""Paint a matrix of errors, mark some of its cells, and give several panels one colour scale."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from matplotlib.colors import Normalize

from spanbench.pages.style import ERROR_MAP

if TYPE_CHECKING:  # slow to import, and planning imports this file
    from matplotlib.axes import Axes
    from matplotlib.figure import FigureBase

_OUTLINE = "#ff4fa3"  # stands out against the whole colour map


def as_matrix(table: pd.DataFrame, column: str, down: str = "train") -> pd.DataFrame:
    """The mean of `column` in each cell, with `test` across. Names keep the table's order."""
    means = table.groupby([down, "test"])[column].mean().unstack()
    return means.loc[table[down].unique(), table.test.unique()]


def paint(axes: Axes, log_errors: pd.DataFrame) -> None:
    """A cell without a value is grey. Call `share_colours` afterwards, for the colour bar."""
    rows, columns = log_errors.shape
    axes.imshow(log_errors, cmap=ERROR_MAP, aspect="auto")
    axes.set_xticks(range(columns), log_errors.columns, rotation=90, parse_math=False)
    axes.set_yticks(range(rows), log_errors.index, parse_math=False)
    axes.tick_params(length=1.5, pad=1.5, labelsize=6.5 if max(rows, columns) <= 28 else 5)
    axes.set_xlabel("test set")
    for row in np.flatnonzero(log_errors.isna().all(axis=1)).tolist():
        axes.text((columns - 1) / 2, row, "diverged", ha="center", va="center", fontsize=6)


def mark(axes: Axes, chosen: pd.DataFrame, marker: str, meaning: str) -> None:
    """Put a marker on the cells that are true, and say under the panel what it means."""
    rows, columns = np.nonzero(chosen.to_numpy())
    if len(rows):
        edge = "white" if marker == "x" else "0.3"  # a cross is all edge
        axes.plot(columns, rows, marker, color="white", markeredgecolor=edge, markersize=4)
        axes.set_xlabel(f"{axes.get_xlabel()}\n{meaning}")


def outline(axes: Axes, chosen: pd.DataFrame) -> None:
    """Draw every edge between a cell that is true and one that is not."""
    padded = np.pad(chosen.to_numpy(), 1)
    rows, columns = np.nonzero(padded[1:, 1:-1] != padded[:-1, 1:-1])
    axes.hlines(rows - 0.5, columns - 0.5, columns + 0.5, _OUTLINE, linewidth=0.9, clip_on=False)
    rows, columns = np.nonzero(padded[1:-1, 1:] != padded[1:-1, :-1])
    axes.vlines(columns - 0.5, rows - 0.5, rows + 0.5, _OUTLINE, linewidth=0.9, clip_on=False)
    axes.set(xlim=(-0.5, chosen.shape[1] - 0.5), ylim=(len(chosen) - 0.5, -0.5))


def share_colours(figure: FigureBase, panels: list[Axes], what: str = "relative MSE") -> None:
    images = [axes.images[0] for axes in panels]
    values = np.concatenate([np.ma.array(image.get_array()).compressed() for image in images])
    scale = Normalize(values.min(), values.max()) if values.size else Normalize(-1, 0)
    for image in images:
        image.set_norm(scale)
    label = f"log$_{{10}}$ {what} (no unit)"
    figure.colorbar(images[0], ax=panels, label=label, shrink=0.8, pad=0.015, aspect=35)
