"""Fig. 11: every row of the heatmaps as a line, with its range over seeds."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from spanbench.bench.reports.artifacts import Artifact, Drawn
from spanbench.bench.reports.heatmaps import block_edges
from spanbench.bench.reports.results import Results
from spanbench.measures.blocks import FLOOR
from spanbench.pages.style import COLOURS, new_figure

if TYPE_CHECKING:  # slow to import, and planning imports this file
    from matplotlib.axes import Axes

_MARKERS = "osD^v<>P"


def draw(results: Results) -> Drawn:
    """A panel for each model and family of train sets, so that each line has its own colour."""
    models, numbers = results.models(), []
    names = list(results.table(models[0]).test.unique())
    families = np.split(np.array(names), block_edges(names))
    figure = new_figure(max(3.0 * len(families), 4), 1.9 * len(models) + 1.3)
    grid = figure.subplots(len(models), len(families), sharey="row", squeeze=False)
    for row, model in zip(grid, models, strict=True):
        table = results.table(model)
        errors = table.relative_mse.clip(FLOOR, 1 / FLOOR)
        spread = errors.groupby([table.train, table.test], sort=False).agg(["mean", "min", "max"])
        for axes, members in zip(row, families, strict=True):
            _lines(axes, np.log10(spread), list(members), names)
        row[0].set_ylabel(f"{results.title(model)}\nlog$_{{10}}$ relative MSE")
        numbers.append(spread.reset_index().assign(model=model))
    for top, bottom in zip(grid[0], grid[-1], strict=True):
        top.legend(
            title="train set",
            ncols=4,
            loc="lower center",
            bbox_to_anchor=(0.5, 1),
            columnspacing=0.8,
            handlelength=1.5,
        )
        bottom.set_xticks(range(len(names)), names, rotation=90, fontsize=6.5)
        bottom.set_xlabel("test set")
    return figure, pd.concat(numbers)


def _lines(axes: Axes, spread: pd.DataFrame, trains: list[str], tests: list[str]) -> None:
    for index, name in enumerate(trains):
        row, colour = spread.loc[name].loc[tests], COLOURS[index % len(COLOURS)]
        marker, own = _MARKERS[index % len(_MARKERS)], [tests.index(name)]
        axes.plot(
            row["mean"].to_numpy(),
            color=colour,
            linewidth=0.9,
            label=name,
            marker=marker,
            markevery=own,
        )
        axes.fill_between(range(len(tests)), row["min"], row["max"], color=colour, alpha=0.15, lw=0)
    for edge in block_edges(tests):
        axes.axvline(edge - 0.5, color="grey", linewidth=0.5, linestyle=":")
    axes.set(xticks=[], xlim=(-0.7, len(tests) - 0.3))


FIGURE = Artifact(
    title="Figure 11",
    caption="Each row of a heatmap as a line: the mean over seeds, in a band of their range. The "
    "marker is on the line's own training space.",
    reads=lambda outputs: outputs.tables(
        among=["fd", "linear", "deep_linear", "mlp", "deeponet", "fno"]
    ),
    draw=draw,
)
