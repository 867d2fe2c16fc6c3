"""Mending a poor train set: suggested forcings for least squares, superposition for networks."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from spanbench.bench.reports.artifacts import Artifact, Drawn
from spanbench.bench.reports.outputs import Outputs
from spanbench.bench.reports.results import Results, Training
from spanbench.pages.style import COLOURS, new_figure

if TYPE_CHECKING:  # slow to import, and planning imports this file
    from matplotlib.axes import Axes

_PANELS = {
    "worst_error": "worst relative MSE over all spaces",
    "green_error": "error of the Green's function",
}


def reads(outputs: Outputs) -> list[str]:
    networks = outputs.remedies("poisson", ["mlp", "deeponet", "fno"])
    return outputs.beside(outputs.models(among=["linear"]), "coverage/cure.csv") + networks


def draw(results: Results) -> Drawn:
    networks, has_table = results.models(kind="remedy"), "coverage/cure" in results.files
    count = 2 * has_table + bool(networks)
    figure, numbers = new_figure(3.7 * count + 0.3, 3.7), []
    panels = figure.subplots(1, count, squeeze=False)[0]
    if has_table:
        numbers.append(results.frame("coverage/cure"))
        for axes, column in zip(panels, _PANELS, strict=False):
            _curves(axes, numbers[0], column)
        panels[0].legend(ncols=2, fontsize=6, loc="upper center", bbox_to_anchor=(0.5, -0.18))
    if networks:
        numbers.append(pd.concat(results.frame(f"remedy/poisson/{model}") for model in networks))
        _arrows(panels[-1], numbers[-1], results)
    return figure, pd.concat(numbers)


def _curves(axes: Axes, table: pd.DataFrame, column: str) -> None:
    for colour, (space, curves) in zip(COLOURS, table.groupby("space", sort=False), strict=False):
        for strategy, curve in curves.groupby("strategy", sort=False):
            style = ".-" if strategy == "suggested" else "--"
            axes.semilogy(
                curve.added, curve[column], style, c=colour, label=f"{space} + {strategy}"
            )
    axes.set(title="Least squares", xlabel="forcings added", ylabel=_PANELS[column])
    axes.locator_params(axis="x", integer=True)


def _arrows(axes: Axes, table: pd.DataFrame, results: Results) -> None:
    places = np.arange(len(table))
    axes.hlines(places, table.worst_after, table.worst_before, "grey", linewidth=0.8)
    axes.plot(table.worst_before, places, "o", color=COLOURS[1], label="as it is")
    axes.plot(
        table.worst_after, places, "s", color=COLOURS[0], label="missing directions superposed"
    )
    labels = [f"{results.title(row.model)}, {row.train}" for row in table.itertuples()]
    axes.set_yticks(places, labels)
    axes.set(
        title="Networks", xscale="log", xlabel=_PANELS["worst_error"], ylim=(len(table) - 0.5, -0.5)
    )
    axes.legend(loc="upper center", bbox_to_anchor=(0.5, -0.18))
    for model, steps in table.groupby("model", sort=False).steps.max().items():
        results.used.append(Training(model, steps, 1, 0, results.labels.full_steps.get(model, 0)))


FIGURE = Artifact(
    title="Mending a poor train set",
    caption="For least squares, forcings are added one at a time: those that spanbench.coverage "
    "suggests, or more samples of the same kind. For the networks, each missing direction is "
    "solved once, and spanbench.superpose mixes them into every training sample.",
    reads=reads,
    draw=draw,
)
