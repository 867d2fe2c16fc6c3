"""The linear model in double and in single precision."""

from spanbench.bench.reports.artifacts import Artifact
from spanbench.bench.reports.heatmaps import HOW_TO_READ, draw_heatmaps

FIGURE = Artifact(
    title="Double and single precision",
    caption=f"The linear model, on the same data in float64 and in float32. {HOW_TO_READ}",
    reads=lambda outputs: (
        outputs.heatmaps(among=outputs.models("float32")) + outputs.heatmaps("float32")
    ),
    draw=draw_heatmaps,
)
