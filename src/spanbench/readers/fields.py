"""Load a field whose axes are settled, as flat rows and their layout."""

from dataclasses import dataclass, replace
from math import prod

import numpy as np

from spanbench.data.grids import Grid
from spanbench.data.layouts import POINTS, SPACE, Layout
from spanbench.errors import InputError
from spanbench.readers.axes import ROLES, Roles, size_of
from spanbench.readers.domains import Domain
from spanbench.readers.labels import time_coordinate
from spanbench.readers.layout import Reading
from spanbench.readers.missing import doubt
from spanbench.readers.parts import Part
from spanbench.readers.stored import stacked
from spanbench.readers.values import first_place, is_complex, precision_of

FINITE = "finite"  # as the option `mask`: whatever is NaN does not count


@dataclass(frozen=True, eq=False)
class Field:
    rows: np.ndarray  # in the file's type; for trajectories, the states of one after another's
    lengths: list[int]  # how many rows each trajectory has; for pairs, 1 for each sample
    layout: Layout
    part: Part  # of the file's array
    missing: np.ndarray  # flags for the values that no sample has, which are read as 0
    mask: np.ndarray | None  # True where a value counts: one row for all, or a row for each
    precision: float
    notes: list[str]  # on how it was read


def load_field(
    reading: Reading,
    part: Part,
    domain: Domain,
    *,
    in_time: bool = False,
    mask: Reading | str | None = None,
) -> Field:
    """A row is a sample with all its times, or if `in_time` one state of a trajectory."""
    notes = [reading.coordinates.note] if reading.coordinates else []
    if words := part.described(reading.shape, reading.roles):
        notes.append(f"read in part: {words}")
    part = domain.without_ends(reading, part)
    sizes = _sizes(reading, part, in_time)
    count = sum(map(prod, sizes)) * sum(each.size("channel") for each in reading.parts)
    part.check_size(reading.key, reading.shape, reading.roles, count)
    grid = domain.grid(reading, part)
    lengths = [times for samples, times, *_ in sizes for _ in range(samples)]

    counted = _stated_mask(mask, reading, part, in_time) if isinstance(mask, Reading) else None
    loaded: list[np.ndarray] = []
    levels = []
    for each in reading.parts:
        values = on_points(each, reading, part, in_time=in_time)
        values = np.broadcast_to(values, (sum(lengths), *values.shape[1:]))
        if not np.isfinite(values).all():
            own, start = counted, sum(other.shape[-1] for other in loaded)
            if counted is not None and counted.shape[-1] > 1:
                own = counted[..., start : start + values.shape[-1]]
            _check_gaps(each, part, values, lengths, np.False_ if mask == FINITE else own)
        loaded.append(values)
        levels.append(precision_of(each.array, values))
    values = np.concatenate(loaded, axis=-1)
    del loaded
    gaps = np.isnan(values)
    values[gaps] = 0
    counted = ~gaps if counted is None else counted & ~gaps
    missing = gaps.all(axis=0)
    if gaps.any():
        notes.append(_described_gaps(gaps, missing))

    if is_complex(values):
        values = np.stack([values.real, values.imag], axis=-1).reshape(*values.shape[:2], -1)
        missing, counted = missing.repeat(2, axis=-1), counted.repeat(2, axis=-1)
        notes.append("complex, so each channel is two: its real part, then its imaginary part")
    elif values.dtype.kind == "c":
        values = values.real
        notes.append("its imaginary part is negligible, and is left out")
    times = 1 if in_time else lengths[0]
    rows, counted = (_as_rows(each, times) for each in (values, counted))
    layout = _layout(reading, grid, rows.shape[1] // grid.size, times, in_time)
    if ends := domain.repeated_ends & set(reading.roles):
        layout = replace(layout, repeats_end=tuple(sorted(map(SPACE.index, ends))))
        notes.append(
            f"the last point along {' and '.join(sorted(ends))} repeats the first: it counts once, "
            "and a model or a solver still gets it"
        )
    return Field(
        rows=rows,
        lengths=lengths if in_time else [1] * len(lengths),
        layout=layout,
        part=part,
        missing=np.tile(missing, times).ravel(),
        mask=_shortest(counted),
        precision=max(levels),
        notes=list(filter(None, notes)),
    )


def on_points(array: Reading, field: Reading, part: Part, *, in_time: bool = False) -> np.ndarray:
    """An array that goes with `field`, as (states, points, channels).

    It is repeated along the axes that it lacks, but if it is the same in all states, there is one.
    """
    sizes, roles = _sizes(field, part, in_time), array.roles
    blocks = [piece.array.read(part.index(roles)) for piece in _pieces(array, part, in_time)]
    if array.size("sample", "time") == 1:
        sizes = [[1, 1, *sizes[0][2:]]]
    elif len(blocks) < len(sizes) and "time" not in roles:  # beside trajectories of unequal length
        blocks = [blocks[0][n : n + 1] for n in range(len(sizes))]
    try:
        states = [_states(block, roles, size) for block, size in zip(blocks, sizes, strict=True)]
    except ValueError as error:
        raise InputError(f"{array.key!r} has other numbers of times than {field.key!r}") from error
    return states[0] if len(states) == 1 else np.concatenate(states)


def places_of(field: Field) -> np.ndarray:
    """For each row, its number along the file's samples, and along its times."""
    samples = np.arange(len(field.lengths)).repeat(field.lengths)
    times = np.concatenate([np.arange(length) for length in field.lengths])
    return np.c_[samples, times] * [field.part.stride.get(role, 1) for role in ROLES[:2]]


def times_of(reading: Reading, part: Part, role: str = "time") -> tuple[np.ndarray | None, str]:
    """The file's time for each state that was read, and its unit. `role` is the axis of time."""
    dims = dict(zip(reading.roles, reading.array.dims, strict=False))
    coordinate = time_coordinate(reading.array, dims.get(role, ""))
    if coordinate is None or not reading.array.is_labelled:
        return None, ""
    unit, index = str(coordinate.attrs.get("units", "")), part.along(role)
    if coordinate.unequal:
        runs = coordinate.unequal[part.along("sample")]
        return np.concatenate([each.whole()[index] for each in runs]), unit
    samples = reading.size("sample") if role == "time" else 1
    times = np.broadcast_to(coordinate.whole(), (samples, reading.size(role)))
    return times[part.along("sample") if role == "time" else slice(None), index].ravel(), unit


def _sizes(reading: Reading, part: Part, in_time: bool) -> list[list[int]]:
    """Of each piece that is read, along sample, time, x, y and z."""
    shapes = [part.shape(piece.shape, piece.roles) for piece in _pieces(reading, part, in_time)]
    return [[size_of(shape, reading.roles, role) for role in ROLES[:-1]] for shape in shapes]


def _pieces(reading: Reading, part: Part, in_time: bool) -> list[Reading]:
    """The array whole, or trajectories of unequal length one by one."""
    arrays = reading.array.unequal
    if not arrays:
        return [reading]
    axes = [axis for axis, role in enumerate(reading.roles[1:]) if role != "time" or not in_time]
    if reading.roles[0] != "sample" or len({tuple(a.shape[i] for i in axes) for a in arrays}) > 1:
        shapes = ", ".join(map(str, list(dict.fromkeys(array.shape for array in arrays))[:5]))
        raise InputError(
            f"the arrays in {reading.key!r} differ in shape: {shapes}. Only trajectories may, and "
            "only in their number of times"
        )
    return [replace(reading, array=stacked([array])) for array in arrays[part.along("sample")]]


def _states(array: np.ndarray, roles: Roles, sizes: list[int]) -> np.ndarray:
    """As (samples times times, points, channels)."""
    order = sorted(range(array.ndim), key=lambda axis: ROLES.index(roles[axis] or "channel"))
    values = array.transpose(order).reshape([size_of(array.shape, roles, role) for role in ROLES])
    values = np.broadcast_to(values, (*sizes, values.shape[-1]))
    return values.reshape(prod(sizes[:2]), prod(sizes[2:]), -1)


def _as_rows(states: np.ndarray, times: int) -> np.ndarray:
    """Each row holds `times` of these (states, points, channels), side by side at every point."""
    count = len(states) // times
    return states.reshape(count, times, *states.shape[1:]).swapaxes(1, 2).reshape(count, -1)


def _shortest(mask: np.ndarray) -> np.ndarray | None:
    """None if every value counts, and one row if all are the same."""
    if mask.all():
        return None
    return mask[:1].copy() if (mask == mask[0]).all() else mask


def _stated_mask(mask: Reading, reading: Reading, part: Part, in_time: bool) -> np.ndarray:
    values = on_points(mask, reading, part, in_time=in_time)
    if values.dtype != bool and not ((values == 0) | (values == 1) | np.isnan(values)).all():
        raise InputError(f"the mask {mask.key!r} must hold True and False, or 1 and 0")
    return values == 1


def _check_gaps(
    reading: Reading,
    part: Part,
    values: np.ndarray,
    lengths: list[int],
    counted: np.ndarray | np.bool_ | None,
) -> None:
    """Refuse what is not finite, unless it looks like a mask or lies where nothing is `counted`."""
    gaps = np.isnan(values) & (True if counted is None else counted)
    if np.isinf(values).any():
        what, flags, why = "infinity", np.isinf(values), ""
    elif reason := gaps.any() and doubt(
        values, gaps, lengths, is_labelled=reading.array.is_labelled
    ):
        extra = gaps & ~gaps.all(axis=0)
        what, flags = "NaN", extra if extra.any() else gaps
        why = (
            f". It may be from a run that blew up, since {reason}. Leave that sample out, or if "
            f'the values are missing on purpose, give mask="{FINITE}". Fill values, and those '
            "outside a valid range, count as NaN"
        )
    else:
        return
    state, point, channel = first_place(flags)
    sample = int(np.searchsorted(np.cumsum(lengths), state, side="right"))
    place = {"sample": sample, "time": state - sum(lengths[:sample]), "channel": channel}
    shape = part.shape(reading.grid, SPACE[: len(reading.grid)])
    place |= dict(zip(SPACE, map(int, np.unravel_index(point % prod(shape), shape)), strict=False))
    index = [int(place.get(role, 0) * part.stride.get(role, 1)) for role in reading.roles]
    raise InputError(
        f"{reading.key!r} holds {what} at index {index}, counting from 0 ({flags.sum():,} such "
        f"values in all){why}"
    )


def _described_gaps(gaps: np.ndarray, missing: np.ndarray) -> str:
    if (gaps == missing).all():
        return f"{missing.any(axis=1).sum():,} points are missing in every sample: read as 0"
    counts = gaps.any(axis=2).sum(axis=1)
    return f"each sample misses from {counts.min():,} to {counts.max():,} points: read as 0"


def _layout(reading: Reading, grid: Grid, channels: int, times: int, in_time: bool) -> Layout:
    """The user's own order of axes, completed as `Layout` needs it."""
    axes = list(reading.roles)
    if "sample" not in axes:
        axes = ["sample", *(axes if axes[0] else axes[1:])]
    if "time" in axes and not in_time:
        if channels == times and "channel" not in axes:  # a model sees no difference
            axes[axes.index("time")] = "channel"
        elif times == 1:
            axes.remove("time")
    if "channel" not in axes and "channel" in reading.stated:
        later = [axis for axis in reading.stated[reading.stated.index("channel") :] if axis in axes]
        axes.insert(axes.index(later[0]) if later else len(axes), "channel")
    if "channel" not in axes and "" in axes:
        axes[axes.index("")] = "channel"
    if "channel" not in axes and channels > 1:
        axes.append("channel")
    if len(reading.grid) < len(grid.shape):  # a list of points that happen to form a grid
        axes[axes.index("x")] = POINTS
    return Layout(grid, channels, tuple(dict.fromkeys(filter(None, axes))), times=times)
