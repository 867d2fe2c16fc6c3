"""Load a field whose axes are settled, as flat rows and the form that they have."""

from dataclasses import dataclass, replace
from math import prod

import numpy as np

from spanbench.data.grids import Grid
from spanbench.data.layouts import POINTS, SPACE, Layout
from spanbench.errors import InputError
from spanbench.readers.axes import ROLES, Roles, size_of
from spanbench.readers.domains import Domain
from spanbench.readers.layout import Reading
from spanbench.readers.parts import Part
from spanbench.readers.stored import stacked
from spanbench.readers.values import is_complex, precision_of, refuse_gaps


@dataclass(frozen=True, eq=False)
class Field:
    rows: np.ndarray  # in the file's type; for trajectories, the states of one after another's
    lengths: list[int]  # how many rows each trajectory has; for pairs, 1 for each sample
    form: Layout
    missing: np.ndarray  # flags for the values that no sample has, which are read as 0
    precision: float
    type_name: str
    notes: list[str]  # on how it was read


@dataclass(frozen=True, eq=False)
class _Channels:
    """What one array adds to a field."""

    values: np.ndarray  # (states, points, channels)
    missing: np.ndarray  # (points, channels)
    precision: float
    type_name: str


def load_field(
    reading: Reading,
    part: Part,
    domain: Domain,
    *,
    in_time: bool = False,
    least_masked: int = 2,
) -> Field:
    """Unless it is `in_time`, an axis of time counts as more channels.

    A point that is missing in `least_masked` states
    or more, and present in none, is masked.
    """
    pieces = [_pieces(each, part, in_time) for each in reading.parts]
    shapes = [part.shape(piece.shape, piece.roles) for piece in _pieces(reading, part, in_time)]
    channels = sum(each.size("channel") for each in reading.parts)
    count = sum(map(prod, shapes)) // reading.size("channel") * channels
    part.check_size(reading.key, reading.shape, reading.roles, count)
    domain.check_wrapping(reading, part)
    grid = domain.grid(reading, part)
    sizes = [[size_of(shape, reading.roles, role) for role in ROLES[:-1]] for shape in shapes]
    loaded = [_load(each, sizes, part, least_masked) for each in pieces]
    notes = [reading.coordinates.note] if reading.coordinates else []
    if words := part.described(reading.shape, reading.roles):
        notes.append(f"read in part: {words}")

    values = _joined([each.values for each in loaded], axis=-1)
    missing = _joined([each.missing for each in loaded], axis=-1)
    if is_complex(values):
        values = np.stack([values.real, values.imag], axis=-1).reshape(*values.shape[:2], -1)
        missing = missing.repeat(2, axis=-1)
        notes.append("complex, so each channel is two: its real part, then its imaginary part")
    elif values.dtype.kind == "c":
        values = values.real
        notes.append("its imaginary part is negligible, and is left out")
    if missing.any():
        notes.append(f"{missing.any(axis=1).sum():,} points are missing in every sample: read as 0")

    lengths = [times for samples, times, *_ in sizes for _ in range(samples)]
    if not in_time and "time" in reading.roles:
        values = values.reshape(len(lengths), lengths[0], grid.size, -1).swapaxes(1, 2)
        missing, lengths = np.tile(missing, lengths[0]), [1] * len(lengths)
        notes.append("its times count as channels")
    rows = values.reshape(sum(lengths), -1)
    form = _form(reading, grid, rows.shape[1] // grid.size, in_time)
    precision, type_name = max(each.precision for each in loaded), loaded[0].type_name
    notes = list(filter(None, notes))
    return Field(rows, lengths, form, missing.ravel(), precision, type_name, notes)


def described(name: str, source: str, form: Layout, count: str, notes: list[str]) -> str:
    """A line that says how a field was read."""
    grid = form.grid
    shape = (grid.size,) if POINTS in form.axes else grid.shape
    words = [count, f"{' x '.join(map(str, shape))} points"]
    if form.channels > 1:
        words.append(f"{form.channels} channels")
    spans = [
        f"[{column.min():.4g}, {column.min() + length:.4g}{')' if wraps else ']'}"
        for column, length, wraps in zip(
            grid.coordinates.T, grid.lengths, grid.periodic, strict=True
        )
    ]
    if grid.is_located:
        words.append(f"on {' x '.join(spans)}")
    else:
        words.append(
            "no coordinates" if grid.is_unknown else f"no coordinates: put on {' x '.join(spans)}"
        )
    if periodic := [axis for axis, wraps in zip(SPACE, grid.periodic, strict=False) if wraps]:
        words.append(f"periodic in {' and '.join(periodic)}")
    return "; ".join([f"{name} is {source}: {', '.join(words)}", *notes])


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


def _load(pieces: list[Reading], sizes: list[list[int]], part: Part, least: int) -> _Channels:
    """`sizes` has those of each piece's axes, less channels. What lacks an axis is repeated."""
    key, roles = pieces[0].key, pieces[0].roles
    index = part.index(roles)
    arrays = [piece.array.read(index) for piece in pieces]
    if len(arrays) < len(sizes) and "time" not in roles:  # constant in time, beside unequal lengths
        has_samples = roles[0] == "sample"
        arrays = [arrays[0][n : n + 1] if has_samples else arrays[0] for n in range(len(sizes))]
    try:
        states = [_states(array, roles, size) for array, size in zip(arrays, sizes, strict=True)]
    except ValueError as error:
        raise InputError(f"{key!r} has other numbers of times than the other channels") from error
    values = _joined(states, axis=0)
    missing = np.zeros(values.shape[1:], bool)
    if not np.isfinite(values).all():
        missing = np.isnan(values).all(axis=0) & (len(values) >= least)
        missing &= ~missing.all(axis=0)  # a whole channel is no mask
        if not (np.isfinite(values) | missing).all():
            _refuse_first_gap(key, arrays, roles, part, bool(missing.any()))
        values = np.where(missing, 0, values)
    array = pieces[0].array
    return _Channels(
        values, missing, precision_of(array, values), array.type_name or values.dtype.name
    )


def _refuse_first_gap(
    key: str, arrays: list[np.ndarray], roles: Roles, part: Part, is_masked: bool
) -> None:
    """Name a value that is missing in some states only, if there is one, before any other."""
    states = tuple(axis for axis, role in enumerate(roles) if role in ("sample", "time"))
    for skips_mask in (is_masked, False):
        for number, array in enumerate(arrays):
            gaps = ~np.isfinite(array)
            if skips_mask:
                gaps &= ~np.isnan(array).all(axis=states, keepdims=True)
            refuse_gaps(
                key if len(arrays) == 1 else f"{key}[{number}]", array, gaps, part.index(roles)
            )


def _states(array: np.ndarray, roles: Roles, sizes: list[int]) -> np.ndarray:
    """As (samples times times, points, channels)."""
    order = sorted(range(array.ndim), key=lambda axis: ROLES.index(roles[axis] or "channel"))
    values = array.transpose(order).reshape([size_of(array.shape, roles, role) for role in ROLES])
    if list(values.shape[:-1]) != sizes:
        values = np.broadcast_to(values, (*sizes, values.shape[-1]))
    return values.reshape(prod(sizes[:2]), prod(sizes[2:]), -1)


def _joined(arrays: list[np.ndarray], axis: int) -> np.ndarray:
    return arrays[0] if len(arrays) == 1 else np.concatenate(arrays, axis=axis)


def _form(reading: Reading, grid: Grid, channels: int, in_time: bool) -> Layout:
    """The user's own order of axes, completed as `Layout` needs it."""
    axes = list(reading.roles)
    if "sample" not in axes:
        axes = ["sample", *(axes if axes[0] else axes[1:])]
    if "time" in axes and not in_time:
        if reading.size("channel") > 1:
            axes.remove("time")
        else:
            axes = ["channel" if axis == "time" else axis for axis in axes if axis != "channel"]
    if "channel" not in axes and "channel" in reading.stated:
        later = reading.stated[reading.stated.index("channel") + 1 :]
        axes.insert(axes.index(later[0]) if later else len(axes), "channel")
    if "channel" not in axes and "" in axes:
        axes[axes.index("")] = "channel"
    if "channel" not in axes and channels > 1:
        axes.append("channel")
    if len(reading.grid) < len(grid.shape):  # a list of points that happen to form a grid
        axes[axes.index("x")] = POINTS
    return Layout(grid, channels, tuple(dict.fromkeys(filter(None, axes))))
