"""Fig. 3: the PINN inverse problem."""

import pandas as pd
from matplotlib.figure import Figure

from spanbench.analysis.results import Results
from spanbench.figures.style import new_figure


def draw(results: Results) -> tuple[Figure, pd.DataFrame]:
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
