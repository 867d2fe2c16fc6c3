"""What makes an input one that the user could solve, read off each channel of their own inputs."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from spanbench.data.datasets import Dataset
from spanbench.data.samples import evenly
from spanbench.errors import InputError
from spanbench.words import unknown

Restore = Callable[[np.ndarray], np.ndarray]
KINDS = {
    "free": "may take any value",
    "signed": "keeps its sign",
    "levels": "keeps to its few values",
    "pieces": "keeps its constant pieces, whose values only amplitude and offset move",
    "uniform": "stays constant in space",
    "fixed": "is the same in every sample, and stays so",
}
_ROUNDING = 1e-6  # of a channel's range
_LEVELS = 8
_LOOKED_AT = 200  # samples, for what does not need them all


@dataclass(frozen=True, eq=False)
class Channel:
    number: int
    kind: str
    low: float  # the least and the largest value in training
    high: float
    is_fixed: np.ndarray  # for each point, whether all samples have one value there
    is_logarithmic: bool = False  # it is positive and skewed, so it is moved by its logarithm
    is_stated_free: bool = False  # the user has said that it may take any value

    @property
    def is_continuous(self) -> bool:
        return self.kind in ("free", "signed")

    @property
    def is_field(self) -> bool:
        """Whether it varies from point to point and from sample to sample."""
        return self.kind in ("free", "signed", "levels", "pieces")

    @property
    def is_signed(self) -> bool:
        return self.kind in ("signed", "pieces") and not self.low < 0 < self.high

    @property
    def is_fraction(self) -> bool:
        return self.is_signed and _is_fraction(self.low, self.high)

    def of(self, data: Dataset) -> np.ndarray:
        """(samples, points)."""
        return data.f[:, self.number :: data.channels[0]]

    def bounded(self, values: np.ndarray) -> np.ndarray:
        """One of a single sign may come halfway to zero, and a fraction halfway to 1."""
        if not self.is_signed:
            return values
        if self.high <= 0:
            return values.clip(max=self.high / 2)
        return values.clip(self.low / 2, (1 + self.high) / 2 if self.is_fraction else None)

    def described(self) -> str:
        words = KINDS[self.kind] + (" and stays under 1" if self.is_fraction else "")
        if self.is_field and self.is_fixed.any():
            words += f", but for {self.is_fixed.sum():,} of its points, which never change"
        return words


def channels_of(train: Dataset, kinds: Mapping[Any, str] | None = None) -> list[Channel]:
    """`kinds` are those that the user states, by the channel's number. Names are parameters'."""
    kinds = {key: kind for key, kind in (kinds or {}).items() if not isinstance(key, str)}
    count = train.channels[0]
    for number, kind in kinds.items():
        if number not in range(count):
            raise InputError(
                f"kinds: the inputs have the channels 0 to {count - 1}, not {number!r}"
            )
        if kind not in KINDS:
            raise InputError(f"kinds: {unknown('kind', kind, list(KINDS))}")
    return [_channel(n, train.f[:, n::count], kinds.get(n)) for n in range(count)]


def as_levels(values: np.ndarray, blurred: np.ndarray) -> tuple[np.ndarray, Restore]:
    """A smooth field of which each sample's levels are the contours, and the way back from one.

    Moving that field moves the borders between the levels, and makes no new value.
    """
    from scipy.special import ndtri

    scores = ndtri((np.arange(values.shape[1]) + 0.5) / values.shape[1])
    smooth = scores[np.lexsort((blurred, values)).argsort(axis=1)]
    ordered, borders = np.sort(values, axis=1), (scores[1:] + scores[:-1]) / 2
    return smooth, lambda moved: np.take_along_axis(
        ordered, np.searchsorted(borders, moved), axis=1
    )


def in_pieces(moved: np.ndarray, values: np.ndarray, is_fixed: np.ndarray) -> np.ndarray:
    """The mean of `moved` over each piece of `values`. One that holds a fixed point stays."""
    found = np.empty_like(moved)
    for row, (new, old) in enumerate(zip(moved, values, strict=True)):
        levels, piece = np.unique(old, return_inverse=True)
        means = np.bincount(piece, new) / np.bincount(piece)
        means[piece[is_fixed]] = levels[piece[is_fixed]]
        found[row] = means[piece]
    return found


def _channel(number: int, values: np.ndarray, stated: str | None) -> Channel:
    low, high = float(values.min()), float(values.max())
    rounding = _ROUNDING * (high - low)
    is_fixed = np.ptp(values, axis=0) <= rounding
    some = values[evenly(len(values), _LOOKED_AT)]
    if stated == "free":
        return Channel(number, stated, low, high, np.zeros_like(is_fixed), is_stated_free=True)
    if stated == "signed" and low < 0 < high:
        raise InputError(f"kinds: channel {number} has both signs in training")
    if stated:
        kind = stated
    elif is_fixed.all():
        kind = "fixed"
    elif np.ptp(values, axis=1).max() <= rounding:
        kind = "uniform"
    elif _has_levels(some[:, ~is_fixed]):
        kind = "levels" if len(np.unique(some[:, ~is_fixed])) <= _LEVELS else "pieces"
    else:
        kind = "signed" if low >= 0 or high <= 0 else "free"
    is_positive = kind == "signed" and low > 1e-6 * high and not _is_fraction(low, high)
    return Channel(
        number, kind, low, high, is_fixed, is_positive and _skew(np.log(some)) < _skew(some) / 2
    )


def _is_fraction(low: float, high: float) -> bool:
    return low >= 0 and 0.9 < high <= 1


def _has_levels(values: np.ndarray) -> bool:
    counts = 1 + np.count_nonzero(np.diff(np.sort(values, axis=1), axis=1), axis=1)
    return bool(counts.max() <= min(_LEVELS, values.shape[1] // 4))


def _skew(values: np.ndarray) -> float:
    offsets = (values - values.mean()).ravel()
    return float(abs((offsets * offsets) @ offsets / offsets.size) / values.std() ** 3)
