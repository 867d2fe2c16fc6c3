"""A Gaussian process on a few hundred points, which says how sure it is of each prediction."""

import itertools
from dataclasses import dataclass
from math import ceil

import numpy as np

HOLDS = 0.95  # of the points that are left out lie under their high estimates
_LENGTHS = (1.0, 2.0, 4.0)
_NOISES = (0.003, 0.01, 0.03, 0.1, 0.3)
_TREND = 0.3  # the weight of the kernel's linear part, which carries a slope past the points
_BLOCK = 4096


@dataclass(frozen=True, eq=False)
class Regression:
    """Its points have features of about unit size."""

    points: np.ndarray
    length: float
    noise: float
    mean: float
    inverse: np.ndarray  # of the kernel matrix of the points, with the noise
    weights: np.ndarray
    margin: float  # from a likely value to a high one, in standard deviations

    @classmethod
    def fit(cls, points: np.ndarray, values: np.ndarray) -> "Regression":
        """The length and the noise are the likeliest of a few."""
        count, centred = len(values), values - values.mean()

        def matrix(length: float, noise: float) -> np.ndarray:
            return _kernel(points, points, length) + noise * np.eye(count)

        def surprise(choice: tuple[float, float]) -> float:
            kernel = matrix(*choice)
            size = max(centred @ np.linalg.solve(kernel, centred), 1e-300)
            return count * np.log(size) + np.linalg.slogdet(kernel).logabsdet

        length, noise = min(itertools.product(_LENGTHS, _NOISES), key=surprise)
        inverse = np.linalg.inv(matrix(length, noise))
        weights = inverse @ centred
        # Each point's miss when it is left out, in standard deviations of that prediction.
        misses = np.sort(weights / np.sqrt(np.diag(inverse)))
        margin = max(float(misses[min(ceil(HOLDS * (count + 1)), count) - 1]), 0.0)
        return cls(points, length, noise, float(values.mean()), inverse, weights, margin)

    def predict(self, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Likely values, and high estimates."""
        likely, variance = np.empty(len(points)), np.empty(len(points))
        for start in range(0, len(points), _BLOCK):
            rows = slice(start, start + _BLOCK)
            kernel = _kernel(points[rows], self.points, self.length)
            prior = 2 + _TREND * _mean_square(points[rows]) + self.noise
            likely[rows] = self.mean + kernel @ self.weights
            variance[rows] = prior - np.vecdot(kernel @ self.inverse, kernel)
        return likely, likely + self.margin * np.sqrt(np.maximum(variance, self.noise))

    def left_out(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Each point's value, and what `predict` would give for it if it were left out."""
        values = self.mean + np.linalg.solve(self.inverse, self.weights)
        precisions = np.diag(self.inverse)
        likely = values - self.weights / precisions
        return values, likely, likely + self.margin / np.sqrt(precisions)


def _mean_square(rows: np.ndarray) -> np.ndarray:
    return np.vecdot(rows, rows) / rows.shape[1]


def _kernel(rows: np.ndarray, columns: np.ndarray, length: float) -> np.ndarray:
    """Matern 3/2, a linear trend and a constant."""
    products = rows @ columns.T / rows.shape[1]
    squares = _mean_square(rows)[:, None] + _mean_square(columns) - 2 * products
    distances = np.sqrt(3 * np.maximum(squares, 0)) / length
    return (1 + distances) * np.exp(-distances) + _TREND * products + 1
