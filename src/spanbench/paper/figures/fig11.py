"""Fig. 11: every row of the heatmaps as a line, with its range over seeds."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from spanbench.benchmark.artifacts import Artifact, Drawn
from spanbench.benchmark.blocks import FLOOR
from spanbench.benchmark.heatmaps import block_edges
from spanbench.benchmark.results import Results
from spanbench.display.style import COLOURS, new_figure


def draw(results: Results) -> Drawn:
    models = results.models()
    columns = min(len(models), 2)
    rows = -(-len(models) // columns)
    figure, numbers = new_figure(4.2 * columns + 0.9, max(2.6 * rows + 0.3, 4.2)), []
    for index, model in enumerate(models, start=1):
        table = results.table(model)
        errors = table.relative_mse.clip(FLOOR, 1 / FLOOR)
        spread = errors.groupby([table.train, table.test], sort=False).agg(["mean", "min", "max"])
        axes = figure.add_subplot(rows, columns, index)
        _lines(axes, spread, list(table.test.unique()))
        axes.set_title(results.title(model))
        numbers.append(spread.reset_index().assign(model=model))
    handles, labels = figure.axes[0].get_legend_handles_labels()
    figure.legend(handles, labels, loc="outside right center", title="train set")
    return figure, pd.concat(numbers)


def _lines(axes: Axes, spread: pd.DataFrame, names: list[str]) -> None:
    edges = block_edges(names)
    colours = ["black", *COLOURS] if names[0] == "fem" else COLOURS
    for block, members in enumerate(np.split(np.array(names), edges)):
        for rank, name in enumerate(members, start=1):
            row = spread.loc[name].loc[names]
            bars = (
                (row["mean"] - row["min"]).clip(lower=0),
                (row["max"] - row["mean"]).clip(lower=0),
            )
            look: dict[str, Any] = {
                "color": colours[block % len(colours)],
                "alpha": 0.25 + 0.75 * rank / len(members),
            }
            axes.errorbar(range(len(names)), row["mean"], bars, label=name, linewidth=0.8, **look)
    for edge in edges:
        axes.axvline(edge - 0.5, color="grey", linewidth=0.5, linestyle="--")
    axes.set_xticks(range(len(names)), names, rotation=90, fontsize=6.5)
    axes.set(xlabel="test set", ylabel="relative MSE")
    if spread["mean"].notna().any():
        axes.set_yscale("log")


FIGURE = Artifact(
    title="Figure 11",
    caption="Each row of a heatmap as a line: the mean over seeds, with bars for their range.",
    reads=lambda outputs: outputs.tables(
        among=["fd", "linear", "deep_linear", "mlp", "deeponet", "fno"]
    ),
    draw=draw,
)
