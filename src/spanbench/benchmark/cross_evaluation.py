"""Question stored runs: their errors on every test set, and their Green's functions."""

import numpy as np
import pandas as pd

from spanbench.benchmark.probes import NAMES, Probes, probe
from spanbench.core.datasets import Dataset
from spanbench.models.base import Model, create
from spanbench.scoring.table import COLUMNS, errors_of
from spanbench.scoring.transfer import answer
from spanbench.training.runs import Run
from spanbench.training.scaling import trained


def evaluate(runs: list[Run], tests: list[Dataset], like: Dataset | None = None) -> pd.DataFrame:
    """The table's columns, and `interpolated`. `runs` share a model and a seed.

    `like` is any set on the training grid; by default each run's own among `tests`.
    """
    own, rows = {test.space: test for test in tests}, []
    models: dict[int, Model] = {}  # by the set that it is sized for
    for run in runs:
        home = like or own[run.space]
        home = tests[0] if home.shares_grids(tests[0]) else home
        model = models[id(home)] = models.get(id(home)) or create(run.spec, home)
        pairs = [model.pairs(test) for test in tests]
        about = {"model": run.spec.name, "train": run.space, "seed": run.spec.seed}
        about |= {"steps": run.steps, "status": run.status, "train_mse": run.train_mse}
        can_predict = run.status == "ok" and not run.holds_predictions
        predict = trained(model, run.weights, run.key) if can_predict else None
        for test, (inputs, target) in zip(tests, pairs, strict=True):
            u, is_interpolated = None, False
            if predict and test.shares_grids(home):
                u = predict(inputs)
            elif predict:
                u, is_interpolated = answer(
                    predict, test, home, tries_other_grids=model.tries_other_grids
                )
            elif run.status == "ok":
                u = run.weights[f"prediction/{test.label}"]
                is_interpolated = f"interpolated/{test.label}" in run.weights
            cell = {"test": test.space, **errors_of(u, target), "interpolated": is_interpolated}
            rows.append(about | cell)
    return pd.DataFrame(rows, columns=[*COLUMNS, "interpolated"])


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
            found = probe(trained(model, best.weights, best.key), data)
        rows[data.space] = {**found, "train_mse": np.array(best.train_mse if best else np.nan)}
        if not model.sees_solutions:
            rows[data.space]["loss"] = np.array(best.loss if best else np.nan)
    seeds = sorted({run.spec.seed for run in runs})
    meta = {"model": runs[0].spec.name, "steps": runs[0].steps, "seeds": seeds}
    return Probes(hats.basis.u.T, rows, meta)
