"""Checks that need a heavy library. They run before the first job, in a process of their own."""

import importlib.util
import json
import subprocess
import sys
from typing import Any

from spanbench.errors import InputError
from spanbench.workflow.config import naming
from spanbench.workflow.study import Study


def preflight(study: Study, *, local: bool) -> None:
    """A login node need not have the GPU that its jobs ask for, so only `local` runs check."""
    config = study.config
    used = {model for name in study.used for model in study.experiments[name].models}
    equations = [name for name in study.used if name in config.equations]
    if importlib.util.find_spec("dolfinx") is None:
        if equations:
            raise InputError("config: equations: they need fenics-dolfinx, from conda-forge")
        if config.fem_solver == "dolfinx":
            raise InputError("config: fem_solver: FEniCSx is not installed; allowed here: exact")
    checks = {
        "gpu": local and config.device == "cuda",
        "models": [own_model(study, model) for model in sorted(used) if study.is_own(model)],
        "equations": {name: study.equation(name) for name in equations},
    }
    if any(checks.values()):
        arguments = [sys.executable, "-P", "-m", __name__, json.dumps(checks)]
        done = subprocess.run(arguments, stderr=subprocess.PIPE, text=True, check=False)
        if done.returncode:
            raise InputError(done.stderr.strip().rpartition("\n")[2])


def own_model(study: Study, model: str) -> dict[str, Any]:
    """A user's model, on the shapes of the first experiment that it joins."""
    experiment = next(name for name in study.used if model in study.experiments[name].models)
    settings = study.model_settings(experiment, model, 0)
    if experiment in study.config.datasets:
        space = study.experiments[experiment].spaces[0]
        keys = study.measured_keys(experiment)
        return {"settings": settings, "file": study.measured_file(experiment, space), "keys": keys}
    equation, space = ("poisson2d", "sin2x2") if experiment == "poisson2d" else ("poisson", "fem")
    recipe = {"equation": equation, "n_grid": study.config.n_grid}
    return {"settings": settings, "recipe": recipe, "space": space}


def _check(gpu: bool, models: list[dict[str, Any]], equations: dict[str, Any]) -> None:
    if gpu:
        import torch

        if not torch.cuda.is_available():
            raise InputError(
                "config: device: cuda, but torch finds no GPU (a CUDA build comes with "
                "`./run --env cuda`); allowed here: cpu"
            )
    for model in models:
        from spanbench.analysis.trial import try_model

        with naming("models", model["settings"]["name"]):
            try_model(**model)
    for name, problem in equations.items():
        from spanbench.problems.operator import solve_equation

        with naming("equations", name):
            _, error = solve_equation(**problem)
        print(f"equations.{name}: solved with a relative error of {error:.0e}")


if __name__ == "__main__":
    try:
        _check(**json.loads(sys.argv[1]))
    except InputError as error:
        sys.exit(str(error))
