"""Fig. 8: 2D Poisson and the biharmonic equation."""

from spanbench.bench.reports.artifacts import Artifact
from spanbench.bench.reports.heatmaps import draw_heatmaps

FIGURE = Artifact(
    title="Figure 8",
    caption="Two other equations. In 2D, sinPxQ has P frequencies along x and Q along y, and "
    "contains another space only if it does so along both axes.",
    reads=lambda outputs: outputs.heatmaps("poisson2d") + outputs.heatmaps("biharmonic"),
    draw=draw_heatmaps,
)
