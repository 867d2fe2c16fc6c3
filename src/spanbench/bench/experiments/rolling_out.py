"""Roll stored runs out from the starts of test sets, for the leaderboard of an equation in time."""

import numpy as np
import pandas as pd

from spanbench.bench.experiments.cross_evaluation import predictor_of
from spanbench.bench.training.runs import Run
from spanbench.calling.predictors import Answer, Predictor
from spanbench.data.datasets import Dataset
from spanbench.data.trajectories import Trajectories
from spanbench.measures.errors import TOLERANCE, Scored, case_columns
from spanbench.measures.rollouts import roll_out

_DIVERGED = np.array([0, 1])  # no step is valid, and every trajectory counts as blown up


def counts_for(train: str, test: Dataset) -> bool:
    """Other amplitudes count only in the space that a run was trained on."""
    return test.space == train or test.label == test.space


def outcome(predictor: Predictor, test: Dataset, steps: int) -> np.ndarray:
    """The valid steps, and the share of trajectories that blow up.

    Steps are valid until the pooled or the median error passes the tolerance, or the truth ends.
    """
    valid, blown_up = 0, 0.0
    for step in roll_out(lambda inputs: predictor.answer(inputs).u, Trajectories(test), steps):
        blown_up = float(np.mean(~step.is_alive))
        if valid == step.number - 1 and step.is_known.any():
            scored = Scored(step.truth.subset(step.counts), Answer(step.u[step.counts]))
            valid += max(scored.error, float(np.median(scored.errors))) <= TOLERANCE
    return np.array([valid, blown_up])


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
