"""A finished run: its weights, loss curve and training error, in memory and on disk."""

import time
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from spanbench.bench.models.base import Fit, Model, RunSpec, Weights, model_class
from spanbench.bench.training.scaling import trained
from spanbench.data.datasets import Dataset
from spanbench.data.storage import read_arrays, write_arrays
from spanbench.errors import InputError
from spanbench.measures.divergence import training_error


@dataclass(frozen=True)
class Run:
    spec: RunSpec
    space: str
    status: str  # "ok" or "diverged"
    train_mse: float
    weights: Weights
    curve: np.ndarray
    data: dict[str, Any] = field(default_factory=dict)  # the `meta` of its train set
    # Only for the leaderboard, since times differ from run to run: seconds, parameters and rate.
    cost: dict[str, float] = field(default_factory=dict)
    form: str = ""  # see `Fit`; empty for other models, and in runs stored before version 0.4

    @property
    def key(self) -> str:
        return self.spec.key(self.space)

    @property
    def holds_predictions(self) -> bool:
        """A run of a user's `fit` has those in place of weights."""
        return self.spec.module == "own_fit"

    @property
    def loss(self) -> float:
        """What the best seed is chosen by: the error that the model was trained on."""
        is_own = self.status == "ok" and not model_class(self.spec.module).sees_solutions
        return float(self.curve[-1, 1]) if is_own else self.train_mse

    @property
    def steps(self) -> int | None:
        """A user's `fit` has no steps that we know of, unless its entry states them."""
        steps = self.spec.settings.steps
        return None if self.holds_predictions and steps == 1 else steps


def finish(model: Model, fit: Fit, data: Dataset) -> Run:
    inputs, targets = model.pairs(data)
    status, mse = "diverged", np.nan
    if np.isfinite(fit.curve[-1, 1]):  # after a divergence, saturated units can still look finite
        predict = trained(model, fit.weights, model.spec.key(data.space))
        status, mse = training_error(predict(inputs), targets, data.mask)
    return Run(
        model.spec, data.space, status, mse, fit.weights, fit.curve, data.meta, form=fit.form
    )


def with_cost(run: Run, began: float, **more: float) -> Run:
    """`began` is from `time.monotonic`. A complex weight counts as two parameters."""
    sizes = [
        weight.size * (1 + np.iscomplexobj(weight))
        for name, weight in run.weights.items()
        if not name.startswith("state/")
    ]
    return replace(
        run, cost={"seconds": time.monotonic() - began, "parameters": sum(sizes), **more}
    )


def write_run(path: Path, run: Run) -> None:
    """A user's module may have `state/` beside its weights."""
    arrays = {
        name if name.startswith("state/") else f"weights/{name}": value
        for name, value in run.weights.items()
    }
    meta = {"settings": run.spec.flat(), "space": run.space, "status": run.status, "data": run.data}
    meta |= {"cost": run.cost} if run.spec.is_ranked else {}
    meta |= {"form": run.form} if run.form else {}
    write_arrays(path, {**arrays, "curve": run.curve, "train_mse": run.train_mse}, meta)
    print(f"{run.space}: {run.status}, training MSE {run.train_mse:.3e}")


def read_run(path: Path) -> Run:
    arrays, meta = read_arrays(path)
    curve, mse = arrays.pop("curve"), float(arrays.pop("train_mse"))
    weights = {name.removeprefix("weights/"): value for name, value in arrays.items()}
    spec = RunSpec(**meta["settings"])
    about = meta.get("data", {}), meta.get("cost", {}), meta.get("form", "")
    return Run(spec, meta["space"], meta["status"], mse, weights, curve, *about)


def read_runs(paths: list[Path]) -> list[Run]:
    """Runs that will share a table or a figure, and so must share their schedule."""
    runs = [read_run(path) for path in paths]
    agreed({path: run.spec.schedule() for path, run in zip(paths, runs, strict=True)})
    return runs


def agreed(records: dict[Path, dict[str, Any]]) -> dict[str, Any]:
    """The entries that every file has. Two that disagree on one are refused."""
    first: dict[str, tuple[Path, Any]] = {}
    for path, record in records.items():
        for key, value in record.items():
            other, theirs = first.setdefault(key, (path, value))
            if theirs != value:
                raise InputError(
                    f"{other} has {key} = {theirs}, and {path} has {value}. To make them alike, "
                    "run again without --rerun-triggers"
                )
    return {
        key: value for key, (_, value) in first.items() if all(key in r for r in records.values())
    }
