"""Fig. 1: the Green's matrix, what a linear model learns of it, and their inverses."""

from spanbench.bench.reports.artifacts import Artifact, Drawn
from spanbench.bench.reports.results import Results
from spanbench.measures.green import distance, interior_inverse
from spanbench.pages.matrices import as_rows, show_matrix
from spanbench.pages.style import new_figure


def draw(results: Results) -> Drawn:
    probes = results.green("linear")
    matrices = {"A": probes.exact}
    for space in (name for name in ("poly3", "fem") if name in probes.rows):
        matrices[f"W from {space}"] = probes.rows[space]["impulse"]
    inverses = {f"inverse of {name}": interior_inverse(m) for name, m in matrices.items()}

    figure = new_figure(4.6, 1.9 * len(matrices) + 0.3)
    rows = figure.subplots(len(matrices), 2, squeeze=False)
    for (left, right), name, inverse in zip(rows, matrices, inverses, strict=True):
        error = "" if name == "A" else f", error {distance(matrices[name], probes.exact):.1g}"
        show_matrix(left, matrices[name], name + error, probes.exact)
        show_matrix(right, inverses[inverse], inverse)
    return figure, as_rows(matrices | inverses)


FIGURE = Artifact(
    title="Figure 1",
    caption="The Green's matrix A, and the linear model's W after training on cubics and on "
    "piecewise-linear functions. On the right, the inverses of their interior blocks: "
    "only an operator that is right in every direction inverts to a local stencil. The left "
    "column shares one colour scale; the inverses differ too much in size for that.",
    reads=lambda outputs: outputs.greens(["linear"], "fig01"),
    draw=draw,
    rows=("fem", "poly3"),
)
