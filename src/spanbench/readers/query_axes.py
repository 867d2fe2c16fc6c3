"""Find the axes of a file of queries, from those of the data that they are for."""

from dataclasses import dataclass, replace
from math import prod

import numpy as np

from spanbench.data.datasets import Dataset
from spanbench.data.layouts import SPACE
from spanbench.errors import InputError
from spanbench.readers import axes
from spanbench.readers.axes import Roles, Shape, written
from spanbench.readers.layout import Reading, own_roles, readings
from spanbench.readers.parts import Part
from spanbench.readers.stored import Archive, find, in_memory, names_in


@dataclass(frozen=True)
class Expected:
    """What one query may look like."""

    pairs: Dataset
    is_stated: bool  # whether the user gave the data's axes

    @property
    def in_time(self) -> bool:
        return self.pairs.trajectory is not None

    @property
    def roles(self) -> Roles:
        """The axes of the data's file, and one for its channels if they came from several."""
        made_up = ("sample", *SPACE[: len(self.pairs.layout_f.grid.shape)])
        roles = tuple(dict.fromkeys(filter(None, self.pairs.meta.get("roles", made_up))))
        is_time_channels = "time" in roles and not self.in_time
        if self.pairs.channels[0] > 1 and "channel" not in roles and not is_time_channels:
            return (*roles, "channel")
        return roles

    @property
    def whole_grid(self) -> Shape:
        """The shape of the data's points in its file, before any stride."""
        return tuple(self.pairs.meta.get("whole_grid", self.pairs.layout_f.grid.shape))

    @property
    def grids(self) -> list[Shape]:
        grid = self.pairs.layout_f.grid
        return [grid.shape if len(self.whole_grid) > 1 else (grid.size,), self.whole_grid]

    @property
    def channel_counts(self) -> set[int]:
        """Those of a complex field may come as they are, or in two parts."""
        count = self.pairs.channels[0]
        return {count, count // 2} if self.pairs.meta.get("is_complex") else {count}

    def channels_of(self, reading: Reading) -> int:
        times = 1 if self.in_time else reading.size("time")
        return times * sum(each.size("channel") for each in reading.parts)

    def fits(self, reading: Reading) -> bool:
        grid = self.pairs.layout_f.grid
        can_be_sorted = reading.coordinates and grid.is_located and prod(reading.grid) == grid.size
        has_points = can_be_sorted or reading.grid in [*self.grids, grid.shape]
        return bool(has_points) and self.channels_of(reading) in self.channel_counts

    def fits_flat(self, reading: Reading) -> bool:
        sizes = [prod(grid) * count for grid in self.grids for count in self.channel_counts]
        is_flat = len(reading.grid) == 1 and self.channels_of(reading) == len(reading.parts)
        return is_flat and reading.grid[0] * len(reading.parts) in sizes

    def may_resample(self, reading: Reading) -> bool:
        grid = self.pairs.layout_f.grid
        if reading.coordinates:
            is_placed = len(reading.coordinates.columns) == grid.dimension
        else:  # a line without coordinates could be anything, unless it is a whole period
            is_placed = len(reading.grid) == grid.dimension and (
                grid.dimension > 1 or grid.periodic[0]
            )
        return is_placed and self.channels_of(reading) in self.channel_counts


def query_reading(
    archive: Archive, key: str, x: str | None, expected: Expected
) -> tuple[Reading, str]:
    """The most trusted way that gives the right points or can be resampled, and it in words."""
    first = names_in(archive, key)[0]
    shape = find(archive, first).shape
    tiers = [
        [reading for roles in tier for reading in _tried(archive, key, x, roles)]
        for tier in _tiers(archive, first, expected)
    ]
    for test in (expected.fits, expected.fits_flat, expected.may_resample):
        for tier in tiers:
            found = list(filter(test, tier))
            if len(found) > 1:
                found = [each for each in found if axes.is_likely(each.shape, each.roles)] or found
            if len(found) > 1:
                options = " or ".join(f"--axes {written(each.roles)}" for each in found)
                raise InputError(
                    f"cannot tell which axis of {key!r} {shape} holds the samples: give {options}"
                )
            if found and test == expected.fits_flat:
                return _unflattened(found[0], expected)
            if found:
                return found[0], str(found[0])
    form = expected.pairs.layout_f
    raise InputError(
        f"{key!r} has shape {shape}, and the data's forcings have {form.size} points: save the "
        f"queries with {form.described()}, or as a row each"
    )


def _tiers(archive: Archive, key: str, expected: Expected) -> list[list[Roles]]:
    """Names for the axes, from the most to the least trusted. Those in one tier are rivals."""
    theirs, shape = expected.roles, find(archive, key).shape
    counting = ("sample", "time") if expected.in_time else ("sample",)
    one = tuple(role for role in theirs if role not in counting)
    like_data = [
        [theirs],
        [tuple(role for role in theirs if role in (*one, "sample"))],  # states, not trajectories
        [tuple(role for role in theirs if role != "sample")],  # one trajectory
        [("sample", *one)],
        [one],
    ]
    own = own_roles(archive, key, "sample")
    named = [[tuple(filter(None, own))]] if own else []
    flat: list[list[Roles]] = [[("x",)], [(*counting, "x")]]
    others = [tuple(filter(None, roles)) for roles in axes.possible(shape)]
    if expected.is_stated:
        return [*like_data, *named, *flat, others]
    if len(shape) == 2 == len(theirs):  # nothing says that these lie as the data's do
        return [*named, others, *flat]
    return [*named, *like_data, *flat, others]


def _tried(archive: Archive, key: str, x: str | None, roles: Roles) -> list[Reading]:
    """Flat rows may lie beside the coordinates of the field that they were."""
    for coordinates in dict.fromkeys([x, None]):
        try:
            found = readings(archive, key, coordinates, written(roles))
        except InputError:
            continue
        if coordinates == x or len(found[0].grid) == 1:
            return found
    return []


def _unflattened(reading: Reading, expected: Expected) -> tuple[Reading, str]:
    """A flat row holds a sample with its axes in the data's own order, the last one fastest."""
    size = reading.grid[0]
    grid = next(
        each
        for each in expected.grids
        if size * len(reading.parts) / prod(each) in expected.channel_counts
    )
    sizes = dict(zip(SPACE, grid, strict=False)) | {"channel": size // prod(grid)}
    roles = expected.roles
    if not expected.in_time and "channel" not in roles:
        roles = tuple("channel" if role == "time" else role for role in roles)
    order = [role for role in dict.fromkeys([*roles, "channel"]) if role in sizes]
    parts = []
    for each in reading.parts:
        Part().check_size(each.key, (prod(each.shape) // size,), ("sample",), prod(each.shape))
        rows = np.moveaxis(each.array.whole(), each.roles.index("x"), -1)
        fields = in_memory(rows.reshape(-1, *(sizes[role] for role in order)))
        array = replace(each.array, shape=fields.shape, read=fields.read, dims=())
        parts.append(Reading(each.key, array, ("sample", *order)))
    shown = ", ".join(role for role in order if sizes[role] > 1)
    return replace(parts[0], channels=tuple(parts)), f"{reading}, each flat row as ({shown})"
