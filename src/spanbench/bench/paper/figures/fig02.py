"""Fig. 2: theory against experiment on polynomial data."""

import pandas as pd

from spanbench.bench.paper.experiments import POLYNOMIALS, STENCILS
from spanbench.bench.paper.theory.trained import linear_against_theory
from spanbench.bench.paper.theory.trend import by_degree
from spanbench.bench.reports.artifacts import Artifact, Drawn
from spanbench.bench.reports.outputs import Outputs
from spanbench.bench.reports.results import Results
from spanbench.pages.style import new_figure

_LINEAR = {
    "predicted": ("Eq. 47 corrected, hat basis", "-"),
    "predicted_constant": ("the same, constant basis", "--"),
    "printed_eq47": ("Eq. 47 as printed", ":"),
    "trained": ("experiment", "ko"),
}
_ROUND_OFF = 1e-16


def reads(outputs: Outputs) -> list[str]:
    linear, stencils = outputs.greens(["linear"], "poly"), outputs.parameters("fd", "fd4")
    theory = outputs.beside(linear, "theory/matrices.npz")
    return linear + stencils + theory + outputs.beside(stencils, "theory/stencils.csv")


def draw(results: Results) -> Drawn:
    models = [model for model in STENCILS if f"parameters/{model}" in results.files]
    models = results.models(kind="green") + models
    figure, numbers = new_figure(2.9 * len(models), 3.4), []
    for axes, model in zip(figure.subplots(1, len(models), squeeze=False)[0], models, strict=True):
        curves = _linear(results) if model == "linear" else _stencil(results, model)
        for (label, style), values in curves.items():
            axes.semilogy(values.index, values.clip(lower=_ROUND_OFF), style, label=label)
            numbers.append(pd.DataFrame({"model": model, "curve": label, "error": values}))
        error = "|W - A| / |A|" if model == "linear" else "|w / k - 1|"
        axes.set(title=results.title(model), xlabel="degree p", ylabel=error, xticks=range(1, 9))
        axes.legend(loc="upper center", bbox_to_anchor=(0.5, -0.2))
    return figure, pd.concat(numbers).rename_axis("degree").reset_index()


def _linear(results: Results) -> dict[tuple[str, str], pd.Series]:
    table = linear_against_theory(results)
    return {look: by_degree(table[name]) for name, look in _LINEAR.items()}


def _stencil(results: Results, model: str) -> dict[tuple[str, str], pd.Series]:
    theory = results.frame("theory/stencils").query(f"order == {STENCILS[model]}")
    errors = theory.pivot(index="degree", columns="independent", values="error").abs()
    runs = by_degree(results.parameters(model).set_index("space").error)
    curves = {
        ("theory, random coefficients of f", "-"): errors["f"],
        ("theory, random coefficients of u", "--"): errors["u"],
        ("experiment", "ko"): runs.groupby("degree").mean(),
    }
    if len(printed := theory[theory.is_eq35]):
        curves["Eq. 35, at the degree where it holds", "rx"] = printed.set_index(
            "degree"
        ).error.abs()
    return curves


FIGURE = Artifact(
    title="Figure 2",
    caption="Theory against experiment on polynomial data. For the linear model, the distance "
    "from W to A. For the stencils, the error of the fitted parameter, with the theory "
    "under both readings of which coefficients are random. Errors at round-off sit on "
    "the bottom edge.",
    reads=reads,
    draw=draw,
    rows=POLYNOMIALS,
)
