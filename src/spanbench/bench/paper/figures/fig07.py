"""Fig. 7: training on noisy data, testing on clean."""

from spanbench.bench.reports.artifacts import Artifact
from spanbench.bench.reports.heatmaps import HOW_TO_READ, draw_heatmaps

FIGURE = Artifact(
    title="Figure 7",
    caption=f"Noise on the training f and u; the test sets are clean. {HOW_TO_READ}",
    reads=lambda outputs: outputs.heatmaps("noise"),
    draw=draw_heatmaps,
)
