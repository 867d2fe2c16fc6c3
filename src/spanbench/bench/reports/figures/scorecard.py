"""One model's picture: its heatmap, its spread over seeds and its Green's function."""

from spanbench.bench.reports.artifacts import Artifact, Drawn
from spanbench.bench.reports.heatmaps import heatmap
from spanbench.bench.reports.results import Results
from spanbench.bench.reports.scores import MEDIANS, medians_by_seed
from spanbench.measures.blocks import log_error
from spanbench.measures.green import distance
from spanbench.pages.heatmaps import share_colours
from spanbench.pages.matrices import show_matrix
from spanbench.pages.style import COLOURS, new_figure


def draw(results: Results, model: str) -> Drawn:
    figure = new_figure(9.2, 5.2)
    axes = figure.subplot_mosaic("abb;acd", width_ratios=[2.3, 1, 1])
    shown = heatmap(axes["a"], results, model)
    share_colours(figure, [axes["a"]])

    by_seed = medians_by_seed(results.table(model), results.spans())
    for _, medians in by_seed.iterrows():
        axes["b"].plot(log_error(medians), MEDIANS, "o", c=COLOURS[0], alpha=0.6)
    axes["b"].set(title="One dot a seed", xlabel="log$_{10}$ median relative MSE", ylim=(2.5, -0.5))
    axes["b"].grid(axis="y", linewidth=0.4)

    probes = results.green(model)
    show_matrix(axes["c"], probes.exact, "Green's matrix")
    if "fem" in probes.rows:
        learned = probes.rows["fem"]["around"]
        title = f"from fem, error {distance(learned, probes.exact):.1g}"
        show_matrix(axes["d"], learned, title, probes.exact)
    else:
        axes["d"].set_axis_off()
    return figure, shown


FIGURE = Artifact(
    title="Scorecard",
    caption="A model from your config: its heatmap, its medians for each seed, and the Green's "
    "function that it learned on piecewise-linear forcings.",
    reads=lambda outputs, model: outputs.of_model(model),
    draw=draw,
)
