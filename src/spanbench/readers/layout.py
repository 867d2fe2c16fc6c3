"""Settle the axes of named arrays from their headers, before any sample is loaded."""

from dataclasses import dataclass, replace
from itertools import product

from spanbench.data.layouts import SPACE
from spanbench.errors import InputError
from spanbench.readers import axes
from spanbench.readers.axes import Roles, Shape, grid_of, size_of, space_of, written
from spanbench.readers.coordinates import Coordinates, fitted, read_coordinates
from spanbench.readers.keys import Axis
from spanbench.readers.stored import Archive, StoredArray, find, listing, names_in


@dataclass(frozen=True, eq=False)
class Reading:
    """One way to read one array, or several that are the channels of one field."""

    key: str
    array: StoredArray
    roles: Roles
    stated: Roles = ()  # the user's names, if they gave any
    coordinates: Coordinates | None = None
    channels: tuple["Reading", ...] = ()  # if there are several arrays: each, this one among them

    @property
    def shape(self) -> Shape:
        return self.array.shape

    @property
    def grid(self) -> Shape:
        return grid_of(self.shape, self.roles)

    @property
    def parts(self) -> tuple["Reading", ...]:
        return self.channels or (self,)

    def size(self, *roles: str) -> int:
        return size_of(self.shape, self.roles, *roles)

    def __str__(self) -> str:
        return " and ".join(
            f"{part.key!r} {part.shape} as ({written(part.roles).replace(',', ', ')})"
            for part in self.parts
        )


def readings(
    archive: Archive,
    keys: str,
    x: str | None,
    text: str | None,
    samples: Axis | None = None,
    leading: str = "sample",
) -> list[Reading]:
    """Those that fit the options and the coordinates `x`. `text` is the value of `axes`.

    Several `keys`, joined by commas, are channels. The first that has every axis sets the sizes.
    """
    arrays = {key: find(archive, key) for key in names_in(archive, keys)}
    stated, errors = axes.parsed(text) if text else (), []
    for key, array in arrays.items():
        try:
            choices = _choices(archive, key, stated, samples, leading)
            found = [Reading(key, array, roles, stated) for roles in choices]
            if len(arrays) > 1:
                found = _joined(found, arrays)
            return _located(archive, found, x)
        except InputError as error:
            errors.append(error)
    raise errors[0]


def settle(archive: Archive, *fields: list[Reading]) -> tuple[Reading, ...]:
    """A reading for f, and one for u if it is given, with the same samples."""
    arrays = " and ".join(f"{found[0].key!r} {found[0].shape}" for found in fields)
    sets = [each for each in product(*fields) if each[0].size("sample") == each[-1].size("sample")]
    if any(len(found) > 1 for found in fields):
        sets = [each for each in sets if _are_alike(each[0], each[-1])]
    if not sets:
        raise InputError(f"{arrays} hold different numbers of samples, or need `axes` and `u_axes`")
    likely = [each for each in sets if all(axes.is_likely(r.shape, r.roles) for r in each)]
    if all(r.stated or axes.is_stack_of_squares(r.shape, r.roles) for r in sets[0]):
        sets = likely or sets
    if len(sets) == 1:
        return sets[0]
    options = []
    for each in dict.fromkeys([*likely, *sets]):
        f, u = written(each[0].roles), written(each[-1].roles)
        options.append(f'axes="{f}"' if f == u else f'axes="{f}" with u_axes="{u}"')
    if all(len(found[0].shape) == 2 for found in fields):
        other = ' (or samples="rows", samples="columns")'
    else:
        other = ', or for states in time use `trajectories` with axes="sample,time,x"'
    raise InputError(
        f"cannot tell which axis of {arrays} holds the samples, and which the points: give "
        f"{' or '.join(options)}{other}. The keys are {listing(archive)}"
    )


def _choices(
    archive: Archive, key: str, stated: Roles, samples: Axis | None, leading: str
) -> list[Roles]:
    array = find(archive, key)
    if 0 in array.shape or (len(array.shape) < 2 and not stated):
        raise InputError(
            f"{key!r} has shape {array.shape}: it needs an axis of samples and one of points"
        )
    if stated:
        roles = axes.stated(stated, array.shape)
        if roles is None and array.is_stack and "sample" not in stated:  # those of each array in it
            roles = axes.stated(("sample", *stated), array.shape)
        if roles is None:
            raise InputError(
                f"the axes {written(stated)!r} are {len(stated)}, and {key!r} has shape "
                f"{array.shape}"
            )
        return [roles]
    own = None if samples else own_roles(archive, key, leading)
    choices = [own] if own else axes.possible(array.shape) if leading == "sample" else []
    if samples:
        end = 0 if samples == "rows" else -1
        choices = [roles for roles in choices if written(roles).split(",")[end] == "sample"]
    if not choices:
        example = "sample,time,x" if leading == "time" else "sample,x,y,channel"
        raise InputError(f'name the axes of {key!r} {array.shape}, as in axes="{example}"')
    return choices


