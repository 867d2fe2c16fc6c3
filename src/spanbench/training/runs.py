"""A finished run: its weights, loss curve and training error, in memory and on disk."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from spanbench.models.base import Fit, Model, Weights
from spanbench.problems.datasets import Dataset
from spanbench.storage import read_arrays, write_arrays

# A training error this many times that of predicting zero, or not finite, is a divergence.
DIVERGED = 1e6


@dataclass(frozen=True)
class Run:
    settings: dict[str, Any]
    space: str
    status: str  # "ok" or "diverged"
    train_mse: float
    weights: Weights
    curve: np.ndarray


def training_error(prediction: np.ndarray, target: np.ndarray) -> tuple[str, float]:
    """A run's status, and its MSE on its whole training set (NaN if it diverged)."""
    with np.errstate(all="ignore"):
        mse = float(np.mean((prediction - target) ** 2))
    return ("ok", mse) if mse <= DIVERGED * np.mean(target**2) else ("diverged", np.nan)


def finish(model: Model, fit: Fit, data: Dataset) -> Run:
    inputs, targets = model.pairs(data)
    status, mse = training_error(model.predictor(fit.weights)(inputs), targets)
    if not np.isfinite(fit.curve[-1, 1]):  # saturated units can still give finite outputs
        status, mse = "diverged", np.nan
    return Run(model.settings, data.meta["space"], status, mse, fit.weights, fit.curve)


def run_key(settings: dict[str, Any], space: str) -> str:
    """Names a run's random streams. Other readings of a convention share `stream` on purpose."""
    return f"{settings['stream']}/{settings['name']}/{space}/{settings['seed']}"


def write_run(path: Path, run: Run) -> None:
    arrays = {f"weights/{name}": value for name, value in run.weights.items()}
    meta = {"settings": run.settings, "space": run.space, "status": run.status}
    write_arrays(path, {**arrays, "curve": run.curve, "train_mse": run.train_mse}, meta)
    print(f"{run.space}: {run.status}, training MSE {run.train_mse:.3e}")


def read_run(path: Path) -> Run:
    arrays, meta = read_arrays(path)
    curve, mse = arrays.pop("curve"), float(arrays.pop("train_mse"))
    weights = {name.removeprefix("weights/"): value for name, value in arrays.items()}
    return Run(meta["settings"], meta["space"], meta["status"], mse, weights, curve)
