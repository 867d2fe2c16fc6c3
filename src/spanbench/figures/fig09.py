"""Fig. 9: the linear model's W as the training space grows."""

import pandas as pd
from matplotlib.figure import Figure

from spanbench.analysis.green import distance, interior_inverse
from spanbench.analysis.results import Results
from spanbench.figures.matrices import entries, show_matrix, show_response
from spanbench.figures.style import new_figure


def draw(results: Results) -> tuple[Figure, pd.DataFrame]:
    probes = results.green("linear")
    spaces = sorted(probes.rows, key=lambda space: space == "fem")
    figure, shown = new_figure(max(1.85 * len(spaces), 3), 4.9), {}
    columns = figure.subplots(3, len(spaces), squeeze=False).T
    for (top, middle, bottom), space in zip(columns, spaces, strict=True):
        matrix = shown[space] = probes.rows[space]["impulse"]
        inverse = shown[f"inverse of {space}"] = interior_inverse(matrix)
        show_response(top, probes.exact, {"learned": matrix})
        top.set_title(space, pad=10)
        show_matrix(middle, matrix, f"W, error {distance(matrix, probes.exact):.2g}")
        show_matrix(bottom, inverse, "inverse")
    columns[0, 0].set_ylabel("response to an impulse at h")
    columns[-1, 0].legend()
    return figure, entries({"A": probes.exact, **shown})
