"""`spanbench.plot`: a figure of a table from `cross_validate`, `stress_test` or `score`."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from spanbench.core.errors import InputError
from spanbench.display.style import ERROR_MAP, new_figure
from spanbench.reports.heatmaps import share_colours
from spanbench.reports.leaderboard.picture import bars
from spanbench.scoring import digits
from spanbench.scoring.blocks import FLOOR


def plot(table: pd.DataFrame) -> Figure:
    """Heatmaps of the relative MSE, on one colour scale. Seeds are averaged in the logarithm.

    A table from `score`, or a leaderboard, is drawn as bars.
    """
    if set(digits.COLUMNS) <= set(getattr(table, "columns", [])) and len(table):
        return bars(table)
    if not {"test", "relative_mse"} <= set(getattr(table, "columns", [])) or table.empty:
        raise InputError("plot takes a table from cross_validate, stress_test or score")
    table = table.assign(error=np.log10(table.relative_mse.clip(FLOOR, 1 / FLOOR)))
    where = pd.Series("", table.index)
    if "amplitude" in table:
        where += table.amplitude.map("amplitude {:g}, ".format)
    if "n_grid" in table:
        marks = np.where(table.get("interpolated", False), " (interpolated)", "")
        where += table.n_grid.map("{} intervals".format) + marks
    where = where.str.removesuffix(", ")
    if "train" in table:
        titles = (table.model.astype(str) + "\n" + where).str.strip()
        panels = [(title, rows, rows.train) for title, rows in table.groupby(titles, sort=False)]
    else:
        panels = [("Where the model fails", table, where)]

    columns = min(len(panels), 3)
    rows = -(-len(panels) // columns)
    height = 1.7 + max(0.13 * panels[0][2].nunique(), 1.6)
    figure = new_figure(max(4.0 * columns + 1, 7.5 * ("train" not in table)), height * rows)
    axes = [figure.add_subplot(rows, columns, index + 1) for index in range(len(panels))]
    for at, (title, shown, down) in zip(axes, panels, strict=True):
        _panel(at, shown.assign(down=down))
        at.set_title(str(title), parse_math=False)
    share_colours(figure, axes)
    return figure


def _panel(axes: Axes, table: pd.DataFrame) -> None:
    def matrix(column: str) -> pd.DataFrame:
        means = table.groupby(["down", "test"])[column].mean().unstack()
        return means.loc[table.down.unique(), table.test.unique()]

    errors = matrix("error")
    axes.imshow(errors, cmap=ERROR_MAP, aspect="auto")
    axes.set_xticks(range(errors.shape[1]), errors.columns, rotation=90)
    axes.set_yticks(range(len(errors)), errors.index)
    axes.set(xlabel="test set", ylabel="train set" if "train" in table else "")
    if "accepted" in table:
        rows, columns = np.nonzero(matrix("accepted").to_numpy() < 0.5)
        axes.plot(columns, rows, "x", color="white", markeredgewidth=0.8)
        axes.set_xlabel("test set (crossed: the guard refuses most of it)")
