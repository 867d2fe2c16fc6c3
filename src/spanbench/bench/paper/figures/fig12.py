"""Fig. 12: the linear model's W on finer and finer grids."""

from spanbench.bench.reports.artifacts import Artifact, Drawn
from spanbench.bench.reports.results import Results
from spanbench.pages.matrices import as_rows, show_matrix
from spanbench.pages.style import new_panels


def draw(results: Results) -> Drawn:
    matrices = results.arrays("sweeps/weights")
    rows = len({key.split("/")[0] for key in matrices})
    figure, panels = new_panels(len(matrices), len(matrices) // rows, (2.0, 1.7), (0, 0.3))
    for axes, (key, matrix) in zip(panels, matrices.items(), strict=True):
        show_matrix(axes, matrix, f"{key.replace('/', ', ')} intervals")
    return figure, as_rows(matrices)


FIGURE = Artifact(
    title="Figure 12",
    caption="The linear model's W on finer and finer grids. Note the colour scales.",
    reads=lambda outputs: outputs.beside(outputs.models(among=["linear"]), "sweeps/weights.npz"),
    draw=draw,
)
