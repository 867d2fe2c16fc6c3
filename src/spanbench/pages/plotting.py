"""`spanbench.plot`: a figure of a table from one of the other functions."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from spanbench.errors import InputError
from spanbench.measures import digits
from spanbench.measures.blocks import log_error
from spanbench.measures.tables import by_set, upgraded
from spanbench.pages.bars import bars
from spanbench.pages.heatmaps import as_matrix, mark, paint, share_colours
from spanbench.pages.rollout.figures import against_time
from spanbench.pages.stress.figures import overview
from spanbench.pages.style import new_panels


def plot(table: pd.DataFrame) -> Figure:
    """Draw a table from one of the other functions. It may have been saved, or joined with others.

    Args:
        table: From `cross_validate`, which is drawn as heatmaps on one colour scale; from
            `stress_test` or `rollout`, as the error against each shift or against time, with a
            curve for each model, or else for each channel; or from `score`, as bars.

    Returns:
        A Matplotlib figure. In a heatmap, seeds are averaged in the logarithm, and a row with
        seeds that diverged says so.

    Example:
        >>> import spanbench
        >>> table = spanbench.stress_test(spanbench.solve, ["fem", "sin2"], equation="poisson")
        >>> spanbench.plot(table).savefig("spaces.png")
    """
    if set(digits.COLUMNS) <= set(getattr(table, "columns", [])) and len(table):
        return bars(table)
    if not {"test", "relative_mse"} <= set(getattr(table, "columns", [])) or table.empty:
        raise InputError("plot takes a table from cross_validate, stress_test, rollout or score")
    if "sample" in table and "kind" not in table:
        raise InputError("plot takes the table of a stress test without per_sample")
    table = upgraded(by_set(table) if "sample" in table else table).reset_index(drop=True)
    if "verdict" in table and "train" not in table:
        keys = ["model", "seed", "test", "size", "step", "amplitude", "n_grid"]
        if table.filter(keys).duplicated().any():
            raise InputError(
                "the table has a row twice: name each part with table.assign(model=...)"
            )
        if "step" in table:
            return against_time(table).together()
        if (table.kind != "space").any():
            return overview(table).together()
    # On a user's own sets, it shows the headline, since pooling would hide a small channel.
    is_own = "verdict" in table and "train" in table
    table = table.assign(
        error=log_error(table.error if is_own else table.relative_mse), case=_cases(table)
    )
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
    share_colours(figure, panels, "relative error" if is_own else "relative MSE")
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
    if "model" in table and "train" not in table:
        words += table.model.astype(str) + ", "
    if "equation" in table and table.equation.nunique() > 1:
        words += table.equation.astype(str) + ", "
    if "amplitude" in table:
        words += table.amplitude.map("amplitude {:g}, ".format)
    if "n_grid" in table:
        marks = np.where(table.get("interpolated", False), " (interpolated)", "")
        words += table.n_grid.map("{} intervals".format) + marks
    return words.str.removesuffix(", ")
