"""The units in which the audit works, so that a plain norm of a row is a fair one."""

from dataclasses import dataclass, replace

import numpy as np

from spanbench.data.datasets import Dataset
from spanbench.errors import InputError
from spanbench.measures.criteria import Criteria
from spanbench.measures.reference import Reference
from spanbench.measures.samples import measure
from spanbench.span.least_squares import Map

_LEAST_SPREAD = 1e-4  # of a channel's size. One that varies less is not scaled up any further.


@dataclass(frozen=True, eq=False)
class Units:
    """A factor for each value of f and of u, which takes it from the file's units to the audit's.

    Those of u hold the square root of each point's weight, and are 0 where a point does not count.
    They also give each channel the same spread, since a large one would hide a small one's error.
    """

    f: np.ndarray
    u: np.ndarray
    channels: np.ndarray  # (values of u, named channels): 1 where a value belongs to the channel

    @classmethod
    def of(cls, data: Dataset) -> "Units":
        layout = data.layout_u
        weights = (data.weights if data.weights.any() else data.weights + 1).repeat(layout.channels)
        weights = weights / weights.max() * counted_values(data)
        numbers = np.tile(np.arange(layout.channels), layout.grid.size)
        channels = np.column_stack([np.isin(numbers, n) for n in layout.named_channels().values()])
        u = data.u if weights.all() else np.where(weights > 0, data.u, 0)
        variances, squares = (weights * each @ channels for each in (u.var(0, float), _squares(u)))
        spreads = np.sqrt(np.maximum(variances, _LEAST_SPREAD**2 * squares))
        if not spreads.any():
            raise InputError("every value of u is zero")
        factors = spreads.max() / np.where(spreads > 0, spreads, spreads.max())

        sizes = np.sqrt(_squares(data.f).reshape(-1, data.channels[0]).sum(axis=0))
        gains = sizes.max() / np.where(sizes > 0, sizes, sizes.max())
        gains = gains if gains.max() > 10 else np.ones_like(gains)
        f = np.tile(gains, data.layout_f.grid.size)
        return cls(f, np.sqrt(weights) * (channels @ factors), channels.astype(float))

    def scaled(self, data: Dataset) -> Dataset:
        f = data.f * self.f if np.ptp(self.f) else data.f
        return replace(data, f=f, u=data.u * self.u)

    def in_file(self, u: np.ndarray) -> np.ndarray:
        """Rows of u in the file's units again. Points that do not count get 0."""
        return u / np.where(self.u > 0, self.u, 1)

    def predict(self, fitted: Map, f: np.ndarray) -> np.ndarray:
        """What a map that was fitted in the audit's units gives, all in the file's units."""
        return self.in_file(fitted(f * self.f))

    def error(self, test: Dataset, predicted: np.ndarray) -> float:
        """The relative error of a prediction, as every other check measures it."""
        test = replace(test, mask=(self.u > 0)[None])
        criteria = Criteria.of(test)
        return float(
            measure(test, predicted, criteria, Reference.of(test, criteria))["error"].mean()
        )

    def norms(self, u: np.ndarray) -> np.ndarray:
        """(rows, named channels): the norm of each channel, for rows in the audit's units."""
        return np.sqrt(u**2 @ self.channels)


def counted_values(data: Dataset) -> np.ndarray:
    """Flags the values of u that count in every sample. Only there can one map be fitted to all."""
    counts = np.ones(data.layout_u.size, bool) if data.mask is None else data.mask.all(axis=0)
    if not counts.any():
        raise InputError(
            "no point of u counts in every sample, so no one map can be fitted to them all: audit "
            "the samples that share their points"
        )
    return counts


def _squares(rows: np.ndarray) -> np.ndarray:
    """The mean square of each column."""
    return np.einsum("ij,ij->j", rows, rows, dtype=float) / len(rows)
