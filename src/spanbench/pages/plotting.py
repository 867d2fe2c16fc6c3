"""`spanbench.plot`: a figure of a table from one of the other functions."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from spanbench.errors import InputError
from spanbench.measures import digits
from spanbench.measures.blocks import log_error
from spanbench.pages.bars import bars
from spanbench.pages.heatmaps import as_matrix, mark, paint, share_colours
from spanbench.pages.style import new_panels
from spanbench.stress.figures import overview
from spanbench.stress.rollout_figures import against_time


def plot(table: pd.DataFrame) -> Figure:
    """Heatmaps of the relative MSE, on one colour scale. Seeds are averaged in the logarithm.

    A row with seeds that diverged says so, and shows the mean of the others.
    A table from `score`, or a leaderboard, is drawn as bars. One from `rollout`, or from a stress
    test of loaded data, is drawn as the error against time or against the size of each shift.
    """
    if set(digits.COLUMNS) <= set(getattr(table, "columns", [])) and len(table):
        return bars(table)
    if not {"test", "relative_mse"} <= set(getattr(table, "columns", [])) or table.empty:
        raise InputError("plot takes a table from cross_validate, stress_test, rollout or score")
    if "step" in table:
        return against_time(table).together()
    if "disagreement" in table:
        if "sample" in table:
            raise InputError("plot takes the table of a stress test without per_sample")
        return overview(table).together()
    table = table.assign(error=log_error(table.relative_mse), case=_cases(table))
    if "train" in table:
        titles = (table.model.astype(str) + "\n" + table.case).str.strip()
        parts, down, width = list(table.groupby(titles, sort=False)), "train", 4.0
    else:
        parts, down, width = [("Where the model fails", table)], "case", 6.5

    height = 1.9 + max(0.13 * table[down].nunique(), 1.6)
    figure, panels = new_panels(len(parts), 3, (width, height), (1, 0))
    for axes, (title, cells) in zip(panels, parts, strict=True):
        errors = as_matrix(cells, "error", down)
        paint(axes, errors.rename(index=_diverged(cells)))
        axes.set_title(str(title), parse_math=False)
        axes.set_ylabel("train set" if down == "train" else "")
        if "accepted" in cells:
            is_refused = as_matrix(cells, "accepted", down) < 0.5
            mark(axes, is_refused, "x", "crossed: the guard refuses most of it")
    share_colours(figure, panels)
    return figure


def _diverged(cells: pd.DataFrame) -> dict[str, str]:
    """A longer name for each train set on which some seed diverged."""
    if not {"train", "seed"} <= set(cells):
        return {}
    seeds = cells.groupby("train").seed.nunique()
    lost = cells[cells.relative_mse.isna()].groupby("train").seed.nunique()
    return {name: f"{name} ({count} of {seeds[name]} diverged)" for name, count in lost.items()}


def _cases(table: pd.DataFrame) -> pd.Series:
    """Each row's equation, amplitude and grid in words, as far as the table has them."""
    words = pd.Series("", table.index)
    if "equation" in table:
        words += table.equation.astype(str) + ", "
    if "amplitude" in table:
        words += table.amplitude.map("amplitude {:g}, ".format)
    if "n_grid" in table:
        marks = np.where(table.get("interpolated", False), " (interpolated)", "")
        words += table.n_grid.map("{} intervals".format) + marks
    return words.str.removesuffix(", ")
