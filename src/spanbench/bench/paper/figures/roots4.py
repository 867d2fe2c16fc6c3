"""Fig. 4 under our reading of the paper, and with polynomials drawn by their roots."""

from spanbench.bench.paper.experiments import ROOTS, ROOTS_CAVEAT
from spanbench.bench.reports.artifacts import Artifact, Drawn
from spanbench.bench.reports.heatmaps import draw_heatmaps
from spanbench.bench.reports.outputs import Outputs
from spanbench.bench.reports.results import Results


def reads(outputs: Outputs) -> list[str]:
    models = outputs.models(ROOTS, outputs.models(among=["fd", "linear", "deep_linear", "mlp"]))
    return [
        file for m in models for name in ("poisson", ROOTS) for file in outputs.heatmaps(name, [m])
    ]


def draw(results: Results) -> Drawn:
    """A row for each model that was run under both readings."""
    for model in set(results.models()) ^ set(results.models(ROOTS)):
        for name in ("poisson", ROOTS):
            results.files.pop(f"tables/{name}/{model}", None)
    return draw_heatmaps(results, columns=2)


FIGURE = Artifact(
    title="Figure 4 under two readings",
    caption=f"The plain models. {ROOTS_CAVEAT}",
    reads=reads,
    draw=draw,
    is_extra=True,
)
