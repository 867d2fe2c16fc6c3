"""The energy outside the training span as a forecast of failure."""

import numpy as np
import pandas as pd

from spanbench.bench.paper.forecast import FAILS, area_under_roc, outcomes
from spanbench.bench.reports.artifacts import Artifact, Drawn
from spanbench.bench.reports.outputs import Outputs
from spanbench.bench.reports.results import Results
from spanbench.pages.style import COLOURS, new_panels


def reads(outputs: Outputs) -> list[str]:
    tables = outputs.tables(among=outputs.operators())
    return tables + outputs.beside(tables, "coverage/outside.csv")


def draw(results: Results) -> Drawn:
    models, outside = results.models(), results.frame("coverage/outside")
    figure, panels = new_panels(len(models), 3, (2.6, 2.4), (0.8, 0.4))
    numbers = []
    for axes, model in zip(panels, models, strict=True):
        found = outcomes(results.table(model), outside)
        area = area_under_roc(found.outside, found.fails)
        colours = np.where(found.fails, COLOURS[1], COLOURS[0])
        axes.scatter(np.log10(found.outside), found.gap, s=5, c=colours, alpha=0.5, linewidths=0)
        axes.axhline(FAILS, color="grey", linewidth=0.6, linestyle="--")
        axes.set_title(
            f"{results.title(model)}\narea under ROC "
            + ("undefined" if np.isnan(area) else f"{area:.3f}")
        )
        axes.set(xlabel="log$_{10}$ energy outside the span", ylabel="decades above own error")
        numbers.append(found[["model", "train", "test", "outside", "gap"]].assign(area=area))
    return figure, pd.concat(numbers)


FIGURE = Artifact(
    title="Foreseeing failure",
    caption="Can failure be foreseen from the forcings alone? Each dot is a heatmap cell. Across "
    "is the share of the test set's energy outside the span that spanbench.coverage "
    "finds in the train set; cells above the dashed line count as failures. Cells inside "
    "the span are at the left edge.",
    reads=reads,
    draw=draw,
)
