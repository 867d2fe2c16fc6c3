"""The grid of a field, from its coordinates and the options `periodic` and `length`."""

from dataclasses import dataclass, field
from math import isfinite, prod
from typing import Any

import numpy as np

from spanbench.data.grids import Grid, points_of
from spanbench.data.layouts import SPACE
from spanbench.errors import InputError
from spanbench.readers.axes import Roles, space_of
from spanbench.readers.keys import Keys, by_axis
from spanbench.readers.layout import Reading
from spanbench.readers.parts import Part

# How much is read to look for a repeated end, and how many samples are no coincidence.
_PROBED_VALUES, _PROBED_TIMES, _ENOUGH = 2**18, 4, 12


@dataclass(frozen=True)
class Domain:
    """What the user said of each direction."""

    periodic: frozenset[str] = frozenset()
    lengths: dict[str, float] = field(default_factory=dict)

    @classmethod
    def of(cls, keys: Keys, reading: Reading) -> "Domain":
        names = _directions(reading)
        return cls(_periodic(keys.periodic, names), _lengths(keys.length, names))

    def grid(self, reading: Reading, part: Part) -> Grid:
        """Without coordinates, an even grid from 0 to each length."""
        roles = SPACE[: len(reading.grid)]
        if reading.coordinates is None:
            return self._even(dict(zip(roles, reading.grid, strict=True)), part)
        columns, shape = reading.coordinates.columns, part.shape(reading.grid, roles)
        periods = tuple(
            self._period(name, np.unique(_cut(column, Part(part.first))))
            for name, column in zip(SPACE, columns, strict=False)
        )
        flat = [np.broadcast_to(_cut(column, part), shape).ravel() for column in columns]
        grid = Grid(flat[0] if len(flat) == 1 else np.column_stack(flat), periods)
        points, counts = np.unique(grid.points, axis=0, return_counts=True)
        if counts.max() > 1:
            raise InputError(
                f"the coordinates of {reading.key!r} repeat the point {points[counts.argmax()]}"
            )
        if len(shape) > 1 and grid.shape != shape:
            return Grid(grid.points, periods, counts=shape)
        return grid

    def check_wrapping(self, reading: Reading, part: Part) -> None:
        """A periodic axis must hold each point once, and stay even when it is thinned."""
        if len(reading.grid) < len(_directions(reading)):  # scattered points have no last one
            return
        for role in sorted(self.periodic & set(reading.roles)):
            whole = reading.size(role)
            size, stride = min(part.first.get(role, whole), whole), part.stride.get(role, 1)
            if size < whole - 1:
                raise InputError(f"a piece of {role} is not periodic: `first` must keep all of it")
            # The user settles it with `first`, or with both coordinates and a length.
            is_settled = role in part.first or (reading.coordinates and role in self.lengths)
            if not is_settled and _repeats_its_start(reading, role, part):
                advice = _repeated(role, size, f"in {reading.key!r}")
                raise InputError(
                    f'{advice}. If they only happen to agree, give first="{role}={size}"'
                )
            if size % stride:
                fitting = [str(n) for n in range(1, 2 * stride + 1) if size % n == 0]
                raise InputError(
                    f"a stride of {stride} leaves the {size} periodic points along {role} uneven: "
                    f"choose one that divides them, such as {' or '.join(fitting[-2:])}"
                )

    def _even(self, sizes: dict[str, int], part: Part) -> Grid:
        nodes, periods = [], []
        for role, size in sizes.items():
            length, wraps = self.lengths.get(role, 1.0), role in self.periodic
            count = min(size, part.first.get(role, size)) if wraps else size
            nodes.append(np.linspace(0, length, count, endpoint=not wraps)[part.along(role)])
            periods.append(length if wraps else 0.0)
        return Grid(points_of(*nodes), tuple(periods), is_located=bool(self.lengths))

    def _period(self, name: str, nodes: np.ndarray) -> float:
        """0 if it is not periodic. A stated length must agree with the coordinates."""
        span, length = float(np.ptp(nodes)), self.lengths.get(name)
        steps = np.diff(nodes) if len(nodes) > 1 else np.zeros(1)
        is_even = np.ptp(steps) < 0.02 * steps.mean()
        if length and (length < 0.999 * span or (is_even and length > span + 2.02 * steps.max())):
            raise InputError(
                f"the coordinates span {span:.6g} along {name}, and the length is {length:.6g}"
            )
        if name not in self.periodic:
            return 0.0
        if length and length - span < 0.1 * steps.min():
            raise InputError(_repeated(name, len(nodes), "by the coordinates and the length"))
        if length and is_even and abs(length - span - steps.mean()) > 0.1 * steps.mean():
            raise InputError(
                f"the coordinates have a period of {span + steps.mean():.6g} along {name}, and "
                f"the length is {length:.6g}"
            )
        if not length and not is_even:
            raise InputError(f"the points are uneven along {name}: give its period as `length`")
        return length or float(span + steps.mean())


