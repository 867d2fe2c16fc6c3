"""Fig. 3: the PINN inverse problem."""

import pandas as pd

from spanbench.bench.paper.experiments import POLYNOMIALS
from spanbench.bench.paper.theory.trend import by_degree, degree_trend
from spanbench.bench.reports.artifacts import Artifact, Drawn
from spanbench.bench.reports.results import Results
from spanbench.pages.style import new_figure


def draw(results: Results, experiments: tuple[str, ...] = ("poisson",)) -> Drawn:
    figure, numbers = new_figure(3.7 * len(experiments) + 0.3, 3.3), []
    panels = figure.subplots(1, len(experiments), sharey=True, squeeze=False)[0]
    for axes, experiment in zip(panels, experiments, strict=True):
        runs = by_degree(
            results.parameters("pinn", experiment).set_index("space")[["seed", "error"]]
        )
        errors = runs.error
        spread = errors.groupby("degree").agg(["mean", "min", "max"])
        axes.plot(errors, ".", color="grey", label="one run")
        axes.plot(spread["mean"], "o-", label="mean over seeds")
        axes.set(xlabel="degree p of the forcing", xticks=spread.index)
        axes.set_title(f"{results.title('pinn', experiment)}\n{degree_trend(errors.dropna())}")
        if errors.gt(0).any():
            axes.set_yscale("log")
        numbers.append(runs.join(spread).reset_index().assign(experiment=experiment))
    panels[0].set_ylabel("relative error of the parameter, |w / k - 1|")
    panels[0].legend()
    return figure, pd.concat(numbers)


FIGURE = Artifact(
    title="Figure 3",
    caption="A PINN fits the parameter to a single solution of each degree.",
    reads=lambda outputs: outputs.parameters("pinn"),
    draw=draw,
    rows=POLYNOMIALS,
)
