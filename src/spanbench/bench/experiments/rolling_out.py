"""Roll stored runs out from the starts of test sets, for the leaderboard of an equation in time."""

import numpy as np
import pandas as pd

from spanbench.bench.experiments.cross_evaluation import predictor_of
from spanbench.bench.training.runs import Run
from spanbench.calling.predictors import Predictor
from spanbench.data.datasets import Dataset
from spanbench.measures.errors import case_columns
from spanbench.measures.rollouts import Trajectories, roll_out

_DIVERGED = np.array([0, 1])  # no step is valid, and every trajectory counts as blown up


def counts_for(train: str, test: Dataset) -> bool:
    """Other amplitudes count only in the space that a run was trained on."""
    return test.space == train or test.label == test.space


def outcome(predictor: Predictor, test: Dataset, steps: int) -> np.ndarray:
    """The valid steps, and the share of trajectories that blow up."""
    trajectories = Trajectories(test)
    rollout = roll_out(predictor, trajectories, steps)
    return np.array([rollout.valid_steps(), len(rollout.blown_up) / len(trajectories)])


def rollout_table(runs: list[Run], tests: list[Dataset], steps: int) -> pd.DataFrame:
    """A row for each run and each test set that counts for it."""
    rows = []
    for run in runs:
        counted = [test for test in tests if counts_for(run.space, test)]
        for test, (valid, blown_up) in zip(counted, _outcomes(run, counted, steps), strict=True):
            cell = {"train": run.space, "seed": run.spec.seed, "test": test.space}
            cell["amplitude"] = case_columns(test.meta)["amplitude"]
            rows.append(cell | {"valid_steps": int(valid), "blown_up": blown_up})
    return pd.DataFrame(rows)


def _outcomes(run: Run, tests: list[Dataset], steps: int) -> list[np.ndarray]:
    if run.status != "ok":
        return [_DIVERGED for _ in tests]
    if run.holds_predictions:
        return [run.weights[f"rollout/{test.label}"] for test in tests]
    predictor = predictor_of(run, tests[0])
    return [outcome(predictor, test, steps) for test in tests]
