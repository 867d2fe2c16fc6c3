"""Question stored runs: their errors on every test set, and their Green's functions."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from spanbench.analysis.cross import cross_table
from spanbench.analysis.probes import NAMES, Probes, probe
from spanbench.models.base import create
from spanbench.problems.datasets import Dataset
from spanbench.training.runs import Run


def evaluate(runs: list[Run], tests: list[Dataset]) -> pd.DataFrame:
    """`runs` share a model and a seed. Those of a user's `fit` hold predictions for weights."""
    settings = runs[0].settings
    model = None if "fit" in settings else create(settings, tests[0])
    pairs = {data.meta["space"]: model.pairs(data) if model else (data.f, data.u) for data in tests}

    def predictions(index: int) -> Callable[[str], np.ndarray]:
        weights = runs[index].weights
        if model is None:
            return lambda test: weights[f"prediction/{test}"]
        predict = model.predictor(weights)
        return lambda test: predict(pairs[test][0])

    shared = {"model": settings["name"], "seed": settings["seed"], "steps": _steps(runs[0])}
    rows = [shared | {"train": r.space, "status": r.status, "train_mse": r.train_mse} for r in runs]
    return cross_table(rows, {name: target for name, (_, target) in pairs.items()}, predictions)


def probe_best(runs: list[Run], tests: list[Dataset], hats: Dataset) -> Probes:
    """`hats` is any `fem` set: its basis solutions are the columns of A (Eq. 9)."""
    assert hats.basis is not None
    exact, rows = hats.basis.u.T, {}
    for data in tests:
        space = data.meta["space"]
        sound = [run for run in runs if run.space == space and run.status == "ok"]
        best = min(sound, key=lambda run: run.train_mse, default=None)
        if best is None:
            found = probe(lambda f: np.full_like(f, np.nan), data)
        elif "fit" in best.settings:
            found = {name: best.weights[f"green/{name}"] for name in NAMES}
        else:
            found = probe(create(best.settings, data).predictor(best.weights), data)
        rows[space] = {**found, "train_mse": np.array(best.train_mse if best else np.nan)}
    seeds = sorted({run.settings["seed"] for run in runs})
    meta = {"model": runs[0].settings["name"], "steps": _steps(runs[0]), "seeds": seeds}
    return Probes(exact, rows, meta)


def parameter_table(runs: list[Run], k: float) -> pd.DataFrame:
    """The w that `fd`, `fd4` or `pinn` found, and w / k - 1."""
    rows = []
    for run in runs:
        w = float(run.weights["w"]) if run.status == "ok" else np.nan
        head = {"model": run.settings["name"], "space": run.space, "seed": run.settings["seed"]}
        rows.append(head | {"steps": _steps(run), "status": run.status, "w": w, "error": w / k - 1})
    return pd.DataFrame(rows)


def _steps(run: Run) -> int | None:
    """A user's `fit` has no steps that we know of, unless its entry states them."""
    steps = run.settings["steps"]
    return None if "fit" in run.settings and steps == 1 else steps
