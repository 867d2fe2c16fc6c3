"""A second opinion on a design table that costs no solve: a smooth interpolant of its solutions."""

import numpy as np

from spanbench.data.datasets import Dataset
from spanbench.data.samples import evenly
from spanbench.inputs.designs import Designs
from spanbench.measures.weights import Weights

MOST_DESIGNS = 1000  # designs that it goes through


class Interpolant:
    """Cubic radial functions and a linear trend. Where a model departs from it, one is wrong."""

    def __init__(self, designs: Designs, solved: Dataset) -> None:
        self.designs, self.solved = designs, solved.subset(evenly(solved.count, MOST_DESIGNS))
        self._points = designs.coordinates(self.solved)
        terms = self._terms(self._points)
        trend = terms[:, self.solved.count :].T
        system = np.vstack([terms, np.hstack([trend, np.zeros((len(trend), len(trend)))])])
        self._inverse = np.linalg.pinv(system, hermitian=True)[:, : self.solved.count]

    def at(self, inputs: Dataset) -> np.ndarray:
        """Its solutions for these designs."""
        return self._terms(self.designs.coordinates(inputs)) @ self._inverse @ self.solved.u

    def disagreement(self, inputs: Dataset, answers: np.ndarray) -> np.ndarray:
        """For each design, the relative distance from the model's answer, in the worst channel."""
        expected = self.at(inputs)
        weights = Weights.of(self.solved.subset([0]))
        floors = np.quantile(weights.rms(self.solved.u), 0.25, axis=0) + 1e-300
        distances = weights.rms(answers, less=expected) / np.maximum(weights.rms(expected), floors)
        return distances.max(axis=1).clip(max=1e3)

    def _terms(self, points: np.ndarray) -> np.ndarray:
        from scipy.spatial.distance import cdist

        return np.hstack([cdist(points, self._points) ** 3, np.ones((len(points), 1)), points])
