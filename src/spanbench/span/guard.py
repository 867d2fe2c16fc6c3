"""Is an input like those that a model was trained on? An answer with a stated false-alarm rate.

Novelty is the squared Mahalanobis distance from the training inputs' mean. So it sees direction,
amplitude and offset, and does not change with the data's units.
"""

from dataclasses import dataclass, field
from math import ceil

import numpy as np

from spanbench.core.errors import InputError
from spanbench.core.samples import first_of_each, triangle

FLOOR = 1e-3  # of the largest spread: no direction counts as narrower than this
_BLOCK_VALUES = 2**20


@dataclass(frozen=True, eq=False)
class Guard:
    mean: np.ndarray = field(repr=False)
    unit: float  # the floor, in which all lengths are measured
    axes: np.ndarray = field(repr=False)  # orthonormal rows
    spreads: np.ndarray = field(repr=False)  # the standard deviation along each, in floors
    held_out: np.ndarray = field(repr=False)  # each sample's novelty among the others, sorted

    @classmethod
    def fit(cls, f: np.ndarray) -> "Guard":
        """Repeats count once, since a sample that is held out must not leave a copy behind."""
        distinct = np.unique(first_of_each(f))
        centred = f[distinct].astype(float, copy=False)
        count, mean = len(centred), centred.mean(axis=0)
        centred -= mean
        reduced = triangle(centred) if count > f.shape[1] else centred
        _, values, axes = np.linalg.svd(reduced, full_matrices=False)
        spreads = values / np.sqrt(count)
        unit = max(FLOOR * spreads[0], 1e-12 * np.abs(mean).max(), 1e-300)
        wide = spreads > 1e-3 * unit
        guard = cls(np.zeros_like(mean), unit, axes[wide], spreads[wide] / unit, np.empty(0))
        # Leaving a sample out moves the mean and shrinks the scatter, by Sherman and Morrison.
        leverage, gain = guard.novelty(centred) / count, count / max(count - 1, 1)
        held_out = count * gain**2 * leverage / np.maximum(1 - gain * leverage, 1e-300)
        return cls(mean, unit, guard.axes, guard.spreads, np.sort(held_out))

    def novelty(self, rows: np.ndarray) -> np.ndarray:
        size, found = max(1, _BLOCK_VALUES // rows.shape[1]), []
        explained = self.spreads**2 / (1 + self.spreads**2)
        with np.errstate(over="ignore", invalid="ignore"):
            for start in range(0, len(rows), size):
                offsets = (rows[start : start + size] - self.mean) / self.unit
                along = offsets @ self.axes.T
                found.append(np.einsum("ij,ij->i", offsets, offsets) - along**2 @ explained)
        return np.nan_to_num(np.concatenate(found), nan=np.inf, posinf=np.inf).clip(0)

    @property
    def least_rate(self) -> float:
        """The lowest rate of false alarms that this many samples can vouch for."""
        return 1 / (len(self.held_out) + 1)

    def threshold(self, false_alarms: float) -> float:
        """The novelty that a new sample like the training ones exceeds at most this often."""
        if not 0 < false_alarms < 1:
            raise InputError(f"false_alarms must lie between 0 and 1, not {false_alarms!r}")
        count = len(self.held_out)
        rank = ceil((count + 1) * (1 - false_alarms) - 1e-9)
        if rank > count:
            raise InputError(
                f"{count} distinct samples are too few to calibrate false_alarms={false_alarms:g}, "
                f"which takes {ceil(1 / false_alarms - 1 - 1e-9)}. They allow "
                f"{ceil(1000 * self.least_rate) / 1000:g} or more"
            )
        return float(self.held_out[rank - 1])
