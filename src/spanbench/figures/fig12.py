"""Fig. 12: the linear model's W on finer and finer grids."""

import pandas as pd
from matplotlib.figure import Figure

from spanbench.analysis.results import Results
from spanbench.figures.matrices import entries, show_matrix
from spanbench.figures.style import new_figure


def draw(results: Results) -> tuple[Figure, pd.DataFrame]:
    matrices = results.arrays("sweeps/weights")
    rows = len({key.split("/")[0] for key in matrices})
    columns = len(matrices) // rows
    figure = new_figure(2.0 * columns, 1.7 * rows + 0.3)
    for axes, (key, matrix) in zip(
        figure.subplots(rows, columns).flat, matrices.items(), strict=True
    ):
        show_matrix(axes, matrix, f"{key.replace('/', ', ')} intervals")
    return figure, entries(matrices)