def _directions(reading: Reading) -> Roles:
    """In the order of the file's axes, or for scattered points in that of their coordinates."""
    if reading.coordinates and len(reading.coordinates.columns) != len(reading.grid):
        return SPACE[: len(reading.coordinates.columns)]
    return space_of(reading.roles)


def _cut(column: np.ndarray, part: Part) -> np.ndarray:
    return column[part.index(SPACE[: column.ndim])]


def _repeated(role: str, size: int, evidence: str) -> str:
    return (
        f"the last point along {role} repeats the first, {evidence}, and a periodic axis holds "
        f'each once. To leave it out, give first="{role}={size - 1}"; a model then gets '
        f"{size - 1} points. If it needs all {size}, do not call {role} periodic"
    )


def _repeats_its_start(reading: Reading, role: str, part: Part) -> bool:
    """Whether the two ends agree although the field changes on either side of them.

    A field that is flat there, as pulses and steps mostly are, is no evidence.
    """
    if reading.size(role) < 4:
        return False
    lines = _some_lines(reading, role, part)
    steps = np.abs(np.diff(lines, axis=-1))
    after, before, across = steps[..., 0], steps[..., -1], np.abs(lines[..., -1] - lines[..., 0])
    if np.linalg.norm(across) >= 0.01 * min(np.linalg.norm(after), np.linalg.norm(before)):
        return False
    changes = np.array([after, before]) > 0.01 * steps.mean()
    return bool(
        changes.all(axis=0).mean() > 0.5 or changes.any(axis=2).sum(axis=1).min() >= _ENOUGH
    )


def _some_lines(reading: Reading, role: str, part: Part) -> np.ndarray:
    """The start of the array, as (samples, lines, all the points along `role`)."""
    roles, first = reading.roles, {"sample": 1, "time": _PROBED_TIMES}
    if reading.array.unequal and "time" in roles[1:]:
        shortest = min(each.shape[roles.index("time") - 1] for each in reading.array.unequal)
        first["time"] = min(shortest, _PROBED_TIMES)
    stride = part.without(role, "sample", "time").stride
    first["sample"] = max(
        _PROBED_VALUES // prod(Part(first, stride).shape(reading.shape, roles)), 1
    )
    values = np.nan_to_num(reading.array.read(Part(first, stride).index(roles)) * 1.0)
    if "sample" not in roles:
        values, roles = values[None], ("sample", *roles)
    values = np.moveaxis(values, [roles.index("sample"), roles.index(role)], [0, -1])
    return values.reshape(len(values), -1, values.shape[-1])


def _periodic(given: Any, names: Roles) -> frozenset[str]:
    if given is None or isinstance(given, bool | np.bool_):
        return frozenset(names if given else ())
    items = given.split(",") if isinstance(given, str) else np.atleast_1d(given).tolist()
    if len(items) == len(names) and all(isinstance(item, bool) for item in items):
        return frozenset(name for name, wraps in zip(names, items, strict=True) if wraps)
    chosen = frozenset(str(item).strip().lower() for item in items)
    if not chosen <= set(names):
        raise InputError(f"periodic takes True, or some of {','.join(names)}; not {given!r}")
    return chosen


def _lengths(given: Any, names: Roles) -> dict[str, float]:
    if given is None:
        return {}
    values = by_axis("length", given, names)
    if values is None:
        items = given.split(",") if isinstance(given, str) else np.atleast_1d(given).tolist()
        items = items * len(names) if len(items) == 1 else items
        values = dict(zip(names, items, strict=True)) if len(items) == len(names) else {}
    try:
        lengths = {name: float(value) for name, value in values.items()}
    except (TypeError, ValueError):
        lengths = {}
    if not lengths or not all(isfinite(value) and value > 0 for value in lengths.values()):
        raise InputError(
            f"length takes a positive number, or one for each of {','.join(names)}; not {given!r}"
        )
    return lengths
