"""The grid of a field, from its coordinates and the options `periodic` and `length`."""

from dataclasses import dataclass, field, replace
from math import isfinite, prod
from typing import Any

import numpy as np

from spanbench.data.grids import LATITUDE, LONGITUDE, Grid, points_of
from spanbench.data.layouts import SPACE
from spanbench.errors import InputError
from spanbench.readers.axes import Roles, space_of
from spanbench.readers.coordinates import Coordinates, is_rectangular
from spanbench.readers.keys import Keys, by_axis
from spanbench.readers.labels import meaning, unit_of
from spanbench.readers.layout import Reading
from spanbench.readers.parts import Part

# How much is read to look for a repeated end, and how many samples are no coincidence.
_PROBED_VALUES, _PROBED_TIMES, _ENOUGH = 2**18, 4, 12


@dataclass(frozen=True)
class Domain:
    """What the user or the file said of each direction."""

    periodic: frozenset[str] = frozenset()
    lengths: dict[str, float] = field(default_factory=dict)
    repeated_ends: frozenset[str] = frozenset()  # periodic axes whose last point is their first

    def without_ends(self, reading: Reading, part: Part) -> Part:
        """The part that holds each point once. A periodic axis must stay whole and even in it."""
        first = part.first | {role: reading.size(role) - 1 for role in self.repeated_ends}
        for role in _gridded(self.periodic, reading):
            whole, stride = reading.size(role), part.stride.get(role, 1)
            size = min(first.get(role, whole), whole)
            if size < whole - 1:
                raise InputError(f"a piece of {role} is not periodic: `first` must keep all of it")
            if size % stride:
                fitting = [str(n) for n in range(1, 2 * stride + 1) if size % n == 0]
                raise InputError(
                    f"a stride of {stride} leaves the {size} periodic points along {role} uneven: "
                    f"choose one that divides them, such as {' or '.join(fitting[-2:])}"
                )
        return Part(first, part.stride)

    def grid(self, reading: Reading, part: Part) -> Grid:
        """Without coordinates, an even grid from 0 to each length."""
        roles, coordinates = SPACE[: len(reading.grid)], reading.coordinates
        if coordinates is None:
            dims = dict(zip(reading.roles, reading.array.dims, strict=False))
            names = tuple(dims[role] for role in roles if reading.array.is_labelled)
            even = self._even(dict(zip(roles, reading.grid, strict=True)), part)
            return replace(even, names=names)
        columns, shape = coordinates.columns, part.shape(reading.grid, roles)
        periods = tuple(
            self._period(name, np.unique(_cut(column, Part(part.first))))
            for name, column in zip(SPACE, columns, strict=False)
        )
        flat = [np.broadcast_to(_cut(column, part), shape).ravel() for column in columns]
        grid = Grid(flat[0] if len(flat) == 1 else np.column_stack(flat), periods)
        if len(shape) > 1 and not is_rectangular(columns):  # it may meet itself, as at a pole
            grid = replace(grid, counts=shape)
        elif grid.axes is None:
            points, counts = np.unique(grid.points, axis=0, return_counts=True)
            if counts.max() > 1:
                raise InputError(
                    f"the coordinates of {reading.key!r} repeat the point {points[counts.argmax()]}"
                )
        return _named(grid, coordinates)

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
            raise InputError(
                f"by the coordinates and the length, the last point along {name} repeats the "
                f"first, so `first` cannot keep it"
            )
        if length and is_even and abs(length - span - steps.mean()) > 0.1 * steps.mean():
            raise InputError(
                f"the coordinates have a period of {span + steps.mean():.6g} along {name}, and "
                f"the length is {length:.6g}"
            )
        if not length and not is_even:
            raise InputError(f"the points are uneven along {name}: give its period as `length`")
        return length or float(span + steps.mean())


def domains_of(keys: Keys, fields: list[Reading], part: Part) -> list[Domain]:
    """Of f, and of u if there is one. Unless the user says what is periodic, the file does."""
    names, domains = _directions(fields[0]), []
    for reading in fields:
        is_stated = keys.periodic is not None
        periodic = _periodic(keys.periodic, names) if is_stated else _by_the_file(reading, part)
        lengths = _lengths(keys.length, names)
        ends = [
            role
            for role in _gridded(periodic, reading)
            if role not in part.first and _repeats_its_end(reading, role, lengths.get(role), part)
        ]
        domain = Domain(periodic, lengths, frozenset(ends))
        if not is_stated:  # what is thinned unevenly no longer goes round
            sizes = {role: reading.size(role) - (role in ends) for role in periodic}
            even = {role for role, size in sizes.items() if size % part.stride.get(role, 1) == 0}
            domain = Domain(periodic & even, lengths, domain.repeated_ends & even)
        domains.append(domain)
    if fields[0].grid == fields[-1].grid and domains[0].periodic == domains[-1].periodic:
        either = domains[0].repeated_ends | domains[-1].repeated_ends
        return [replace(domain, repeated_ends=either) for domain in domains]
    return domains


