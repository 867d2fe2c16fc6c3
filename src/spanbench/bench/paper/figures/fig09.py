"""Fig. 9: the linear model's W as the training space grows."""

from spanbench.bench.reports.artifacts import Artifact, Drawn
from spanbench.bench.reports.results import Results
from spanbench.measures.green import distance, interior_inverse
from spanbench.pages.matrices import as_rows, show_matrix, show_response
from spanbench.pages.style import new_figure


def draw(results: Results) -> Drawn:
    probes = results.green("linear")
    spaces = sorted(probes.rows, key=lambda space: space == "fem")
    figure, shown = new_figure(max(1.85 * len(spaces), 3), 4.9), {}
    columns = figure.subplots(3, len(spaces), squeeze=False).T
    for (top, middle, bottom), space in zip(columns, spaces, strict=True):
        matrix = shown[space] = probes.rows[space]["impulse"]
        inverse = shown[f"inverse of {space}"] = interior_inverse(matrix)
        show_response(top, probes.exact, {"learned": matrix})
        top.set_title(space, pad=10)
        show_matrix(middle, matrix, f"W, error {distance(matrix, probes.exact):.2g}", probes.exact)
        show_matrix(bottom, inverse, "inverse")
    columns[0, 0].set_ylabel("u for an impulse")
    columns[-1, 0].legend()
    return figure, as_rows({"A": probes.exact, **shown})


FIGURE = Artifact(
    title="Figure 9",
    caption="The linear model as its training space grows: the response to an impulse at the "
    "first interior node, the whole matrix, and the inverse of its interior block. The matrices "
    "share the colour scale of the exact one, and each inverse has its own.",
    reads=lambda outputs: outputs.greens(["linear"], "fig09"),
    draw=draw,
    rows=("fem", "poly1", "poly2", "poly3", "poly5", "poly8"),
)
