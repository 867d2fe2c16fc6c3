"""Fig. 7: training on noisy data, testing on clean."""

import pandas as pd
from matplotlib.figure import Figure

from spanbench.analysis.results import Results
from spanbench.figures.heatmaps import draw_heatmaps


def draw(results: Results) -> tuple[Figure, pd.DataFrame]:
    return draw_heatmaps(results, [("noise", model) for model in results.models("noise")])
