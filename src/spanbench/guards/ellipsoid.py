"""The mean and spread of some rows, and how many standard deviations another row is from them."""

from dataclasses import dataclass, field

import numpy as np

from spanbench.data.samples import triangle

FLOOR = 1e-3  # of the largest spread: no direction counts as narrower than this
FOLDS = 20  # more trajectories than this are held out several at a time
_NARROWEST = 1e-3  # of the floor: a narrower direction is as good as unseen
_WIDE = 2048  # values in a row, past which the SVD is slow
_BLOCK_VALUES = 2**23


@dataclass(frozen=True, eq=False)
class Ellipsoid:
    mean: np.ndarray = field(repr=False)
    unit: float  # the floor, in which all lengths are measured
    axes: np.ndarray = field(repr=False)  # orthonormal rows
    spreads: np.ndarray = field(repr=False)  # the standard deviation along each, in floors

    @classmethod
    def fit(cls, rows: np.ndarray) -> "Ellipsoid":
        mean, (count, width) = rows.mean(axis=0), rows.shape
        if width > max(2 * count, _WIDE):
            values, axes = _by_gram_matrix(rows, mean)
        else:
            reduced = triangle(rows - mean) if count > width else rows - mean
            _, values, axes = np.linalg.svd(reduced, full_matrices=False)
        spreads = values / np.sqrt(count)
        unit = float(max(FLOOR * spreads[0], 1e-12 * np.abs(mean).max(), 1e-300))
        kept = np.sum(spreads > _NARROWEST * unit)
        return cls(mean, unit, axes[:kept], spreads[:kept] / unit)

    def distances(self, rows: np.ndarray, floors: tuple[float, ...] = (1.0,)) -> np.ndarray:
        """Squared Mahalanobis distances, a column for each of `floors`, which multiply our own."""
        size, squares = max(1, _BLOCK_VALUES // rows.shape[1]), np.square(floors)
        variances = self.spreads[:, None] ** 2
        explained = variances / (squares + variances)
        found = np.empty((len(rows), len(floors)))
        with np.errstate(over="ignore", invalid="ignore"):
            for start in range(0, len(rows), size):
                offsets = (rows[start : start + size] - self.mean) / self.unit
                whole = np.einsum("ij,ij->i", offsets, offsets)[:, None]
                found[start : start + size] = whole - (offsets @ self.axes.T) ** 2 @ explained
        return np.where(np.isfinite(found), np.maximum(found, 0) / squares, np.inf)

    def held_out(self, rows: np.ndarray, groups: np.ndarray | None) -> np.ndarray:
        """For each of the rows that were fitted, its distance had it or its group been left out."""
        count = len(rows)
        if groups is None:
            # Leaving a row out moves the mean and shrinks the scatter, by Sherman and Morrison.
            leverage, gain = self.distances(rows)[:, 0] / count, count / max(count - 1, 1)
            return count * gain**2 * leverage / np.maximum(1 - gain * leverage, 1e-300)
        along = (rows - self.mean) / self.unit @ self.axes.T
        folds, found = np.unique(groups, return_inverse=True)[1] % FOLDS, np.full(count, np.inf)
        if not folds.any():  # one group, and nothing to compare it with
            return found
        for fold in np.unique(folds):
            held = along[folds == fold]
            rest = count - len(held)
            mean = -held.sum(axis=0) / rest
            moments = (np.diag(count * self.spreads**2) - held.T @ held) / rest
            covariance = moments - np.outer(mean, mean) + np.eye(len(mean))
            offsets = (held - mean).T
            found[folds == fold] = np.sum(offsets * np.linalg.solve(covariance, offsets), axis=0)
        return found


def _by_gram_matrix(rows: np.ndarray, mean: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The singular values and right vectors of `rows - mean`, ten times as fast as by the SVD.

    Squaring loses those under 1e-8 of the largest, which lie far below the floor.
    """
    size = max(1, _BLOCK_VALUES // len(rows))
    blocks = [slice(start, start + size) for start in range(0, rows.shape[1], size)]
    scale, gram = max(rows.max(), -rows.min()) or 1.0, np.zeros((len(rows), len(rows)))
    for columns in blocks:
        part = (rows[:, columns] - mean[columns]) / scale
        gram += part @ part.T
    squares, left = np.linalg.eigh(gram)
    kept = max(1, np.sum(squares > (FLOOR * _NARROWEST) ** 2 * squares[-1]))
    values = scale * np.sqrt(squares[::-1][:kept].clip(0))
    weights = left[:, ::-1][:, :kept].T / np.where(values > 0, values, 1)[:, None]
    axes = np.empty((kept, rows.shape[1]))
    for columns in blocks:
        axes[:, columns] = weights @ (rows[:, columns] - mean[columns])
    return values, axes
