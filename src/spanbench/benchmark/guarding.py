"""How well the guard of `coverage` refuses the answers that a trained model gets wrong."""

import numpy as np
import pandas as pd

from spanbench.core.datasets import Dataset
from spanbench.core.predictors import Predict
from spanbench.span.guard import Guard

FALSE_ALARMS = 0.01
BAD, GOOD = 100, 10  # a sample's squared error, over the model's mean on its own test set


def guard_counts(predict: Predict, train: Dataset, tests: list[Dataset]) -> pd.DataFrame:
    """By test set: its samples, its bad and its good answers, and how many of each are refused."""
    guard = Guard.fit(train.f)
    threshold = guard.threshold(FALSE_ALARMS)
    errors = {test.label: np.mean((predict(test.f) - test.u) ** 2, axis=1) for test in tests}
    own, rows = errors[train.space].mean(), []
    for test in tests:
        error, refused = errors[test.label], guard.novelty(test.f) > threshold
        kinds = {
            "samples": np.ones_like(refused),
            "bad": ~(error < BAD * own),
            "good": error <= GOOD * own,
        }
        row = {
            "train": train.space,
            "test": test.space,
            "amplitude": test.meta.get("amplitude", 1.0),
        }
        for name, chosen in kinds.items():
            row |= {name: chosen.sum(), f"{name}_refused": (chosen & refused).sum()}
        rows.append(row)
    return pd.DataFrame(rows)
