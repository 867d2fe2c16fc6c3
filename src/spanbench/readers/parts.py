"""Which part of an array to read: the options `first` and `stride`."""

from dataclasses import dataclass, field
from math import prod
from typing import Any

from spanbench.data.layouts import SPACE
from spanbench.errors import InputError
from spanbench.readers import limits
from spanbench.readers.axes import Roles, Shape, grid_of, size_of
from spanbench.readers.keys import Keys, by_axis
from spanbench.readers.stored import Index

AXES = ("sample", "time", *SPACE)


@dataclass(frozen=True)
class Part:
    """Along each axis: every `stride`-th entry, among the `first` ones."""

    first: dict[str, int] = field(default_factory=dict)
    stride: dict[str, int] = field(default_factory=dict)

    @classmethod
    def of(cls, keys: Keys, *arrays: Roles) -> "Part":
        """A plain `first` counts samples, or the states of a lone trajectory; `stride`, points."""
        present = tuple(axis for axis in AXES if any(axis in roles for roles in arrays))
        space = [axis for axis in present if axis in SPACE]
        return cls(
            _counts("first", keys.first, present, [_leading(present)]),
            _counts("stride", keys.stride, present, space),
        )

    def without(self, *roles: str) -> "Part":
        """All of these axes, and the same part of the others."""
        first = {role: count for role, count in self.first.items() if role not in roles}
        return Part(first, {role: step for role, step in self.stride.items() if role not in roles})

    def along(self, role: str) -> slice:
        return slice(None, self.first.get(role), self.stride.get(role))

    def index(self, roles: Roles) -> Index:
        return tuple(map(self.along, roles))

    def shape(self, whole: Shape, roles: Roles) -> Shape:
        return tuple(len(range(n)[part]) for n, part in zip(whole, self.index(roles), strict=True))

    def described(self, whole: Shape, roles: Roles) -> str:
        """Such as "100 of 10,000 along sample, 256 of 1,024 along x in steps of 4"."""
        words = []
        for role, size, kept in zip(roles, whole, self.shape(whole, roles), strict=True):
            if kept < size:
                step = self.stride.get(role, 1)
                how = f" in steps of {step}" if step > 1 else ""
                words.append(f"{kept:,} of {size:,} along {role}{how}")
        return ", ".join(words)

    def check_size(self, key: str, whole: Shape, roles: Roles, values: int) -> None:
        """Refuse a part of too many `values`, with the options that would make it fit."""
        shape = self.shape(whole, roles)
        points = prod(grid_of(shape, roles))
        if points > limits.MAX_POINTS:
            raise InputError(
                f"{key!r} has {points:,} points per sample, past the limit of "
                f"{limits.MAX_POINTS:,}: give {self._stride_for(limits.MAX_POINTS, whole, roles)}, "
                "or check which axis holds the samples"
            )
        if values <= limits.MAX_VALUES:
            return
        share = limits.MAX_VALUES / values
        options: list[str] = []
        for role in [role for role in ("sample", "time") if role in roles]:
            count = int(size_of(shape, roles, role) * share)
            if count >= (2 if role == "time" else 1) and not options:
                first = self.first | {role: count * self.stride.get(role, 1)}
                options.append(_option("first", first, [_leading(roles)]))
        if points * share >= 16:
            options.append(self._stride_for(int(points * share), whole, roles))
        advice = " or ".join(options) or "`first` and `stride`"
        raise InputError(
            f"{key!r} has {values:,} values, past the limit of {limits.MAX_VALUES:,}: give {advice}"
        )

    def _stride_for(self, most: int, whole: Shape, roles: Roles) -> str:
        """The least power of two that leaves at most so many points."""
        sizes, step = grid_of(Part(self.first).shape(whole, roles), roles), 2
        while prod(-(-size // step) for size in sizes) > most:
            step *= 2
        space = [role for role in SPACE if role in roles]
        return _option("stride", self.stride | dict.fromkeys(space, step), space)


def samples_kept(count: int, first: Any, axes: Roles = ("sample",)) -> int:
    """How many of `count` samples `first` keeps. It may name only these `axes`."""
    return min(count, _counts("first", first, axes, ["sample"]).get("sample", count))


def _leading(roles: Roles) -> str:
    return "sample" if "sample" in roles else "time"


def _option(name: str, values: dict[str, int], plain: list[str]) -> str:
    if set(values) == set(plain):
        return f"{name}={values[plain[0]]}"
    return f'{name}="' + ",".join(f"{axis}={value}" for axis, value in values.items()) + '"'


def _counts(option: str, given: Any, present: Roles, plain: list[str]) -> dict[str, int]:
    if given is None:
        return {}
    values = by_axis(option, given, present)
    values = dict.fromkeys(plain, given) if values is None else values
    if not all(str(value).strip().isdecimal() and int(value) > 0 for value in values.values()):
        raise InputError(
            f"{option} takes a whole number from 1 up, or one for each axis as in "
            f"{present[0]}=10; not {given!r}"
        )
    return {axis: int(value) for axis, value in values.items()}
