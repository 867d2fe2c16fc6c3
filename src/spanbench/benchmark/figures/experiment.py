"""A user's equation or data: a heatmap for each model and, for an equation, Green's functions."""

import pandas as pd

from spanbench.benchmark.artifacts import Artifact, Drawn
from spanbench.benchmark.green import distance
from spanbench.benchmark.heatmaps import HOW_TO_READ, draw_heatmaps, heatmap, share_colours
from spanbench.benchmark.outputs import Outputs
from spanbench.benchmark.results import Results
from spanbench.display.matrices import show_matrix
from spanbench.display.style import new_figure


def reads(outputs: Outputs, name: str) -> list[str]:
    probed = outputs.experiments[name].recipe and outputs.spaces(["fem"], name)
    return outputs.heatmaps(name) + outputs.greens(
        outputs.models(name) if probed else [], "fem", name
    )


def draw(results: Results, name: str) -> Drawn:
    models, probed = results.models(name), results.models(name, "green")
    if not probed:
        return draw_heatmaps(results)
    figure, numbers = new_figure(7.2, 4.3 * len(models) + 0.3), []
    grid = figure.add_gridspec(2 * len(models), 2, width_ratios=[1, 2.4])
    maps = [figure.add_subplot(grid[2 * row : 2 * row + 2, 1]) for row in range(len(models))]
    for row, model in enumerate(models):
        numbers.append(heatmap(maps[row], results, model, name))
        probes = results.green(model, name)
        learned = probes.rows["fem"]["around"]
        show_matrix(figure.add_subplot(grid[2 * row, 0]), probes.exact, "Green's matrix")
        title = f"learned on fem, error {distance(learned, probes.exact):.1g}"
        show_matrix(figure.add_subplot(grid[2 * row + 1, 0]), learned, title)
    share_colours(figure, maps)
    return figure, pd.concat(numbers)


FIGURE = Artifact(
    title="Experiment",
    caption=f"An experiment from your config. {HOW_TO_READ}",
    reads=reads,
    draw=draw,
)
