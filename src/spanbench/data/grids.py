"""Where a field's values lie: the points, how to integrate over them, and how to move to others."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from math import prod

import numpy as np

from spanbench.data import cells

# What `Grid.names` calls the coordinates of a map, whatever the file does. They are in degrees.
LONGITUDE, LATITUDE = "longitude", "latitude"
_DIGITS = 1e-5  # coordinates that agree this closely are the same: files keep few digits


@dataclass(frozen=True, eq=False)
class Grid:
    """Points in 1 to 3 dimensions: a rectangular grid with its last axis fastest, or scattered."""

    points: np.ndarray  # (size,) on a line, or else (size, dimension)
    periods: tuple[float, ...] = ()  # of each axis, 0 where it is not periodic; () for none
    is_located: bool = True  # False if a file gave no coordinates, and these are made up
    # The length, area or volume of each point, if the user or the file gave it.
    stated_weights: np.ndarray | None = None
    # The shape of points that a file keeps in rows and columns, though they form no rectangle.
    counts: tuple[int, ...] = ()
    names: tuple[str, ...] = ()  # of the coordinates, if the file has them

    @classmethod
    def even(
        cls,
        shape: Sequence[int],
        length: float | Sequence[float] = 1.0,
        periodic: bool | Sequence[bool] = False,
        *,
        is_located: bool = True,
    ) -> "Grid":
        """From 0 to `length` along each axis. A periodic axis leaves out its end point."""
        lengths = np.broadcast_to(length, len(shape)).astype(float)
        wraps = np.broadcast_to(periodic, len(shape))
        axes = [
            np.linspace(0, end, count, endpoint=not wrap)
            for count, end, wrap in zip(shape, lengths, wraps, strict=True)
        ]
        return cls(points_of(*axes), tuple((lengths * wraps).tolist()), is_located)

    @classmethod
    def single(cls) -> "Grid":
        """One point with no place, which holds plain numbers such as a table's outputs."""
        return cls(np.zeros(1), is_located=False)

    @property
    def size(self) -> int:
        return len(self.points)

    @property
    def coordinates(self) -> np.ndarray:
        """`points` as (size, dimension), on a line too."""
        return self.points.reshape(self.size, -1)

    @property
    def dimension(self) -> int:
        return self.coordinates.shape[1]

    @property
    def periodic(self) -> tuple[bool, ...]:
        return tuple(period > 0 for period in self._periods)

    @property
    def lengths(self) -> np.ndarray:
        """Of the domain along each axis."""
        return np.where(self.periodic, self._periods, np.ptp(self.coordinates, axis=0))

    @cached_property
    def axes(self) -> list[np.ndarray] | None:
        """The nodes along each axis. None for points that are scattered, or in another order."""
        columns = self.coordinates.T
        axes = [column[np.sort(np.unique(column, return_index=True)[1])] for column in columns]
        if prod(map(len, axes)) == self.size and (points_of(*axes) == self.points).all():
            return axes
        return None

    @property
    def shape(self) -> tuple[int, ...]:
        """Scattered points count as one axis."""
        return self.counts or (tuple(map(len, self.axes)) if self.axes else (self.size,))

    @property
    def is_even(self) -> bool:
        return self.axes is not None and all(
            np.abs(axis - np.linspace(axis[0], axis[-1], len(axis))).max() <= _DIGITS * np.ptp(axis)
            for axis in self.axes
        )

    @cached_property
    def weights(self) -> np.ndarray:
        """The length, area or volume that each point stands for: sum(weights * f) integrates f.

        Unless they were stated, this is the trapezoid rule on a rectangular grid, in any order,
        and its analogue on bent grids and scattered points. On a map it is the area of each cell
        on a sphere of radius 1. Without coordinates, every point counts 1.
        """
        if self.stated_weights is not None:
            return self.stated_weights
        if not self.is_located:
            return np.ones(self.size)
        axes = [np.unique(column, return_inverse=True) for column in self.coordinates.T]
        if prod(len(nodes) for nodes, _ in axes) == self.size:
            factors = [self._widths(axis, nodes)[index] for axis, (nodes, index) in enumerate(axes)]
            return np.prod(factors, axis=0)
        is_map = {*self.names} == {LONGITUDE, LATITUDE}
        points = self.on_sphere() if is_map else self.coordinates
        shape = [count for count in self.counts if count > 1]
        if len(shape) > 1:
            return cells.of_bent_grid(points.reshape(*shape, -1))
        return cells.of_scattered(points)

    def _widths(self, axis: int, nodes: np.ndarray) -> np.ndarray:
        name = self.names[axis] if self.names else ""
        if name == LATITUDE:
            return cells.along_latitude(nodes)
        if name == LONGITUDE:
            return cells.along_longitude(nodes)
        return cells.along_line(nodes, self._periods[axis])

    def on_sphere(self) -> np.ndarray:
        """The points of a map as (size, 3), on a sphere of radius 1."""
        east, north = (self.coordinates[:, self.names.index(n)] for n in (LONGITUDE, LATITUDE))
        return cells.on_unit_sphere(east, north)

    def subset(self, points: np.ndarray) -> "Grid":
        """The points with these numbers, in this order."""
        weights = None if self.stated_weights is None else self.stated_weights[points]
        return replace(self, points=self.points[points], stated_weights=weights)

    def matches(self, other: "Grid") -> bool:
        """Whether the points are the same. A line without coordinates fits any of its size."""
        if self.size != other.size:
            return False
        if self.is_unknown or other.is_unknown:
            return True
        return self.points.shape == other.points.shape and bool(
            np.abs(self.points - other.points).max() <= _DIGITS * self.lengths.max()
        )

    def can_resample(self, other: "Grid") -> bool:
        """Whether both are even grids over one domain, give or take a cell at its ends."""
        if self.is_unknown or other.is_unknown or self.periodic != other.periodic:
            return False
        if not (self.is_even and other.is_even and np.allclose(self._periods, other._periods)):
            return False
        for ours, theirs in zip(self.axes or [], other.axes or [], strict=True):
            cell = max(np.ptp(axis) / max(len(axis) - 1, 1) for axis in (ours, theirs))
            if max(abs(ours.min() - theirs.min()), abs(ours.max() - theirs.max())) > 1.01 * cell:
                return False
        return True

    def resample(self, rows: np.ndarray, to: "Grid") -> np.ndarray:
        """Flat rows with any channels: by Fourier series where periodic, else by cubic splines."""
        assert self.axes and to.axes
        values = rows.reshape(len(rows), *self.shape, -1)
        for axis, (have, want) in enumerate(zip(self.axes, to.axes, strict=True)):
            matrix = _interpolation(have, want, self._periods[axis])
            values = np.moveaxis(np.tensordot(matrix, values, (1, axis + 1)), 0, axis + 1)
        return values.reshape(len(rows), -1)

    @property
    def _periods(self) -> tuple[float, ...]:
        return self.periods or (0.0,) * self.dimension

    @property
    def is_unknown(self) -> bool:
        """A row of values with no coordinates, which need not be a grid at all."""
        return not self.is_located and self.dimension == 1 and not any(self.periodic)


def points_of(*axes: np.ndarray) -> np.ndarray:
    """(points,) for one axis, or (points, dimension) with the last axis varying fastest."""
    if len(axes) == 1:
        return axes[0]
    return np.stack(np.meshgrid(*axes, indexing="ij"), axis=-1).reshape(-1, len(axes))


def _interpolation(have: np.ndarray, want: np.ndarray, period: float) -> np.ndarray:
    """The matrix that takes values at the nodes `have` to values at `want`."""
    if period:
        modes = 2j * np.pi * np.fft.fftfreq(len(have), period / len(have))
        return (np.exp(np.outer(want, modes)) @ np.exp(-np.outer(modes, have))).real / len(have)
    from scipy.interpolate import CubicSpline

    order = np.argsort(have)
    return CubicSpline(have[order], np.eye(len(have))[order])(want)
