"""What the report holds: which figures there are, and which results the claims read."""

import pkgutil
from collections.abc import Iterable
from importlib import import_module
from typing import TYPE_CHECKING

from spanbench.bench.paper import figures
from spanbench.bench.paper.experiments import MODELS, POLYNOMIALS
from spanbench.bench.reports.outputs import Outputs

if TYPE_CHECKING:  # Matplotlib is slow to import
    from spanbench.bench.reports.artifacts import Artifact

PROBED = ("linear", "mlp", "deeponet", "fno")  # whose Green's functions the claims speak of
_FILES = [module.name for module in pkgutil.iter_modules(figures.__path__)]
FIGURES = sorted(_FILES, key=lambda name: not name.startswith("fig"))  # the numbered ones first


def figure_module(name: str) -> str:
    """`experiment-lab` and `scorecard-mine` are in `reports`; all others are the paper's."""
    stem, dash, _ = name.partition("-")
    return f"spanbench.bench.{'reports' if dash else 'paper'}.figures.{stem}"


def figure(name: str) -> "Artifact":
    return import_module(figure_module(name)).FIGURE


def figure_inputs(outputs: Outputs, name: str) -> list[str]:
    declared = figure(name)
    if declared.rows and not outputs.spaces(declared.rows):
        return []
    return list(dict.fromkeys(declared.reads(outputs, *name.split("-")[1:])))


def probed_rows(outputs: Outputs, selection: str, experiment: str) -> list[str]:
    """The train sets in `green/.../<selection>.npz`, so that a figure plans only what it shows."""
    shared = {"all": outputs.experiments[experiment].spaces, "fem": ["fem"], "poly": POLYNOMIALS}
    rows = shared[selection] if selection in shared else figure(selection).rows
    return outputs.spaces(rows, experiment)


def spans(outputs: Outputs) -> list[str]:
    flat = [
        t for name in ("poisson", "noise", "biharmonic", "float32") for t in outputs.tables(name)
    ]
    planar = outputs.tables("poisson2d")
    return outputs.beside(flat, "spans/1d.csv") + outputs.beside(planar, "spans/2d.csv")


def evidence(outputs: Outputs) -> list[str]:
    """What the claims read."""
    files = outputs.tables(among=MODELS) + spans(outputs)
    for experiment in ("noise", "biharmonic", "float32", "poisson2d"):
        files += outputs.tables(experiment)
    files += outputs.greens(PROBED, "all")
    files += outputs.parameters("fd", "fd4", "pinn") if outputs.spaces(POLYNOMIALS) else []
    files += outputs.beside(outputs.models(among=["fd", "fd4"]), "theory/stencils.csv")
    for name in ("fig12", "fig13", "descent"):
        files += figure_inputs(outputs, name)
    return sorted(set(files))


def convention_evidence(outputs: Outputs, readings: Iterable[str]) -> list[str]:
    """The results under each other reading, and the same models' under ours."""
    files = []
    for reading in readings:
        models = outputs.models(among=outputs.models(reading))
        for experiment in ("poisson", reading):
            files += outputs.heatmaps(experiment, models)
            files += outputs.greens([m for m in PROBED if m in models], "all", experiment)
            if outputs.spaces(POLYNOMIALS):
                files += outputs.parameters(*models, experiment=experiment)
    return sorted(set(files))


def schedules_of(files: Iterable[str]) -> list[str]:
    """The records of how the models behind the tables and parameters among `files` were trained."""
    found = []
    for file in files:
        results, scale, kind, *rest = file.removesuffix(".csv").split("/")
        if kind in ("tables", "parameters"):
            experiment, model = ["poisson", *rest][-2:]
            found.append(f"{results}/{scale}/schedules/{experiment}/{model}.json")
    return sorted(set(found))


def packed(outputs: Outputs, figures: Iterable[str], readings: Iterable[str]) -> list[str]:
    """All that the published figures, scores and claims are made from."""
    files = evidence(outputs) + convention_evidence(outputs, readings)
    files += [file for name in figures for file in figure_inputs(outputs, name)]
    files += [file for model in outputs.operators() for file in outputs.of_model(model)]
    return sorted(set(files))
