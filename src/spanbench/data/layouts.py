"""How a field is laid out: in our flat rows, and in the arrays of a user's files and code."""

import sys
from dataclasses import dataclass, replace
from functools import cached_property
from math import prod
from typing import Any

import numpy as np

from spanbench.data.grids import Grid, points_of
from spanbench.errors import InputError

SPACE = ("x", "y", "z")
# Two more axes that a model may want: all points in one, and all points and channels in one.
POINTS, VALUES = "points", "values"
ROWS = ("sample", VALUES)
# What a user's function may call the argument that takes the points.
COORDINATES = ("x", "xs", "y", "grid", "points", "coords", "coordinates", "pos", "mesh", "nodes")
_ROUNDING = 1e-6  # an imaginary part this small beside the real one is what an FFT leaves


@dataclass(frozen=True, eq=False)
class Layout:
    """We keep a flat row for each sample: point by point, and within a point channel by channel.

    `axes` is the order that the user has, such as ("sample", "channel", "x", "y"). It holds
    "sample", and "channel" if there are several. Scattered points lie along "x". For trajectories
    it also holds "time", which only a stack of several states has. Where one sample has several
    `times`, "time" is an axis of every batch.
    """

    grid: Grid
    channels: int = 1
    axes: tuple[str, ...] = ROWS
    # A name for each channel, if they have any. Channels of one name, such as the time slices of a
    # solution, are one field and are measured together.
    names: tuple[str, ...] = ()
    # If one sample holds several times: how many. We store its channels time by time.
    times: int = 1
    # The periodic axes, by number, along which the user's arrays repeat the first point at the end.
    # Our rows and `grid` hold each point once.
    repeats_end: tuple[int, ...] = ()

    @property
    def batch_axes(self) -> list[str]:
        """The axes of a batch of samples, as a model gets it."""
        return [axis for axis in self.axes if axis != "time" or self.times > 1]

    @cached_property
    def users_grid(self) -> Grid:
        """The points of the user's arrays: `grid`, with any end points that they repeat."""
        if not self.repeats_end:
            return self.grid
        axes = list(self.grid.axes or [])
        for at in self.repeats_end:
            end = axes[at][0] + np.copysign(self.grid.periods[at], axes[at][1] - axes[at][0])
            axes[at] = np.append(axes[at], end)
        return Grid(points_of(*axes), is_located=self.grid.is_located, names=self.grid.names)

    @property
    def size(self) -> int:
        return self.grid.size * self.channels

    def named_channels(self, lone: str = "u") -> dict[str, list[int]]:
        """The numbers of the channels under each name. Those with no names are u, or u0, u1, ..."""
        numbered = [f"{lone}{n}" for n in range(self.channels)] if self.channels != 1 else [lone]
        found: dict[str, list[int]] = {}
        for number, name in enumerate(self.names or numbered):
            found.setdefault(name, []).append(number)
        return found

    def fields(self, rows: Any) -> Any:
        """As (samples, *grid, channels)."""
        return rows.reshape(len(rows), *self.grid.shape, self.channels)

    def shape(self, count: int) -> tuple[int, ...]:
        """Of `count` samples in the user's axes."""
        sizes = self._sizes(count)
        return tuple(sizes[axis] for axis in self.batch_axes)

    def arrange(self, rows: Any) -> Any:
        """An array or tensor of rows, or (samples, times, values), in the user's axes."""
        sizes, theirs = self._sizes(len(rows)), self.batch_axes
        if rows.ndim == 3:
            sizes["time"], theirs = rows.shape[1], list(self.axes)
        if self.repeats_end:
            rows = rows[..., self._columns_with_ends]
        ours = self._in_our_order(theirs)
        values = rows.reshape([sizes[axis] for axis in ours])
        return _transposed(values, [ours.index(axis) for axis in theirs])

    def sample(self, row: np.ndarray) -> np.ndarray:
        """A copy of one row in the user's axes, without the axis of samples."""
        axis = np.not_equal(self.shape(1), self.shape(2)).argmax()
        return self.arrange(row[None]).take(0, axis=int(axis))

    @property
    def space_axes(self) -> list[str]:
        """The user's axes of points."""
        return [axis for axis in self.axes if axis in SPACE] or [POINTS]

    def points(self) -> np.ndarray:
        """What a solver or a quantity gets as `x`: `coordinates`, or on a line a plain vector."""
        return self.coordinates()[..., 0] if self.grid.dimension == 1 else self.coordinates()

    def fits(self, values: Any, count: int) -> bool:
        """Whether `values` holds `count` samples in the user's axes, but for any of length 1."""
        return _without_ones(values.shape) == _without_ones(self.shape(count))

    def rows(self, values: Any, count: int) -> Any:
        """The inverse of `arrange`, for an array or tensor that `fits`."""
        order = [self.batch_axes.index(axis) for axis in self._in_our_order(self.batch_axes)]
        values = _transposed(values.reshape(self.shape(count)), order)
        if self.repeats_end:
            values = values.reshape(count, *self.users_grid.shape, self.channels)
            values = values[(slice(None), *map(slice, self.grid.shape))]
        return values.reshape(count, self.size)

    def read(self, values: Any, name: str) -> np.ndarray:
        """Rows from a batch that a user gives, or from one sample. They may hold NaN."""
        array = real_array(values, name)
        count = max(array.size // prod(self.shape(1)), 1)
        if not self.fits(array, count):
            raise InputError(f"{name} must have {self.described()}, not shape {array.shape}")
        return self.rows(array, count)

    def coordinates(self) -> np.ndarray:
        """The user's axes of points, and then one for x, y and z."""
        grid = self.users_grid
        located = Layout(grid, grid.dimension, ("sample", *self.space_axes, "channel"))
        return located.arrange(grid.points.reshape(1, -1))[0].copy()

    def with_channel_axis(self) -> "Layout":
        """Last, if there are several channels and `axes` has no place for them."""
        if self.channels == 1 or "channel" in self.axes or VALUES in self.axes:
            return self
        return replace(self, axes=(*self.axes, "channel"))

    def described(self, count: int | str = "N") -> str:
        """Such as "the axes (sample, x) = (N, 128)"."""
        names = self.batch_axes
        sizes = self._sizes(0) | {"sample": count}
        return f"the axes ({', '.join(names)}) = ({', '.join(str(sizes[n]) for n in names)})"

    def _sizes(self, count: int) -> dict[str, int]:
        shape, times = self.users_grid.shape, self.times if "time" in self.axes else 1
        sizes = {"sample": count, "time": times, "channel": self.channels // times}
        sizes |= {POINTS: prod(shape), VALUES: prod(shape) * self.channels}
        return sizes | dict(zip(SPACE, shape, strict=False))

    def _in_our_order(self, axes: list[str]) -> list[str]:
        points = (*SPACE, POINTS, VALUES)
        inner = (*points, "time") if self.times > 1 else ("time", *points)
        return [axis for axis in ("sample", *inner, "channel") if axis in axes]

    @cached_property
    def _columns_with_ends(self) -> np.ndarray:
        """For each value of a user's sample, in our order, the column of our row that holds it."""
        columns = np.arange(self.size).reshape(*self.grid.shape, self.channels)
        ends = [(0, int(axis in self.repeats_end)) for axis in range(columns.ndim)]
        return np.pad(columns, ends, mode="wrap").ravel()


NO_FIELD = Layout(Grid.single(), channels=0)  # the f of a design table, which has no columns


def as_array(values: Any) -> np.ndarray:
    """Anything like an array, as one. A tensor may be on any device, and may have gradients."""
    torch = sys.modules.get("torch")
    if torch and torch.is_tensor(values):
        # NumPy has no bfloat16, and float32 holds every such value exactly.
        return (values.float() if values.dtype == torch.bfloat16 else values).numpy(force=True)
    return np.asarray(values)


def real_answer(given: Any) -> Any:
    """What a user's model or solver gave, as a real array or tensor, or a line on what it is."""
    if isinstance(given, list) and not any(hasattr(item, "detach") for item in given):
        given = np.asarray(given)
    if not hasattr(given, "shape"):
        keys = f" with the keys {', '.join(map(repr, given))}" if isinstance(given, dict) else ""
        kind = "None" if given is None else f"a {type(given).__name__}{keys}"
        raise InputError(f"gave {kind}, and must give one array")
    values = given if hasattr(given, "detach") else np.asarray(given)
    if "complex" not in str(values.dtype):
        return values
    if abs(values.imag).max() > _ROUNDING * abs(values.real).max():
        raise InputError("gave complex values; load the two parts as channels, and give those")
    return values.real


def real_array(values: Any, name: str) -> np.ndarray:
    try:
        array = as_array(values)
    except ValueError as error:
        raise InputError(f"the rows of {name} differ in length") from error
    if array.dtype.kind not in "biuf":
        raise InputError(f"{name} must hold real numbers, not {array.dtype}")
    return array


def _transposed(values: Any, order: list[int]) -> Any:
    return values.transpose(order) if isinstance(values, np.ndarray) else values.permute(order)


def _without_ones(shape: tuple[int, ...]) -> list[int]:
    return [size for size in shape if size != 1]
