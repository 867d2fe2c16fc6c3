"""Adding the suggested forcings, against adding more samples of the same kind."""

from spanbench.benchmark.artifacts import Artifact, Drawn
from spanbench.benchmark.results import Results
from spanbench.display.style import COLOURS, new_figure

_PANELS = {
    "worst_error": "worst relative MSE over all spaces",
    "green_error": "error of the Green's function",
}


def draw(results: Results) -> Drawn:
    table = results.frame("coverage/cure")
    figure = new_figure(8, 3)
    for axes, (column, label) in zip(figure.subplots(1, 2), _PANELS.items(), strict=True):
        for colour, (space, curves) in zip(
            COLOURS, table.groupby("space", sort=False), strict=False
        ):
            for strategy, curve in curves.groupby("strategy", sort=False):
                style = ".-" if strategy == "suggested" else "--"
                axes.semilogy(
                    curve.added, curve[column], style, c=colour, label=f"{space} + {strategy}"
                )
        axes.set(xlabel="forcings added", ylabel=label)
        axes.locator_params(axis="x", integer=True)
    figure.legend(*axes.get_legend_handles_labels(), loc="outside right center")
    return figure, table


FIGURE = Artifact(
    title="What to measure next",
    caption="Least squares on a poor train set, as forcings are added one at a time: those that "
    "spanbench.coverage suggests, or more samples of the same kind.",
    reads=lambda outputs: outputs.beside(outputs.models(among=["linear"]), "coverage/cure.csv"),
    draw=draw,
)
