"""Fig. 4: cross-evaluation of the four plain models."""

import pandas as pd
from matplotlib.figure import Figure

from spanbench.analysis.results import Results
from spanbench.figures.heatmaps import draw_heatmaps


def draw(results: Results) -> tuple[Figure, pd.DataFrame]:
    return draw_heatmaps(results, [("poisson", m) for m in ("fd", "linear", "deep_linear", "mlp")])