def own_roles(archive: Archive, key: str, leading: str) -> Roles | None:
    """By the file's names for the axes. Text along an axis names samples, or else channels."""
    array = find(archive, key)
    roles = axes.named(array.dims, array.shape, leading)
    if roles and len(space_of(roles)) == 1:
        return roles
    dims, spare = list(array.dims), ["channel"] if roles else ["sample", "channel"]
    for axis in sorted(range(len(dims)), key=lambda axis: -array.shape[axis]):
        labels = _along(archive, key, dims[axis])
        if spare and labels and archive[labels].fault and not axes.is_known(dims[axis]):
            dims[axis] = spare.pop(0)
    return axes.named(dims, array.shape, leading)


def _along(archive: Archive, key: str, dim: str) -> str | None:
    """The key of an axis's own coordinates: in the array's group, or in one above it."""
    groups = key.strip("/").split("/")[:-1]
    for depth in range(len(groups), -1, -1):
        name = "/".join([*groups[:depth], dim])
        if name in archive and archive[name].dims[:1] == (dim,):
            return name
    return f"dimensions/{dim}" if f"dimensions/{dim}" in archive else None  # as in The Well


def _joined(found: list[Reading], arrays: Archive) -> list[Reading]:
    joined = []
    for reading in found:
        parts = [_like(reading, key, array) for key, array in arrays.items()]
        if all(parts):
            joined.append(replace(reading, channels=tuple(filter(None, parts))))
    if not joined:
        raise InputError(f"as channels of one field, these need one shape: {listing(arrays)}")
    return joined


def _like(model: Reading, key: str, array: StoredArray) -> Reading | None:
    """Another channel of `model`'s field. It may be the same at all times, or in all samples."""
    if array.shape == model.shape:
        return Reading(key, array, model.roles)
    names = tuple(dict.fromkeys([*filter(None, model.roles), "channel"]))
    for lacking in ((), ("time",), ("sample",), ("sample", "time")):
        if array.dims and set(lacking) & set(array.dims):
            continue
        roles = axes.stated(tuple(name for name in names if name not in lacking), array.shape)
        if roles and all(
            size == model.size(role) or role == "channel" or (size == 1 and role != "sample")
            for role, size in zip(roles, array.shape, strict=True)
        ):
            return Reading(key, array, roles)
    return None


def _located(archive: Archive, found: list[Reading], x: str | None) -> list[Reading]:
    """With the coordinates `x`, or else with those that the file ties to the axes."""
    if x is None:
        return [replace(each, coordinates=_own_coordinates(archive, each)) for each in found]
    names = names_in(archive, x)
    arrays = read_coordinates(archive, names)
    dims = found[0].array.dims
    tied = [find(archive, name).dims for name in names]
    if len(names) > 1 and all(len(each) == 1 and each[0] in dims for each in tied):
        order = sorted(range(len(names)), key=lambda at: dims.index(tied[at][0]))
        names, arrays = [names[at] for at in order], [arrays[at] for at in order]
    located = [replace(r, coordinates=fitted(arrays, names, r.shape, r.roles)) for r in found]
    if not any(each.coordinates for each in located):
        shapes = " ".join(str(array.shape) for array in arrays)
        tried = " or ".join(written(each.roles) for each in found)
        raise InputError(
            f"the coordinates {x!r} {shapes} do not fit {found[0].key!r} {found[0].shape} "
            f"as {tried}"
        )
    return [each for each in located if each.coordinates]


def _own_coordinates(archive: Archive, reading: Reading) -> Coordinates | None:
    dims = zip(reading.array.dims, reading.roles, strict=False)
    found = [_along(archive, reading.key, dim) for dim, role in dims if role in SPACE]
    names = [name for name in found if name and not archive[name].fault]
    if not names or len(names) < len(found):
        return None
    return fitted(read_coordinates(archive, names), names, reading.shape, reading.roles)


def _are_alike(f: Reading, u: Reading) -> bool:
    """One file keeps its samples in one place: as far from the first axis, or from the last."""
    if f.shape == u.shape:
        return f.roles == u.roles
    ours, theirs = (written(reading.roles).split(",") for reading in (f, u))
    if "sample" not in ours or "sample" not in theirs:
        return False
    return any(ours[::way].index("sample") == theirs[::way].index("sample") for way in (1, -1))
