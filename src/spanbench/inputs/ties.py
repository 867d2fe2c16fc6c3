"""Relations between channels that every training input keeps, and so every new input must.

A tie holds at each point, as when fractions sum to one, or between first derivatives, as when a
velocity has no divergence (derivative_ties.py). Fields here are (samples, points, channels).
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from spanbench.data.datasets import Dataset
from spanbench.data.samples import evenly
from spanbench.inputs.channels import Channel
from spanbench.inputs.derivative_ties import DerivativeTie, null_vectors
from spanbench.words import listed

_LOOKED_AT = 30  # samples
_TIED = 1e-5  # of the channels' spreads: a relation that holds this closely holds exactly
Function = Callable[[np.ndarray], np.ndarray]
# A tie is a weighted sum of one of these functions of the channels. Each comes with its slope.
_FORMS: dict[str, tuple[Function, Function]] = {
    "sum": (lambda values: values, np.ones_like),
    "sum of squares": (np.square, lambda values: 2 * values),
    "product": (np.log, np.reciprocal),
}


@dataclass(frozen=True, eq=False)
class PointTie:
    form: str
    numbers: list[int]  # of the channels
    factors: np.ndarray  # (relations, channels)
    targets: np.ndarray  # (points, relations): what the weighted sums always are
    spreads: np.ndarray  # of the channels, by which a correction is shared among them

    @classmethod
    def find(cls, fields: np.ndarray, numbers: list[int], form: str) -> "PointTie | None":
        if form == "product":
            numbers = [number for number in numbers if fields[..., number].min() > 0]
        if len(numbers) < 2:
            return None
        terms = _FORMS[form][0](fields[..., numbers])
        factors, _ = null_vectors((terms - terms.mean(axis=0)).reshape(-1, len(numbers)), _TIED)
        is_used = factors.any(axis=0)
        if is_used.sum() < 2:
            return None
        numbers = [number for number, used in zip(numbers, is_used, strict=True) if used]
        spreads = np.sqrt(fields[..., numbers].var(axis=0).mean(axis=0))
        return cls(form, numbers, factors[:, is_used], terms.mean(axis=0) @ factors.T, spreads)

    def misfit(self, values: np.ndarray) -> np.ndarray:
        return _FORMS[self.form][0](values) @ self.factors.T - self.targets

    def corrected(self, values: np.ndarray, is_stuck: np.ndarray) -> np.ndarray:
        """One step of Newton's method towards the nearest values that keep the tie.

        A value that `is_stuck` at a bound all but stays there.
        """
        units = self.spreads * np.where(is_stuck, 1e-4, 1)
        slopes = self.factors * (_FORMS[self.form][1](values) * units)[..., None, :]
        normal = slopes @ slopes.swapaxes(-1, -2) + 1e-30 * np.eye(len(self.factors))
        pull = np.linalg.solve(normal, self.misfit(values)[..., None])
        return values - (slopes * pull).sum(axis=-2) * units

    def kept(self, moved: np.ndarray, start: np.ndarray, channels: list[Channel]) -> np.ndarray:
        """`start` keeps the tie. A point at which nothing else works stays as it is there."""
        own = [channels[number] for number in self.numbers]
        if all(each.is_continuous for each in own):
            is_stuck = np.zeros(moved.shape, bool)
            for _ in range(2 + len(own) if self.form == "sum" else 12):
                inside = _bounded(moved, own)
                is_stuck |= inside != moved
                moved = self.corrected(inside, is_stuck)
            if self.form == "sum":
                moved = start + _room(moved, start, own).min(axis=2, keepdims=True) * (
                    moved - start
                )
        with np.errstate(all="ignore"):
            is_kept = (np.abs(self.misfit(moved)) <= 10 * _TIED).all(axis=2, keepdims=True)
        return np.where(is_kept, moved, start)


class Ties:
    def __init__(self, train: Dataset, channels: list[Channel]) -> None:
        self.channels, self.at_points = channels, list[PointTie]()
        self.of_derivatives: DerivativeTie | None = None
        untied = [each.number for each in channels if each.is_field and not each.is_stated_free]
        if len(untied) < 2 or train.count < 3:
            return
        fields = train.f[evenly(train.count, _LOOKED_AT)].reshape(
            -1, train.layout_f.grid.size, len(channels)
        )
        for form in _FORMS:
            if tie := PointTie.find(fields.astype(float), untied, form):
                self.at_points.append(tie)
                untied = [number for number in untied if number not in tie.numbers]
        smooth = [channels[number] for number in untied if channels[number].is_continuous]
        self.of_derivatives = DerivativeTie.find(fields, train.layout_f.grid, smooth)

    def __bool__(self) -> bool:
        return bool(self.at_points or self.of_derivatives)

    def notes(self) -> list[str]:
        found = [(tie.numbers, f"a {tie.form}") for tie in self.at_points]
        if self.of_derivatives:
            found.append(
                (self.of_derivatives.numbers, "a sum of derivatives, such as a divergence,")
            )
        return [
            f"Channels {listed(numbers)} are tied: {what} is the same in every training input, and "
            'stays so. To overrule that, give them the kind "free".'
            for numbers, what in found
        ]

    def direction(self) -> np.ndarray:
        """For each channel, the share of an offset or bump that it gets, so that a sum is kept."""
        shares = np.ones(len(self.channels))
        for tie in (tie for tie in self.at_points if tie.form == "sum"):
            rows = tie.factors * tie.spreads
            free = np.eye(len(tie.numbers)) - np.linalg.pinv(rows) @ rows
            longest = free[np.argmax(np.diag(free) > 0.99 * np.diag(free).max())]
            shares[tie.numbers] = longest / np.abs(longest).max()
        return shares

    def kept(self, moved: np.ndarray, start: np.ndarray) -> np.ndarray:
        """The rows nearest to `moved` that keep every tie, as the valid rows `start` do."""
        if not self:
            return moved
        shape = len(moved), -1, len(self.channels)
        fields, before = moved.reshape(shape).copy(), start.reshape(shape)
        for tie in self.at_points:
            fields[..., tie.numbers] = tie.kept(
                fields[..., tie.numbers], before[..., tie.numbers], self.channels
            )
        if self.of_derivatives:
            numbers = self.of_derivatives.numbers
            origin, own = before[..., numbers], [self.channels[number] for number in numbers]
            change = self.of_derivatives.projected(fields[..., numbers] - origin)
            room = _room(origin + change, origin, own).min(axis=(1, 2), keepdims=True)
            fields[..., numbers] = origin + room * change
        return fields.reshape(moved.shape)


def _bounded(values: np.ndarray, channels: list[Channel]) -> np.ndarray:
    return np.stack(
        [each.bounded(values[..., place]) for place, each in enumerate(channels)], axis=-1
    )


def _room(moved: np.ndarray, start: np.ndarray, channels: list[Channel]) -> np.ndarray:
    """For each value, the share of the way from `start` to `moved` that stays within its bounds."""
    allowed, change = _bounded(moved, channels) - start, moved - start
    return np.divide(
        allowed, change, out=np.ones_like(change), where=np.abs(change) > _TIED * np.abs(start)
    ).clip(0, 1)
