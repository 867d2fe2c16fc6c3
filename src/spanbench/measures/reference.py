"""What the training solutions are like: their mean, which is the baseline, and their sizes."""

from dataclasses import dataclass, replace

import numpy as np

from spanbench.data.datasets import Dataset
from spanbench.data.meshes import Data
from spanbench.data.samples import evenly
from spanbench.measures.criteria import Criteria
from spanbench.measures.quantities import quantity_values
from spanbench.measures.weights import Weights

_LOOKED_AT = 200  # samples of a field, for the sizes
_ZERO = 1e-6  # of a channel's usual size: a solution that is smaller is zero but for rounding


@dataclass(frozen=True, eq=False)
class Reference:
    """It is made from the training data or, if that has no solutions, from a test set."""

    mean: Dataset | None  # one sample; None if the samples share no points
    levels: np.ndarray  # the mean value of each named channel
    usual: dict[str, float]  # the RMS of each channel and quantity
    # For one that cannot be measured against its own size: the least size that it is given.
    floors: dict[str, float]
    is_stepping: bool  # whether u is the state after f, so that not moving is a baseline too
    notes: list[str]

    @classmethod
    def of(cls, data: Data, criteria: Criteria) -> "Reference":
        first = data.parts[0]
        is_field = first.layout_u.grid.size > 1
        some = (data.subset(evenly(data.count, _LOOKED_AT)) if is_field else data).parts
        sizes = np.vstack([Weights.of(part).rms(part.u) for part in some])
        means = np.vstack([Weights.of(part).mean(part.u) for part in some])
        usual = dict(zip(criteria.channels, _rms(sizes).tolist(), strict=True))

        floors, notes = dict[str, float](), list[str]()
        largest = max(usual, key=lambda name: usual[name])
        for place, name in enumerate(criteria.channels):
            if not usual[name] or (is_field and _is_noise(some[0], name, largest, usual)):
                if usual[largest] and name not in criteria.atols:
                    floors[name] = usual[largest]
                    notes.append(
                        f"{name} is zero but for rounding, so its error is measured against the "
                        f"size of {largest}. To judge it in its own unit, give it an atol."
                    )
            elif not is_field and _crosses_zero(means[:, place]):
                floors[name] = usual[name]
                notes.append(_on_crossing(name, usual[name]))

        for name, quantity in criteria.quantities.items():
            values = np.concatenate([quantity_values(name, quantity, p, p.u) for p in some])
            unsigned = np.concatenate([quantity_values(name, quantity, p, abs(p.u)) for p in some])
            usual[name] = float(_rms(values))
            if usual[name] < _ZERO * _rms(unsigned) and name not in criteria.atols:
                floors[name] = float(_rms(unsigned))
                notes.append(
                    f"{name} cancels to zero, so its error is measured against its value for |u|, "
                    f"{floors[name]:.3g}. To judge it in its own unit, give it an atol."
                )
            elif _crosses_zero(values):
                floors[name] = usual[name]
                notes.append(_on_crossing(name, usual[name]))

        mean = mean_of(data) if isinstance(data, Dataset) else None
        return cls(mean, means.mean(axis=0), usual, floors, data.trajectory is not None, notes)

    def size(self, name: str, own: np.ndarray) -> np.ndarray:
        """What each sample's miss is divided by, given the sizes of their `own` solutions."""
        if name in self.floors:
            return np.maximum(own, self.floors[name])
        return np.where(own > _ZERO * self.usual[name], own, self.usual[name])

    def mean_on(self, test: Dataset) -> np.ndarray:
        """The training mean as one row on the points of `test`.

        Where it cannot be interpolated, the test set's own mean stands in. For a lone sample that
        would be the sample itself, so there it is the mean value of each channel.
        """
        grid = test.layout_u.grid
        if self.mean and self.mean.layout_u.channels == test.layout_u.channels:
            own = self.mean.layout_u.grid
            if own.matches(grid):
                return self.mean.u
            if own.can_resample(grid) and self.mean.mask is None:
                return own.resample(self.mean.u, grid)
        if test.count > 1:
            return mean_of(test).u
        return Weights.of(test).spread_over_rows(self.levels[None])


def mean_of(data: Dataset) -> Dataset:
    """One sample, whose u is the mean at each point of the samples that count there."""
    if data.mask is not None and data.has_own_masks:
        counts = data.mask.sum(axis=0)
        sums = np.sum(data.u, axis=0, where=data.mask)
        return replace(
            data.subset([0]), u=sums[None] / np.maximum(counts, 1), mask=counts[None] > 0
        )
    return replace(data.subset([0]), u=data.u.mean(axis=0, keepdims=True))


def _is_noise(data: Dataset, name: str, largest: str, usual: dict[str, float]) -> bool:
    """Whether a channel holds only what rounding leaves of the largest one.

    A real channel can be a billion times smaller than another, in other units. So, down to the
    precision of float64, a small one is noise only if it is also unrelated from point to point.
    """
    share = usual[name] / usual[largest]
    if share <= 1e-15:
        return True
    return share <= (1e-12 if _is_white(data, largest) else 1e-6) and _is_white(data, name)


def _is_white(data: Dataset, name: str) -> bool:
    number = data.layout_u.named_channels()[name][0]
    values = data.u[:, number :: data.layout_u.channels]
    return bool(np.mean(np.diff(values) ** 2) > values.var(axis=1).mean())


def _crosses_zero(values: np.ndarray) -> bool:
    return bool(values.min() <= 0 <= values.max() and values.any())


def _on_crossing(name: str, size: float) -> str:
    return (
        f"{name} reaches zero, so its error is measured against its RMS in the data, {size:.3g}, "
        "wherever it is smaller than that."
    )


def _rms(values: np.ndarray) -> np.ndarray:
    return np.sqrt(np.mean(values**2, axis=0))
