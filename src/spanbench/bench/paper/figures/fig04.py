"""Fig. 4: cross-evaluation of the four plain models."""

from spanbench.bench.reports.artifacts import Artifact
from spanbench.bench.reports.heatmaps import HOW_TO_READ, draw_heatmaps

FIGURE = Artifact(
    title="Figure 4",
    caption=f"The plain models. {HOW_TO_READ} The finite-difference model is scored on f.",
    reads=lambda outputs: outputs.heatmaps(among=["fd", "linear", "deep_linear", "mlp"]),
    draw=draw_heatmaps,
)
