"""The guard's answer for each query of an audit."""

from dataclasses import dataclass

import numpy as np

from spanbench.core.datasets import Dataset
from spanbench.span.guard import Guard

FALSE_ALARMS = 0.01


@dataclass(frozen=True, eq=False)
class Verdicts:
    novelty: np.ndarray
    threshold: float
    false_alarms: float  # more than FALSE_ALARMS if the samples are too few for that

    @property
    def accepted(self) -> np.ndarray:
        return self.novelty <= self.threshold


def judge_queries(pairs: Dataset, queries: np.ndarray) -> Verdicts:
    """Each channel counts in units of its own spread."""
    f = pairs.f
    if pairs.channels[0] > 1:
        values = f.reshape(len(f), -1, pairs.channels[0])
        spreads = np.sqrt(values.var(axis=0).mean(axis=0))
        units = np.tile(np.where(spreads > 0, spreads, 1), values.shape[1])
        f, queries = f / units, queries / units
    guard = Guard.fit(f)
    rate = max(FALSE_ALARMS, guard.least_rate)
    return Verdicts(guard.novelty(queries), guard.threshold(rate), rate)
