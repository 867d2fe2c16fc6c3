"""Theorem 3.2: gradient descent goes to its limit, and AdamW does not."""

from spanbench.bench.paper.theory.trained import linear_against_theory
from spanbench.bench.reports.artifacts import Artifact, Drawn
from spanbench.bench.reports.outputs import Outputs
from spanbench.bench.reports.results import Results
from spanbench.pages.style import COLOURS, new_figure
from spanbench.problems.spaces import PAPER_SPACES


def reads(outputs: Outputs) -> list[str]:
    probes = outputs.greens(["linear"], "all")
    return probes + outputs.beside(probes, "theory/matrices.npz", "theory/descent.csv")


def draw(results: Results) -> Drawn:
    descent, adamw = results.frame("theory/descent"), linear_against_theory(results).from_limit
    figure = new_figure(8.2, 3.2)
    left, right = figure.subplots(1, 2, width_ratios=[1, 1.4])
    shown = descent[descent.space.isin(["fem", "poly1", "poly2", "poly3", "poly8", "cos7", "sin4"])]
    for colour, (space, curves) in zip(COLOURS, shown.groupby("space", sort=False), strict=False):
        for style, start in (("-", "zero"), (":", "random")):
            curve = curves[curves.start == start]
            label = space if start == "zero" else None
            left.loglog(curve.step, curve.distance.clip(lower=1e-16), style, c=colour, label=label)
    left.set(xlabel="step", ylabel="distance to Eq. 11, over |A|")
    left.set_title("Gradient descent (dotted: random start)")
    if len(shown):
        left.legend(loc="center left", bbox_to_anchor=(1, 0.5))

    ends = descent[(descent.step == descent.step.max()) & (descent.start == "zero")]
    right.semilogy(ends.space, ends.distance.clip(lower=1e-16), "o", label="gradient descent")
    right.semilogy(
        adamw.index, adamw.clip(lower=1e-16), "s", fillstyle="none", markersize=6, label="AdamW"
    )
    right.set(title="At the end, from a zero start", ylabel="relative distance to Eq. 11")
    right.tick_params(axis="x", rotation=90)
    right.legend(loc="center right")
    return figure, descent.assign(adamw_distance=descent.space.map(adamw))


FIGURE = Artifact(
    title="Gradient descent and AdamW",
    caption="Theorem 3.2 is about plain gradient descent, which approaches the theorem's limit "
    "as fast as the conditioning of the basis allows. The experiments use AdamW, which "
    "scales each entry by itself and so can leave the span of the data.",
    reads=reads,
    draw=draw,
    rows=PAPER_SPACES,
)
