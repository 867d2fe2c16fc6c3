"""The few numbers about an input and a model's answer from which its error is forecast."""

from dataclasses import dataclass
from math import prod

import numpy as np

from spanbench.calling.predictors import Predictor
from spanbench.data.datasets import Dataset
from spanbench.errors import InputError
from spanbench.guards.novelty import InputGuard
from spanbench.guards.quantities import values_of
from spanbench.guards.subsets import spaced
from spanbench.guards.traits import traits_of

INPUT_FLOORS, ANSWER_FLOORS = (1.0, 30.0, 300.0), (10.0,)  # times the guard's own
_ANSWERED = 300  # training inputs, to learn what this model's answers are like
_ANSWERED_VALUES = 2**22  # or fewer, if the answers are large
_SMALL = 0.02  # of a quantity's size in training: less than this is as good as zero


@dataclass(frozen=True, eq=False)
class Features:
    """Logarithms of the novelty, mean, amplitude, peak and roughness, of input and answer.

    The input's slant comes too. It tells the states of an attractor, with their one-sided fronts,
    from random fields of the same spectrum.
    """

    inputs: InputGuard
    answers: InputGuard

    @classmethod
    def fit(cls, train: Dataset, inputs: InputGuard, predictor: Predictor) -> "Features":
        count = np.clip(_ANSWERED_VALUES // predictor.like.layout_u.size, 30, _ANSWERED)
        u = predictor.predict(spaced(inputs.usual(train), count))
        u = u[np.isfinite(u).all(axis=1)]
        if not len(u):
            raise InputError("the model gives NaN or infinity for its own training inputs")
        layout_u = predictor.like.layout_u
        return cls(inputs, InputGuard.fit(Dataset(u, u[:, :0], layout_u, layout_u)))

    def of(self, data: Dataset, answers: np.ndarray) -> np.ndarray:
        """A row for each sample. It is not finite if the input or the answer is not."""
        values = values_of(data, self.inputs.parameters)
        return self.of_values(values, self.inputs.novelties(values, INPUT_FLOORS), answers)

    def of_values(
        self, values: np.ndarray, novelties: np.ndarray, answers: np.ndarray
    ) -> np.ndarray:
        """The same, for a caller that has the inputs' novelties at `INPUT_FLOORS`."""
        with np.errstate(all="ignore"):
            columns = _described(self.inputs, values, novelties)
            columns += _slants(self.inputs, values)
            columns += _described(
                self.answers, answers, self.answers.novelties(answers, ANSWER_FLOORS)
            )
        return np.array(columns).T


def _described(guard: InputGuard, values: np.ndarray, novelties: np.ndarray) -> list[np.ndarray]:
    # A training row seems more familiar than any new one can, since it was fitted.
    typical = guard.calibration.typical if guard.calibration.count > 1 else 0
    columns = [np.log1p(each) / 2 for each in (novelties[:, 0] + typical, *novelties.T[1:])]
    traits = traits_of(values, guard.quantities)
    for place, quantity in enumerate(guard.quantities):
        (low, _, _), (high, size, _) = guard.ranges[:, place]
        mean, amplitude, roughness = traits[:, place].T
        if size:
            middle = (low + high) / 2
            peak = np.abs(quantity.of(values) - middle).max(axis=1)
            sizes = np.abs(mean - middle), amplitude, peak
            columns += [np.log(each / size + _SMALL) for each in sizes]
            columns.append(np.log(roughness + _SMALL))
        else:  # one number, which goes by its logarithm if it has one sign
            unit = (min if low * high > 0 else max)(abs(low), abs(high)) or 1.0
            columns += [np.arcsinh(4 * mean / unit), np.log(amplitude / unit + _SMALL)]
    return columns


def _slants(guard: InputGuard, values: np.ndarray) -> list[np.ndarray]:
    """The skewness of the steps between neighbours, for each field and each of its axes."""
    columns = []
    for place, quantity in enumerate(guard.quantities):
        if guard.ranges[1, place, 1] == 0:  # constant in space
            continue
        fields = quantity.of(values).astype(float, copy=False)
        for axis in np.flatnonzero(np.array(quantity.shape) > 2):
            steps = np.diff(fields.reshape(len(fields), *quantity.shape), axis=axis + 1)
            steps = steps.reshape(len(steps), prod(steps.shape[1:]))
            squares = steps * steps
            size = np.vecdot(steps, steps) ** 1.5 / np.sqrt(steps.shape[1])
            columns.append(np.arcsinh(np.vecdot(squares, steps) / np.where(size > 0, size, 1)))
    return columns
