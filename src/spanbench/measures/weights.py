"""Means over a field, in which each point counts by its size and a missing point not at all."""

from dataclasses import dataclass

import numpy as np

from spanbench.data.datasets import Dataset

_BLOCK_VALUES = 2**20


@dataclass(frozen=True, eq=False)
class Weights:
    """How much each value of u counts. In each sample, those of one named channel sum to 1."""

    values: np.ndarray  # (1 or samples, points, stored channels)
    channels: dict[str, list[int]]  # the stored channels under each name

    @classmethod
    def of(cls, data: Dataset) -> "Weights":
        layout = data.layout_u
        values = np.repeat(data.weights[None, :, None], layout.channels, axis=2).astype(float)
        if data.mask is not None:
            values = values * data.mask.reshape(len(data.mask), -1, layout.channels)
        channels = layout.named_channels()
        for numbers in channels.values():
            totals = values[:, :, numbers].sum(axis=(1, 2), keepdims=True)
            values[:, :, numbers] /= np.where(totals > 0, totals, 1)
        return cls(values, channels)

    def mean(self, rows: np.ndarray) -> np.ndarray:
        """(samples, named channels). A value that does not count may be anything, even NaN."""
        return self._sums(rows, None, squared=False)

    def rms(self, rows: np.ndarray, less: np.ndarray | None = None) -> np.ndarray:
        """The same for the root mean square of `rows - less`. Where not finite, it is infinite."""
        return np.sqrt(
            np.nan_to_num(self._sums(rows, less, squared=True), nan=np.inf, posinf=np.inf)
        )

    def spread_over_rows(self, by_name: np.ndarray) -> np.ndarray:
        """Rows in which every value of a named channel is that channel's entry of `by_name`."""
        stored = np.empty((len(by_name), self.values.shape[2]))
        for place, numbers in enumerate(self.channels.values()):
            stored[:, numbers] = by_name[:, [place]]
        return np.tile(stored, self.values.shape[1])

    def _sums(self, rows: np.ndarray, less: np.ndarray | None, *, squared: bool) -> np.ndarray:
        _, points, stored = self.values.shape
        weights = np.broadcast_to(self.values, (len(rows), points, stored))
        less = None if less is None else np.broadcast_to(less, rows.shape)
        has_gaps, size = not self.values.all(), max(1, _BLOCK_VALUES // rows.shape[1])
        sums = np.empty((len(rows), stored))
        with np.errstate(all="ignore"):
            for start in range(0, len(rows), size):
                block = slice(start, start + size)
                values = rows[block] if less is None else rows[block] - less[block]
                values = values.reshape(-1, points, stored).astype(float, copy=False)
                if has_gaps:
                    values = np.where(weights[block] > 0, values, 0)
                sums[block] = np.einsum(
                    "ijk,ijk->ik", values**2 if squared else values, weights[block]
                )
            return np.column_stack([sums[:, each].sum(axis=1) for each in self.channels.values()])