def _gridded(roles: frozenset[str], reading: Reading) -> list[str]:
    """Those that are axes of the array. Scattered points have no first and last."""
    is_scattered = len(reading.grid) < len(_directions(reading))
    return [] if is_scattered else sorted(roles & set(reading.roles))


def _map_axes(coordinates: Coordinates) -> tuple[list[str | None], float]:
    """Which coordinate is longitude and which latitude, and how much one whole turn is in them."""
    kinds = [meaning(array.name, array) for array in coordinates.stored]
    kinds = [kind if kind in (LONGITUDE, LATITUDE) else None for kind in kinds]
    units = {unit_of(a).lower() for a, kind in zip(coordinates.stored, kinds, strict=True) if kind}
    reach = {kind: np.abs(c).max() for kind, c in zip(kinds, coordinates.columns, strict=False)}
    north, east = reach.get(LATITUDE, 0), reach.get(LONGITUDE, 0)
    if north > 90.001 or any(kinds.count(kind) > 1 for kind in (LONGITUDE, LATITUDE)):
        return [None] * len(kinds), 360.0
    is_small_globe = units == {""} and 1.3 < north < 1.571 and 2.8 < east < 6.284
    return kinds, 2 * np.pi if is_small_globe or any(u.startswith("rad") for u in units) else 360.0


def _named(grid: Grid, coordinates: Coordinates) -> Grid:
    """A map in radians keeps the file's names, since ours stand for degrees, and states weights."""
    (kinds, turn), own = _map_axes(coordinates), [array.name for array in coordinates.stored]
    if not all(own) or len(set(own)) < len(own):
        return grid
    names = tuple(kind or name for kind, name in zip(kinds, own, strict=True))
    if turn == 360:
        return replace(grid, names=names)
    factors = [360 / turn if kind else 1 for kind in kinds]
    weights = replace(grid, points=grid.points * factors, names=names).weights
    names = tuple(f"{name} in radians" if name in kinds else name for name in names)
    return replace(grid, names=names, stated_weights=weights)


def _by_the_file(reading: Reading, part: Part) -> frozenset[str]:
    """A longitude that goes round, and axes that The Well's boundary conditions call periodic."""
    coordinates = reading.coordinates
    if coordinates is None or len(coordinates.stored) != len(reading.grid):
        return frozenset()
    (kinds, turn), found = _map_axes(coordinates), set()
    for role, kind, array, column in zip(
        SPACE, kinds, coordinates.stored, coordinates.columns, strict=False
    ):
        steps = np.diff(np.unique(column))
        if len(steps) < 3 or np.ptp(steps) >= 0.02 * steps.mean():
            continue
        lacking = (turn - steps.sum()) / steps.mean()  # 1, or 0 where the end is repeated
        goes_round = kind == LONGITUDE and min(abs(lacking), abs(lacking - 1)) < 0.1
        is_whole = part.first.get(role, reading.size(role)) >= reading.size(role)
        if (goes_round or array.attrs.get("periodic")) and is_whole:
            found.add(role)
    return frozenset(found if is_rectangular(coordinates.columns) else ())


def _repeats_its_end(reading: Reading, role: str, length: float | None, part: Part) -> bool:
    """By the coordinates, if they and the period are known, and otherwise by the values."""
    coordinates, axis = reading.coordinates, SPACE.index(role)
    if coordinates and not is_rectangular(coordinates.columns):
        return False
    if coordinates:
        kinds, turn = _map_axes(coordinates)
        period = turn if kinds[axis : axis + 1] == [LONGITUDE] else length
        if period:
            return abs(period - np.ptp(coordinates.columns[axis])) < 0.1 * period / reading.size(
                role
            )
    return _ends_agree(reading, role, part)


def _directions(reading: Reading) -> Roles:
    """In the order of the file's axes, or for scattered points in that of their coordinates."""
    if reading.coordinates and len(reading.coordinates.columns) != len(reading.grid):
        return SPACE[: len(reading.coordinates.columns)]
    return space_of(reading.roles)


def _cut(column: np.ndarray, part: Part) -> np.ndarray:
    return column[part.index(SPACE[: column.ndim])]


def _ends_agree(reading: Reading, role: str, part: Part) -> bool:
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
    if isinstance(given, str) and given.strip().lower() == "none":
        return frozenset()
    if isinstance(given, bool | np.bool_):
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
