"""Fig. 13: finite differences on ever finer grids, into round-off."""

from spanbench.bench.reports.artifacts import Artifact, Drawn
from spanbench.bench.reports.results import Results
from spanbench.pages.style import ORDER_MAP, new_figure


def draw(results: Results) -> Drawn:
    sweep = results.frame("sweeps/stencils")
    figure = new_figure(7.2, 5.2)
    rows = figure.subplots(2, 2, sharex=True, sharey="col")
    for (left, right), (order, curves) in zip(rows, sweep.groupby("order"), strict=True):
        for degree, curve in curves.groupby("degree"):
            look = {"color": ORDER_MAP((degree - 1) / 8), "marker": ".", "label": f"poly{degree}"}
            left.loglog(curve.n_grid, curve.train_mse.clip(lower=1e-32), **look)
            right.loglog(curve.n_grid, curve.error.abs().clip(lower=1e-16), **look)
        left.set(title=f"{order + 1}-point stencil: what can be seen", ylabel="training MSE")
        right.set(title=f"{order + 1}-point stencil: what cannot", ylabel="|w / k - 1|")
    for axes in rows[-1]:
        axes.set_xlabel("intervals")
    figure.legend(*rows[0, 0].get_legend_handles_labels(), loc="outside right center")
    return figure, sweep


FIGURE = Artifact(
    title="Figure 13",
    caption="Finite differences on the same functions, measured ever more finely. A scientist "
    "sees the training error on the left, and cares about the parameter error on the "
    "right.",
    reads=lambda outputs: outputs.beside(
        outputs.models(among=["fd", "fd4"]), "sweeps/stencils.csv"
    ),
    draw=draw,
)
