"""What the training values of one parameter say about the values that it may take."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from spanbench.errors import InputError
from spanbench.words import unknown

Within = Mapping[str, tuple[float | None, float | None]]  # hard limits, by a parameter's name
KINDS = {
    "free": "any real number, whatever the other parameters are",
    "whole": "a whole number",
    "logarithmic": "a positive number that moves by factors",
}
_PAST = (0.1, 0.25, 0.5)  # how far a test goes past each end of the range, as shares of it
_FACTORS = (1.25, 2.0)  # the same for a parameter that has one value in training
_GAP = 0.1  # of the range: a parameter is also tried in the middle of a wider gap


@dataclass(frozen=True, eq=False)
class Parameter:
    name: str
    values: np.ndarray  # the distinct ones in training, in order
    is_whole: bool = False
    is_logarithmic: bool = False
    limits: tuple[float, float] = (-np.inf, np.inf)  # which no input crosses

    @classmethod
    def of(
        cls, name: str, values: np.ndarray, limits: Any = None, kind: str | None = None
    ) -> "Parameter":
        """`limits` and `kind` are what the user states, if anything."""
        known = np.unique(values)
        if known.dtype.kind == "U":
            if limits is not None or kind is not None:
                raise InputError(f"{name} is a category, which takes no limits and no kind")
            return cls(name, known)
        if kind not in (None, *KINDS):
            raise InputError(f"kinds: for {name}, {unknown('kind', kind, list(KINDS))}")
        if kind == "logarithmic" and known[0] <= 0:
            raise InputError(f"kinds: {name} is not always positive, so it has no logarithm")
        is_whole = kind == "whole" or (kind is None and len(known) > 1 and known.dtype.kind in "iu")
        known = known.astype(float)
        is_logarithmic = kind == "logarithmic" or (kind is None and spans_decades(known))
        return cls(name, known, is_whole, is_logarithmic, _checked_limits(name, limits))

    @property
    def is_category(self) -> bool:
        return self.values.dtype.kind == "U"

    @property
    def low(self) -> float:
        return float(self.values[0])

    @property
    def high(self) -> float:
        return float(self.values[-1])

    @property
    def allowed(self) -> tuple[float, float]:
        """The part of the training range that lies inside the limits."""
        low, high = max(self.low, self.limits[0]), min(self.high, self.limits[1])
        if low > high:
            raise InputError(
                f"within: {self.name} is from {self.low:g} to {self.high:g} in training, which "
                f"lies outside its limits, {self.limits[0]:g} to {self.limits[1]:g}"
            )
        return low, high

    def to_unit(self, values: np.ndarray) -> np.ndarray:
        """0 at the low end of the training range, and 1 at the high end."""
        scaled, (low, high) = self._scaled(values), self._scaled(self.values[[0, -1]])
        return (scaled - low) / (high - low or abs(low) or 1)

    def from_unit(self, shares: np.ndarray) -> np.ndarray:
        """The inverse of `to_unit`, with no rounding."""
        low, high = self._scaled(self.values[[0, -1]])
        values = low + shares * (high - low)
        return np.exp(values) if self.is_logarithmic else values

    def valid(self, values: np.ndarray) -> np.ndarray:
        """The nearest values that are inside the limits, and whole if they must be."""
        low, high = self.limits
        if not self.is_whole:
            return values.clip(low, high)
        return np.rint(values).clip(np.ceil(low), np.floor(high)).astype(int)

    def has_other_sign(self, values: np.ndarray) -> np.ndarray:
        """Flags the values with a sign that training lacks. A stated limit overrules the sign."""
        signs, is_limited = np.sign(values), np.isfinite(self.limits)
        is_below, is_above = signs < np.sign(self.low), signs > np.sign(self.high)
        return (is_below & ~is_limited[0]) | (is_above & ~is_limited[1])

    def untried(self) -> list[float]:
        """Values past both ends of the range, and in its two widest gaps. It keeps its sign."""
        if not self.values.any():
            return []
        low, high, shares = self.low, self.high, np.array(_PAST)
        if low == high:
            below, above = low / np.array(_FACTORS), low * np.array(_FACTORS)
        else:
            below, above = self.from_unit(-shares), self.from_unit(1 + shares)
        if self.is_whole:
            below, above = np.floor(below), np.ceil(above)
        if 0 <= low < high and not self.is_logarithmic:
            below = np.maximum(below, low * (1 - 1.5 * shares))
        if high <= 0 and low < high:
            above = np.minimum(above, high * (1 - 1.5 * shares))
        unit = self.to_unit(self.values)
        widest = [gap for gap in np.argsort(np.diff(unit))[-2:] if np.diff(unit)[gap] > _GAP]
        middles = self.from_unit(((unit[1:] + unit[:-1]) / 2)[widest])
        # Three digits of the range, so that a size reads well and stays where it was meant.
        digits = 3 + int(np.log10(max(1, max(abs(low), abs(high)) / (high - low or np.inf))))
        rounded = [float(f"{value:.{digits}g}") for value in (*below, *middles, *above)]
        found = set(self.valid(np.array(rounded)).astype(float).tolist())
        return sorted(found - {*self.values.tolist(), *([0.0] if low * high > 0 else [])})

    @property
    def notes(self) -> list[str]:
        """What was inferred, beyond what `load` prints."""
        said = f'{self.name} spans decades, so it moves by factors. The kind "free" overrules that.'
        return [said] if self.is_logarithmic else []

    def _scaled(self, values: np.ndarray) -> np.ndarray:
        with np.errstate(all="ignore"):
            return np.log(values.astype(float)) if self.is_logarithmic else values.astype(float)


def parameters_of(
    columns: Mapping[str, np.ndarray], within: Within | None, kinds: Mapping[Any, str] | None
) -> dict[str, Parameter]:
    """One for each column. `within` and the named entries of `kinds` may state more of them."""
    if not isinstance(within, Mapping | None):
        raise InputError('within takes limits by name, as in {"k": (20, 400)}')
    within, kinds = within or {}, kinds or {}
    for argument, names in (("within", within), ("kinds", kinds)):
        for name in names:
            if name not in columns and (argument == "within" or isinstance(name, str)):
                raise InputError(f"{argument}: {unknown('parameter', name, list(columns))}")
    return {
        name: Parameter.of(name, values, within.get(name), kinds.get(name))
        for name, values in columns.items()
    }


def _checked_limits(name: str, limits: Any) -> tuple[float, float]:
    """None at either end means that there is no limit there."""
    try:
        low, high = (None, None) if limits is None else limits
        found = (-np.inf if low is None else float(low), np.inf if high is None else float(high))
    except (TypeError, ValueError):
        found = (np.nan, np.nan)
    if not found[0] <= found[1]:
        raise InputError(f"within: {name} takes (lowest, highest), not {limits!r}")
    return found


def spans_decades(values: np.ndarray) -> bool:
    """Whether distinct values, in order, cover a decade, and are more even in the logarithm."""
    if values[0] <= 0 or values[-1] < 10 * values[0]:
        return False

    def unevenness(scaled: np.ndarray) -> float:
        return float(abs(np.mean(scaled - scaled[0]) / (scaled[-1] - scaled[0]) - 0.5))

    return len(values) == 2 or unevenness(np.log(values)) < unevenness(values)
