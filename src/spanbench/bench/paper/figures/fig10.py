"""Fig. 10: Green's functions read off the networks, by the paper's probe and by ours."""

import pandas as pd

from spanbench.bench.reports.artifacts import Artifact, Drawn
from spanbench.bench.reports.results import Results
from spanbench.measures.green import distance
from spanbench.pages.matrices import as_rows, show_matrix, show_response
from spanbench.pages.style import new_figure
from spanbench.words import percent


def draw(results: Results) -> Drawn:
    models = {model: results.green(model) for model in results.models(kind="green")}
    probed = {space for probes in models.values() for space in probes.rows}
    spaces = [name for name in ("poly3", "fem", "cos7") if name in probed]
    figure, numbers = new_figure(max(3.9 * len(spaces), 4.5), 3.05 * len(models) + 0.3), []
    parts = figure.subfigures(len(models), len(spaces), squeeze=False)
    for row, (model, probes) in zip(parts, models.items(), strict=True):
        for part, space in zip(row, spaces, strict=True):
            if not (found := probes.rows.get(space)):
                continue
            matrices = {"impulses": found["impulse"], "around data": found["around"]}
            errors = {name: distance(matrix, probes.exact) for name, matrix in matrices.items()}
            axes = part.subplot_mosaic([["top", "top"], list(matrices)], height_ratios=[1, 1.6])
            show_response(axes["top"], probes.exact, matrices)
            axes["top"].set_ylabel("u")
            axes["top"].set_title(f"{results.title(model)} trained on {space}", fontweight="bold")
            for name, matrix in matrices.items():
                show_matrix(
                    axes[name], matrix, f"{name}: error {percent(errors[name])}", probes.exact
                )
            table = as_rows(matrices).assign(model=model, space=space)
            numbers.append(table.assign(error=table.matrix.map(errors)))
    figure.axes[0].legend(ncols=3, fontsize=6)
    figure.draw_without_rendering()  # nested panels need a second layout, or a label is cut off
    return figure, pd.concat(numbers)


FIGURE = Artifact(
    title="Figure 10",
    caption="Green's functions read off the networks, each with its error against A. The paper's "
    "probe, Eq. 14, feeds in unit impulses, which are unlike any training sample; it is shown less "
    "the response to f = 0, and the claims are judged on it. The other probe takes central "
    "differences around real forcings. The curves are the second column of each matrix.",
    reads=lambda outputs: outputs.greens(["mlp", "deeponet", "fno"], "fig10"),
    draw=draw,
    rows=("fem", "poly3", "cos7"),
)
