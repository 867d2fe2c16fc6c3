"""The few numbers about an input and a model's answer from which its error is forecast."""

from dataclasses import dataclass
from functools import cached_property
from math import prod

import numpy as np

from spanbench.calling.predictors import Predictor
from spanbench.data.datasets import Dataset
from spanbench.data.groups import Groups
from spanbench.data.samples import evenly
from spanbench.errors import InputError
from spanbench.guards.designs import DesignGuard
from spanbench.guards.interpolant import MOST_DESIGNS, Interpolant
from spanbench.guards.novelty import InputGuard
from spanbench.guards.quantities import values_of
from spanbench.guards.traits import traits_of

INPUT_FLOORS, ANSWER_FLOORS = (1.0, 30.0, 300.0), (10.0,)  # times the guard's own
_ANSWERED = 300  # training inputs, to learn what this model's answers are like
_ANSWERED_VALUES = 2**22  # or fewer, if the answers are large
_SMALL = 0.02  # of a quantity's size in training: less than this is as good as zero


@dataclass(frozen=True, eq=False)
class Features:
    """Logarithms of the novelty, mean, amplitude, peak and roughness, of input and answer.

    The input's slant comes too. It tells the states of an attractor, with their one-sided fronts,
    from random fields of the same spectrum. For a design, the features are its parameters,
    how far it lies from the training designs and from their middle, and how far the answer departs
    from an interpolant of the training solutions.
    """

    inputs: InputGuard | DesignGuard
    # What answers are usually like: a guard of the model's own, or some solved training designs.
    answers: InputGuard | Dataset | None

    @classmethod
    def fit(
        cls, train: Dataset, inputs: InputGuard | DesignGuard, predictor: Predictor
    ) -> "Features":
        layout = predictor.like.layout_u
        if isinstance(inputs, DesignGuard):
            count = np.clip(_ANSWERED_VALUES // layout.size, 30, MOST_DESIGNS)
            solved = train.subset(evenly(train.count, count)) if train.is_solved else None
            return cls(inputs, solved)
        usual = inputs.usual(train)
        count = np.clip(_ANSWERED_VALUES // layout.size, 30, _ANSWERED)
        u = answers_to(predictor, usual.subset(evenly(usual.count, count)))
        u = u[np.isfinite(u).all(axis=1)]
        if not len(u):
            raise InputError("the model gives NaN or infinity for its own training inputs")
        answers = Dataset(u, u[:, :0], layout, layout)
        return cls(inputs, InputGuard.fit(answers, Groups(np.arange(len(u)))))

    def of(self, data: Dataset, answers: np.ndarray) -> np.ndarray:
        """A row for each sample. It is not finite if the input or the answer is not."""
        if isinstance(self.inputs, DesignGuard):
            return self._of_designs(self.inputs, data, answers)
        assert isinstance(self.answers, InputGuard)
        values = values_of(data, self.inputs.parameters)
        with np.errstate(all="ignore"):
            columns = _described(self.inputs, values, self.inputs.novelties(values, INPUT_FLOORS))
            columns += _slants(self.inputs, values)
            columns += _described(
                self.answers, answers, self.answers.novelties(answers, ANSWER_FLOORS)
            )
        return np.array(columns).T

    def _of_designs(self, guard: DesignGuard, data: Dataset, answers: np.ndarray) -> np.ndarray:
        outwards = np.linalg.norm(guard.designs.to_unit(data) - 0.5, axis=1)
        columns = [guard.designs.coordinates(data), outwards, np.log(guard.novelty(data) + _SMALL)]
        if self._interpolant:
            with np.errstate(all="ignore"):
                gaps = self._interpolant.disagreement(data, answers)
            columns.append(np.log(gaps + 1e-6))
        is_finite = np.isfinite(answers).all(axis=1, keepdims=True)
        return np.where(is_finite, np.column_stack(columns), np.nan)

    @cached_property
    def _interpolant(self) -> Interpolant | None:
        if isinstance(self.inputs, DesignGuard) and isinstance(self.answers, Dataset):
            return Interpolant(self.inputs.designs, self.answers)
        return None


def answers_to(predictor: Predictor, data: Dataset) -> np.ndarray:
    """The model's rows, with 0 at the points that no sample has, where it may give anything."""
    u, mask = predictor.predict(data), predictor.like.mask
    if mask is None:
        return u
    return np.where(mask.any(axis=0) & (np.isfinite(u) | mask.all(axis=0)), u, 0)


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
