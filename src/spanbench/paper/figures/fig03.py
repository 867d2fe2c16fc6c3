"""Fig. 3: the PINN inverse problem."""

from spanbench.benchmark.artifacts import Artifact, Drawn
from spanbench.benchmark.results import Results
from spanbench.display.style import new_figure
from spanbench.paper.experiments import POLYNOMIALS


def draw(results: Results) -> Drawn:
    runs = results.frame("parameters/pinn")
    degrees = runs.space.str.removeprefix("poly").astype(int).rename("degree")
    errors = runs.error.abs().groupby(degrees).agg(["mean", "min", "max"])

    figure = new_figure(3.8, 2.9)
    axes = figure.subplots()
    axes.fill_between(
        errors.index, errors["min"], errors["max"], alpha=0.25, label="range of seeds"
    )
    axes.plot(errors["mean"], "o-", label="mean")
    axes.set(xlabel="degree p", ylabel="|w / k - 1|", xticks=errors.index, title="PINN")
    if errors["mean"].gt(0).any():
        axes.set_yscale("log")
    axes.legend()
    return figure, errors.reset_index()


FIGURE = Artifact(
    title="Figure 3",
    caption="A PINN fits the parameter to a single solution of each degree. The line is the mean "
    "over seeds, and the band their range.",
    reads=lambda outputs: outputs.parameters("pinn"),
    draw=draw,
    rows=POLYNOMIALS,
)
