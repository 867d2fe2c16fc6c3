"""Fig. 6: cross-evaluation of the physics-informed DeepONet."""

from spanbench.bench.reports.artifacts import Artifact
from spanbench.bench.reports.heatmaps import HOW_TO_READ, draw_heatmaps

FIGURE = Artifact(
    title="Figure 6",
    caption=f"A DeepONet trained on the equation and never on solutions. {HOW_TO_READ}",
    reads=lambda outputs: outputs.heatmaps(among=["pi_deeponet"]),
    draw=draw_heatmaps,
)
