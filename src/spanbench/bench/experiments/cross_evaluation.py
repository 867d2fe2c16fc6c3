"""Measure stored runs: their errors on every test set, and their Green's functions."""

import numpy as np
import pandas as pd

from spanbench.bench.experiments.probes import NAMES, Probes, probe
from spanbench.bench.models.base import Weights, create
from spanbench.bench.training.runs import Run
from spanbench.bench.training.scaling import trained
from spanbench.calling.predictors import Answer, Predictor
from spanbench.data.datasets import Dataset
from spanbench.measures.errors import score_table
from spanbench.measures.table import COLUMNS


class StoredAnswers(Predictor):
    """Stands in for a user's `fit`, whose run holds its answer to each test set."""

    def __init__(self, weights: Weights) -> None:
        self.weights = weights

    def answer(self, test: Dataset) -> Answer:
        is_interpolated = f"interpolated/{test.label}" in self.weights
        return Answer(self.weights[f"prediction/{test.label}"], is_interpolated)


def predictor_of(run: Run, like: Dataset) -> Predictor:
    """`like` is any set on the run's training grid."""
    if run.holds_predictions:
        return StoredAnswers(run.weights)
    model = create(run.spec, like)
    predict = trained(model, run.weights, run.key)
    return Predictor.of(predict, model.as_scored(like), model.any_grid)


def evaluate(runs: list[Run], tests: list[Dataset], like: Dataset | None = None) -> pd.DataFrame:
    """The table's columns, and `interpolated`. `runs` share a model and a seed.

    `like` is any set on the training grid; by default each run's own among `tests`.
    """
    own, tables = {test.space: test for test in tests}, []
    scored = list(map(create(runs[0].spec, tests[0]).as_scored, tests))
    for run in runs:
        predictor = predictor_of(run, like or own[run.space]) if run.status == "ok" else None
        about = {"model": run.spec.name, "train": run.space, "seed": run.spec.seed}
        about |= {"steps": run.steps, "status": run.status, "train_mse": run.train_mse}
        tables.append(score_table(predictor, scored).assign(**about))
    return pd.concat(tables, ignore_index=True)[[*COLUMNS, "interpolated"]]


def probe_best(runs: list[Run], tests: list[Dataset], hats: Dataset) -> Probes:
    """The Green's matrices of the best run on each space.

    `hats` is any `fem` set. Its basis solutions are the columns of the true matrix A (Eq. 9).
    """
    assert hats.basis is not None
    model, rows = create(runs[0].spec, tests[0]), {}
    for data in tests:
        sound = [run for run in runs if run.space == data.space and run.status == "ok"]
        best = min(sound, key=lambda run: run.loss, default=None)
        if best is None:
            found = probe(Predictor.of(lambda f: np.full_like(f, np.nan), data), data)
        elif best.holds_predictions:
            found = {name: best.weights[f"green/{name}"] for name in NAMES}
        else:
            found = probe(predictor_of(best, data), data)
        rows[data.space] = {**found, "train_mse": np.array(best.train_mse if best else np.nan)}
        if not model.sees_solutions:
            rows[data.space]["loss"] = np.array(best.loss if best else np.nan)
    seeds = sorted({run.spec.seed for run in runs})
    meta = {"model": runs[0].spec.name, "steps": runs[0].steps, "seeds": seeds}
    return Probes(hats.basis.u.T, rows, meta)
