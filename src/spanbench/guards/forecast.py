"""How wrong one model is likely to be on an input, learned from about a hundred solutions.

The model's errors on its own training samples are never used, since they flatter it.
"""

from dataclasses import dataclass, field

import numpy as np

from spanbench.data.datasets import Dataset
from spanbench.errors import InputError
from spanbench.guards.novelty import InputGuard
from spanbench.guards.regression import Regression
from spanbench.measures.criteria import Criteria
from spanbench.measures.samples import Columns

FEWEST, MOST = 20, 400  # solutions that a forecast is fitted to
LEAST_ERROR, MOST_ERROR = 1e-4, 10.0  # errors beyond these are not told apart
REACH = 0.25  # of each feature's range among the solutions: past that, nothing is known
_LEAST_SPREAD = 0.05  # of a feature, so that one which never varied is not magnified


@dataclass(frozen=True, eq=False)
class Forecast:
    answers: InputGuard | Dataset | None  # for `Features`
    centre: np.ndarray  # of the features
    spread: np.ndarray
    regression: Regression  # from the features to the logarithm of the error
    notes: list[str]
    # The same for each column that is judged by itself: "error_NAME", or "absolute_NAME", which is
    # in units of its atol.
    others: dict[str, Regression] = field(default_factory=dict)
    least: float = LEAST_ERROR

    @classmethod
    def fit(
        cls,
        answers: InputGuard | Dataset | None,
        points: np.ndarray,
        measured: Columns,
        criteria: Criteria,
        notes: list[str],
    ) -> "Forecast":
        """`points` are the features of new, solved inputs, and `measured` the model's errors."""
        rows = np.flatnonzero(np.isfinite(points).all(axis=1))
        if len(rows) < FEWEST:
            raise InputError(
                f"a forecast takes {FEWEST} solved inputs that are not in the training set and "
                f"that the model has finite answers to, and there are {len(rows)}"
            )
        rows = np.random.default_rng(0).permutation(rows)
        rows = rows[spread_out(points[rows], MOST)]
        centre = points[rows].mean(axis=0)
        spread = np.maximum(points[rows].std(axis=0), _LEAST_SPREAD)
        least = min(LEAST_ERROR, criteria.strictest / 100)

        def fitted(errors: np.ndarray) -> Regression:
            return Regression.fit(
                (points[rows] - centre) / spread, np.log(errors[rows].clip(least, MOST_ERROR))
            )

        limits = {(criteria.tolerances[name], name in criteria.atols) for name in criteria.channels}
        are_alike = len(limits) == 1 and not limits.pop()[1]
        apart = criteria.quantities if are_alike else criteria.tolerances
        others = {f"error_{name}": fitted(measured[f"error_{name}"]) for name in apart}
        for name, atol in criteria.atols.items():
            others[f"absolute_{name}"] = fitted(measured[f"absolute_{name}"] / atol)
        return cls(answers, centre, spread, fitted(measured["error"]), notes, others, least)

    def predict(self, features: np.ndarray) -> dict[str, tuple[np.ndarray, np.ndarray]]:
        """Likely values and high estimates, of "error" and of the `others`.

        A high estimate is infinite where nothing is known.
        """
        points, known = (features - self.centre) / self.spread, self.regression.points
        is_finite = np.isfinite(points).all(axis=1)
        low, high = known.min(axis=0), known.max(axis=0)
        reach = REACH * np.maximum(high - low, 1)
        is_known = ((points >= low - reach) & (points <= high + reach)).all(axis=1)
        found = {}
        for column, regression in {"error": self.regression, **self.others}.items():
            logarithms = regression.predict(np.where(is_finite[:, None], points, 0))
            likely, at_most = np.exp(np.clip(logarithms, np.log(self.least), np.log(MOST_ERROR)))
            found[column] = np.where(is_finite, likely, np.nan), np.where(is_known, at_most, np.inf)
        return found


def spread_out(points: np.ndarray, count: int) -> np.ndarray:
    """Which of the points, in random order, to take: half as they come, and then the farthest."""
    if count >= len(points):
        return np.arange(len(points))
    points = points / np.maximum(points.std(axis=0), 1e-3)
    chosen: list[int] = []
    distances = np.full(len(points), np.inf)
    for place in range(count):
        chosen.append(place if place < count // 2 else int(distances.argmax()))
        distances = np.minimum(distances, np.linalg.norm(points - points[chosen[-1]], axis=1))
        distances[chosen[-1]] = -1
    return np.array(chosen)
