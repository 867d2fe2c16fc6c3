"""Fig. 8: 2D Poisson and the biharmonic equation."""

import pandas as pd
from matplotlib.figure import Figure

from spanbench.analysis.results import Results
from spanbench.figures.heatmaps import draw_heatmaps


def draw(results: Results) -> tuple[Figure, pd.DataFrame]:
    return draw_heatmaps(
        results, [(name, m) for name in ("poisson2d", "biharmonic") for m in results.models(name)]
    )
