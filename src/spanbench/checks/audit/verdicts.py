"""The guard's answer for each query of an audit."""

from dataclasses import dataclass, replace

import numpy as np

from spanbench.data.datasets import Dataset
from spanbench.guards.calibration import FALSE_ALARMS
from spanbench.guards.novelty import InputGuard
from spanbench.guards.quantities import values_of

__all__ = ["FALSE_ALARMS", "Verdicts", "judge_queries"]


@dataclass(frozen=True, eq=False)
class Verdicts:
    novelty: np.ndarray
    threshold: float
    false_alarms: float  # more than FALSE_ALARMS if the samples are too few for that
    reasons: list[str]  # for each query, why it is refused; empty if it is not
    calibrated_on: str  # such as "16 trajectories"
    odd_rows: list[int]  # of the pairs, which did not set the threshold
    notes: list[str]  # sentences on what was inferred, and on why the rate may not hold

    @property
    def accepted(self) -> np.ndarray:
        return self.novelty <= self.threshold


def judge_queries(pairs: Dataset, queries: Dataset | np.ndarray) -> Verdicts:
    """`queries` may be flat rows. A parameter counts only if they have it too."""
    queries = queries if isinstance(queries, Dataset) else pairs.with_inputs(queries)
    shared = {name: each for name, each in pairs.parameters.items() if name in queries.parameters}
    guard = InputGuard.fit(replace(pairs, parameters=shared))
    values, calibration = values_of(queries, guard.parameters), guard.calibration
    novelty, threshold = guard.novelty(values), guard.usual_threshold
    unjudged = [name for name in pairs.parameters if name not in shared]
    return Verdicts(
        novelty,
        threshold,
        calibration.usual_rate,
        guard.reasons(values, novelty, novelty > threshold),
        f"{calibration.count:,} {calibration.counted}",
        guard.odd_rows.tolist(),
        guard.notes + [f"The queries give no {name}, so it is not judged." for name in unjudged],
    )
