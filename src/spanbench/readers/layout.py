"""Turn named arrays into fields: settle their axes from the headers, and only then load them."""

from dataclasses import dataclass
from itertools import product
from math import prod

import numpy as np

from spanbench.core.errors import InputError
from spanbench.readers import axes
from spanbench.readers.axes import Roles, grid_of, size_of, written
from spanbench.readers.coordinates import coordinates, read_grid
from spanbench.readers.entries import Archive, find, listing, real_values
from spanbench.readers.field import Axis, Field
from spanbench.readers.limits import check_size


@dataclass(frozen=True, eq=False)
class Reading:
    """One way to read one array."""

    key: str
    shape: tuple[int, ...]
    roles: Roles
    x: np.ndarray | None

    @property
    def count(self) -> int:
        return size_of(self.shape, self.roles, "sample")

    @property
    def grid(self) -> tuple[int, ...]:
        return grid_of(self.shape, self.roles)

    def __str__(self) -> str:
        return f"{self.key!r} {self.shape} as ({written(self.roles).replace(',', ', ')})"

    def load(self, archive: Archive, order: Roles) -> np.ndarray:
        """With its axes in `order`. One that it lacks gets length 1."""
        check_size(
            self.key,
            prod(self.shape) // self._values,
            prod(self.grid),
            self._values // prod(self.grid),
        )
        present = [role for role in self.roles if role]
        values = real_values(archive, self.key).reshape(
            [self.shape[self.roles.index(r)] for r in present]
        )
        values = values.transpose([present.index(role) for role in order if role in present])
        return values.reshape([size_of(self.shape, self.roles, role) for role in order])

    def field(self, archive: Archive) -> Field:
        """An axis of time counts as more channels."""
        values = self.load(archive, ("sample", "x", "y", "time", "channel")).reshape(self.count, -1)
        channels, step = values.shape[1] // prod(self.grid), find(archive, self.key).step
        return Field(values, self.x, None, channels, self.grid, step, str(self))

    @property
    def _values(self) -> int:
        return size_of(self.shape, self.roles, "x", "y", "channel")


def readings(
    archive: Archive,
    key: str,
    x: str | None,
    text: str | None,
    samples: Axis | None,
    leading: str = "sample",
) -> list[Reading]:
    """Those that fit the options and the coordinates. `text` is the value of `--axes`."""
    entry = find(archive, key)
    if len(entry.shape) < 2 or 0 in entry.shape:
        raise InputError(
            f"{key!r} has shape {entry.shape}: it needs an axis of samples and one of points"
        )
    own = None if samples else axes.named(entry, leading)
    if text:
        choices = [axes.stated(text, key, entry.shape)]
    else:
        choices = [own] if own else axes.possible(entry.shape) if leading == "sample" else []
    if samples and not text:
        end = 0 if samples == "rows" else -1
        choices = [roles for roles in choices if written(roles).split(",")[end] == "sample"]
    if not choices:
        example = "sample,time,x" if leading == "time" else "sample,x,y,channel"
        raise InputError(f"name the axes of {key!r} {entry.shape} with --axes, as in {example}")
    grid = read_grid(archive, x) if x else None
    found = []
    for roles in choices:
        names = [entry.dims[roles.index(role)] for role in "xy" if role in roles and entry.dims]
        is_labelled = names and all(
            name in archive and archive[name].dims == (name,) for name in names
        )
        parts = grid or (read_grid(archive, ",".join(names)) if is_labelled else None)
        if parts and "y" in roles and roles.index("y") < roles.index("x"):  # meshes, like the field
            parts = [part.swapaxes(0, 1) if part.ndim > 1 else part for part in parts]
        points = coordinates(parts, grid_of(entry.shape, roles))
        if points is not None or not parts:
            found.append(Reading(key, entry.shape, roles, points))
    if not found:
        shapes = " ".join(str(part.shape) for part in grid or [])
        tried = " or ".join(map(written, choices))
        raise InputError(
            f"the coordinates {x!r} {shapes} do not fit {key!r} {entry.shape} as {tried}"
        )
    return found


def settle(archive: Archive, of_f: list[Reading], of_u: list[Reading]) -> tuple[Reading, Reading]:
    """The one pair of readings with the same samples."""
    arrays = f"{of_f[0].key!r} {of_f[0].shape} and {of_u[0].key!r} {of_u[0].shape}"
    pairs = [(f, u) for f, u in product(of_f, of_u) if f.count == u.count]
    if len(of_f) > 1 or len(of_u) > 1:
        pairs = [(f, u) for f, u in pairs if _are_alike(f, u)]
    if not pairs:
        raise InputError(f"{arrays} hold different numbers of samples, or need --axes and --u-axes")
    likely = [pair for pair in pairs if all(axes.is_likely(r.shape, r.roles) for r in pair)]
    pairs = likely or pairs
    if len(pairs) > 1:
        options = [
            f"--axes {written(f.roles)}" + f" --u-axes {written(u.roles)}" * (f.roles != u.roles)
            for f, u in pairs
        ]
        same = " (or --samples rows, --samples columns)" * (
            len(of_f[0].shape) == 2 == len(of_u[0].shape)
        )
        raise InputError(
            f"cannot tell which axis of {arrays} holds the samples: give {' or '.join(options)}"
            f"{same}. The keys are {listing(archive)}"
        )
    return pairs[0]


def _are_alike(f: Reading, u: Reading) -> bool:
    """One file keeps its samples in one place: as far from the first axis, or from the last."""
    if f.shape == u.shape:
        return f.roles == u.roles
    ours, theirs = (written(reading.roles).split(",") for reading in (f, u))
    return any(ours[::way].index("sample") == theirs[::way].index("sample") for way in (1, -1))
