"""A user's equation or data: a heatmap for each model and, for an equation, Green's functions."""

import pandas as pd
from matplotlib.figure import Figure

from spanbench.analysis.blocks import best_rows
from spanbench.analysis.green import distance
from spanbench.analysis.results import Results
from spanbench.figures.heatmaps import draw_heatmaps, heatmap
from spanbench.figures.matrices import show_matrix
from spanbench.figures.style import new_figure, title_of


def draw(results: Results, name: str) -> tuple[Figure, pd.DataFrame]:
    models, probed = results.models(name), results.models(name, "green")
    if not probed:
        return draw_heatmaps(results, [(name, model) for model in models])
    figure, numbers = new_figure(6.8, 3.75 * len(models) + 0.3), []
    for part, model in zip(figure.subfigures(len(models), squeeze=False).flat, models, strict=True):
        axes = part.subplot_mosaic("ab;ac", width_ratios=[2.4, 1])
        best, probes = best_rows(results.table(model, name)), results.green(model, name)
        heatmap(axes["a"], best, title_of(model, name))
        learned = probes.rows["fem"]["around"]
        show_matrix(axes["b"], probes.exact, "Green's matrix")
        show_matrix(
            axes["c"], learned, f"learned on fem, error {distance(learned, probes.exact):.1g}"
        )
        numbers.append(best.assign(experiment=name))
    return figure, pd.concat(numbers)
