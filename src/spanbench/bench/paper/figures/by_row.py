"""The numbers of the claims that compare one train set with all the others."""

import pandas as pd

from spanbench.bench.paper.contents import PROBED
from spanbench.bench.paper.experiments import MODELS
from spanbench.bench.paper.row_errors import SHOWS, impulse_errors, inverse_errors, worst_errors
from spanbench.bench.reports.artifacts import Artifact, Drawn
from spanbench.bench.reports.outputs import Outputs
from spanbench.bench.reports.results import Results
from spanbench.measures.blocks import LEARNED
from spanbench.pages.style import new_panels
from spanbench.problems.spaces import PAPER_SPACES

_LIMITS = {"worst relative MSE": LEARNED, "error of Eq. 14": SHOWS, "error of the inverse": 0.5}


def reads(outputs: Outputs) -> list[str]:
    operators = outputs.models(among=MODELS, learns=["operator"])
    return outputs.tables(among=operators) + outputs.greens(PROBED, "all")


def draw(results: Results) -> Drawn:
    worst, impulse, inverse = _LIMITS
    tables = {model: results.table(model) for model in results.models()}
    probes = {model: results.green(model) for model in results.models(kind="green")}
    curves = {(worst, m): worst_errors(t[t.test.isin(PAPER_SPACES)]) for m, t in tables.items()}
    curves |= {(impulse, model): impulse_errors(found) for model, found in probes.items()}
    if "linear" in probes:
        curves[inverse, "linear"] = inverse_errors(probes["linear"])
    numbers = pd.concat(curves, names=["measure", "model", "train"]).reset_index(name="error")

    measures = dict.fromkeys(measure for measure, _ in curves)
    figure, panels = new_panels(len(measures), 1, (7.5, 2.3), (0, 0.4))
    for axes, measure in zip(panels, measures, strict=True):
        rows = numbers[(numbers.measure == measure) & numbers.train.isin(PAPER_SPACES)]
        for model, row in rows.groupby("model", sort=False):
            look = {"color": f"C{list(tables).index(model)}", "label": results.title(model)}
            axes.semilogy(row.train, row.error.clip(1e-6, 1e6), "o", **look)
        axes.axhline(_LIMITS[measure], color="grey", linewidth=0.6, linestyle="--")
        axes.set(ylabel=measure)
        axes.tick_params(axis="x", rotation=90)
        if len(rows):  # there are none if every run diverged
            axes.legend(loc="center left", bbox_to_anchor=(1, 0.5))
    panels[-1].set_xlabel("train set")
    return figure, numbers


FIGURE = Artifact(
    title="Every train set",
    caption="For the best seed on each train set: its worst error on any test set, how far its "
    "impulse responses are from the Green's matrix A, and how far the linear model's inverse is "
    "from A's. Dashed lines are the limits of the claims. Errors beyond 1e-6 and 1e6 sit there.",
    reads=reads,
    draw=draw,
    rows=PAPER_SPACES,
)
