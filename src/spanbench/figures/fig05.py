"""Fig. 5: cross-evaluation of the DeepONet and the FNO."""

import pandas as pd
from matplotlib.figure import Figure

from spanbench.analysis.results import Results
from spanbench.figures.heatmaps import draw_heatmaps


def draw(results: Results) -> tuple[Figure, pd.DataFrame]:
    return draw_heatmaps(results, [("poisson", "deeponet"), ("poisson", "fno")])
