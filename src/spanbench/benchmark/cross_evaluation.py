"""Question stored runs: their errors on every test set, and their Green's functions."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from spanbench.benchmark.probes import NAMES, Probes, probe
from spanbench.benchmark.table import COLUMNS, run_rows
from spanbench.core.datasets import Dataset
from spanbench.models.base import create
from spanbench.training.runs import Run


def evaluate(runs: list[Run], tests: list[Dataset]) -> pd.DataFrame:
    """`runs` share a model and a seed."""
    model = create(runs[0].spec, tests[0])
    pairs = {data.space: model.pairs(data) for data in tests}
    targets = {name: target for name, (_, target) in pairs.items()}

    def predictions(run: Run) -> Callable[[str], np.ndarray]:
        if run.holds_predictions:
            return lambda test: run.weights[f"prediction/{test}"]
        predict = model.predictor(run.weights, run.key)
        return lambda test: predict(pairs[test][0])

    rows = []
    for run in runs:
        about = {"model": run.spec.name, "train": run.space, "seed": run.spec.seed}
        about |= {"steps": run.steps, "status": run.status, "train_mse": run.train_mse}
        rows += run_rows(about, targets, predictions(run) if run.status == "ok" else None)
    return pd.DataFrame(rows, columns=COLUMNS)


def probe_best(runs: list[Run], tests: list[Dataset], hats: Dataset) -> Probes:
    """`hats` is any `fem` set: its basis solutions are the columns of A (Eq. 9)."""
    assert hats.basis is not None
    model, rows = create(runs[0].spec, tests[0]), {}
    for data in tests:
        sound = [run for run in runs if run.space == data.space and run.status == "ok"]
        best = min(sound, key=lambda run: run.loss, default=None)
        if best is None:
            found = probe(lambda f: np.full_like(f, np.nan), data)
        elif best.holds_predictions:
            found = {name: best.weights[f"green/{name}"] for name in NAMES}
        else:
            found = probe(model.predictor(best.weights, best.key), data)
        rows[data.space] = {**found, "train_mse": np.array(best.train_mse if best else np.nan)}
        if not model.sees_solutions:
            rows[data.space]["loss"] = np.array(best.loss if best else np.nan)
    seeds = sorted({run.spec.seed for run in runs})
    meta = {"model": runs[0].spec.name, "steps": runs[0].steps, "seeds": seeds}
    return Probes(hats.basis.u.T, rows, meta)
