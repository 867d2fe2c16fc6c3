"""A user's equation or data: a heatmap for each model and, for an equation, Green's functions."""

import pandas as pd

from spanbench.benchmark.artifacts import Artifact, Drawn
from spanbench.benchmark.blocks import best_rows
from spanbench.benchmark.green import distance
from spanbench.benchmark.heatmaps import HOW_TO_READ, draw_heatmaps, heatmap
from spanbench.benchmark.outputs import Outputs
from spanbench.benchmark.results import Results
from spanbench.display.matrices import show_matrix
from spanbench.display.style import new_figure


def reads(outputs: Outputs, name: str) -> list[str]:
    probed = outputs.experiments[name].recipe and outputs.spaces(["fem"], name)
    return outputs.tables(name) + outputs.greens(
        outputs.models(name) if probed else [], "fem", name
    )


def draw(results: Results, name: str) -> Drawn:
    models, probed = results.models(name), results.models(name, "green")
    if not probed:
        return draw_heatmaps(results)
    figure, numbers = new_figure(6.8, 3.75 * len(models) + 0.3), []
    for part, model in zip(figure.subfigures(len(models), squeeze=False).flat, models, strict=True):
        axes = part.subplot_mosaic("ab;ac", width_ratios=[2.4, 1])
        best, probes = best_rows(results.table(model, name)), results.green(model, name)
        heatmap(axes["a"], best, results.title(model, name))
        learned = probes.rows["fem"]["around"]
        show_matrix(axes["b"], probes.exact, "Green's matrix")
        show_matrix(
            axes["c"], learned, f"learned on fem, error {distance(learned, probes.exact):.1g}"
        )
        numbers.append(best.assign(experiment=name))
    return figure, pd.concat(numbers)


FIGURE = Artifact(
    title="Experiment",
    caption=f"An experiment from your config. {HOW_TO_READ}",
    reads=reads,
    draw=draw,
)
