"""How wrong one model is likely to be on an input, learned from about a hundred solutions."""

from dataclasses import dataclass

import numpy as np

from spanbench.calling.predictors import Predictor
from spanbench.data.datasets import Dataset
from spanbench.errors import InputError
from spanbench.guards.features import INPUT_FLOORS, Features
from spanbench.guards.novelty import InputGuard
from spanbench.guards.quantities import values_of
from spanbench.guards.regression import Regression
from spanbench.guards.subsets import is_in_training, spaced, spread_out
from spanbench.measures.errors import Scored, score_on

FEWEST, MOST = 20, 400  # solutions that a forecast is fitted to
LEAST_ERROR, MOST_ERROR = 1e-4, 10.0  # errors beyond these are not told apart
OWN = 30  # training samples join the solutions, at no cost
OVERFITS = 3  # unless the error on new inputs like them is this many times theirs
REACH = 0.25  # of each feature's range among the solutions: past that, nothing is known
_LEAST_SPREAD = 0.05  # of a feature, so that one which never varied is not magnified


@dataclass(frozen=True, eq=False)
class Forecast:
    answers: InputGuard  # what the model's answers to its training inputs are like
    centre: np.ndarray  # of the features
    spread: np.ndarray
    regression: Regression  # from the features to the logarithm of the error
    notes: list[str]

    @classmethod
    def fit(
        cls, train: Dataset, features: Features, predictor: Predictor, scored: list[Scored]
    ) -> "Forecast":
        """`scored` are solved sets on the training grids."""
        inputs, described, novelty = features.inputs, [], []
        for each in scored:
            values = values_of(each.test, inputs.parameters)
            novelties = inputs.novelties(values, INPUT_FLOORS)
            described.append(features.of_values(values, novelties, each.answer.u))
            novelty.append(novelties[:, 0])
        points = np.vstack(described)
        errors = np.concatenate([each.errors for each in scored])
        is_seen = is_in_training([each.test for each in scored], train, inputs)
        is_new = ~is_seen & np.isfinite(points).all(axis=1)
        if is_new.sum() < FEWEST:
            raise InputError(
                f"a forecast takes {FEWEST} solved inputs that are not in the training set and "
                f"that the model has finite answers to, and there are {is_new.sum()}"
            )
        rows = np.random.default_rng(0).permutation(np.flatnonzero(is_new))
        rows = rows[spread_out(points[rows], MOST - OWN)]
        is_familiar = np.concatenate(novelty) <= inputs.usual_threshold
        own, notes = _own_samples(train, inputs, predictor, errors[is_new & is_familiar])
        points = np.vstack([points[rows], *(features.of(s.test, s.answer.u) for s in own)])
        errors = np.concatenate([errors[rows], *(each.errors for each in own)])
        centre, spread = points.mean(axis=0), np.maximum(points.std(axis=0), _LEAST_SPREAD)
        values = np.log(errors.clip(LEAST_ERROR, MOST_ERROR))
        regression = Regression.fit((points - centre) / spread, values)
        return cls(features.answers, centre, spread, regression, notes)

    def predict(self, features: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Likely relative errors, and high estimates. Those are infinite where nothing is known."""
        points, known = (features - self.centre) / self.spread, self.regression.points
        is_finite = np.isfinite(points).all(axis=1)
        low, high = known.min(axis=0), known.max(axis=0)
        reach = REACH * np.maximum(high - low, 1)
        is_known = ((points >= low - reach) & (points <= high + reach)).all(axis=1)
        logarithms = self.regression.predict(np.where(is_finite[:, None], points, 0))
        likely, at_most = np.exp(np.clip(logarithms, np.log(LEAST_ERROR), np.log(MOST_ERROR)))
        return np.where(is_finite, likely, np.nan), np.where(is_known, at_most, np.inf)


def _own_samples(
    train: Dataset, inputs: InputGuard, predictor: Predictor, familiar: np.ndarray
) -> tuple[list[Scored], list[str]]:
    """Training samples flatter a model, so they are dropped if `familiar` new ones do far worse."""
    if not train.is_solved:
        return [], []
    own = score_on(predictor, spaced(inputs.usual(train), OWN))
    if not np.isfinite(own.errors).all():
        return [], []
    if not len(familiar):
        return [own], [
            "For inputs like the training ones, the forecast rests on the training samples, which "
            "flatter a model that overfits. Add a held-out set to the tests."
        ]
    seen, unseen = (max(float(np.median(each)), LEAST_ERROR) for each in (own.errors, familiar))
    if unseen <= OVERFITS * seen:
        return [own], []
    return [], [
        f"The model is {unseen / seen:,.0f} times worse on new inputs that resemble its training "
        "inputs than on those themselves, so the forecast rests on new inputs alone."
    ]
