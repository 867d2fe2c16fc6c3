"""From the novelty of held-out samples to a threshold with a stated rate of false alarms."""

from dataclasses import dataclass, field
from math import ceil

import numpy as np

from spanbench.errors import InputError

FALSE_ALARMS = 0.01


@dataclass(frozen=True, eq=False)
class Calibration:
    """A jackknife: its rate holds on average over training sets, and is no guarantee for one.

    The states of a trajectory are not independent, so together they count as one sample.
    """

    novelty: np.ndarray = field(repr=False)  # of each held-out row, largest first
    above: np.ndarray = field(repr=False)  # how many samples the rows before each one count as
    count: int
    counted: str  # what `count` counts, in words

    @classmethod
    def of(cls, novelty: np.ndarray, groups: np.ndarray, counted: str) -> "Calibration":
        _, index, sizes = np.unique(groups, return_inverse=True, return_counts=True)
        order = np.argsort(-novelty)
        shares = 1 / sizes[index[order]]
        return cls(novelty[order], np.cumsum(shares) - shares, len(sizes), counted)

    @property
    def least_rate(self) -> float:
        """The lowest rate of false alarms that this many samples can vouch for."""
        return 1 / (self.count + 1)

    @property
    def typical(self) -> float:
        """The median novelty of a new sample like the training ones."""
        return float(self.novelty[len(self.novelty) // 2])

    @property
    def usual_rate(self) -> float:
        return max(FALSE_ALARMS, self.least_rate)

    def threshold(self, false_alarms: float) -> float:
        """The novelty that a new sample like the training ones exceeds at most this often."""
        if not 0 < false_alarms < 1:
            raise InputError(f"false_alarms must lie between 0 and 1, not {false_alarms!r}")
        allowed = (self.count + 1) * false_alarms - 1 + 1e-9  # the new sample may be the worst
        if allowed < 0:
            raise InputError(self.too_few(false_alarms))
        return float(self.novelty[np.searchsorted(self.above, allowed, side="right") - 1])

    def too_few(self, false_alarms: float) -> str:
        return (
            f"{self.count} {self.counted} are too few to calibrate false_alarms={false_alarms:g}, "
            f"which takes {ceil(1 / false_alarms - 1 - 1e-9)}. They allow "
            f"{ceil(1000 * self.least_rate) / 1000:g} or more"
        )
