"""Fig. 5: cross-evaluation of the DeepONet and the FNO."""

from spanbench.bench.reports.artifacts import Artifact
from spanbench.bench.reports.heatmaps import HOW_TO_READ, draw_heatmaps

FIGURE = Artifact(
    title="Figure 5",
    caption=f"The two operator networks. {HOW_TO_READ}",
    reads=lambda outputs: outputs.heatmaps(among=["deeponet", "fno"]),
    draw=draw_heatmaps,
)
