"""Settle the axes of named arrays from their headers, before any sample is loaded."""

from dataclasses import dataclass, replace
from itertools import product
from math import prod

import numpy as np

from spanbench.data.grids import LATITUDE, LONGITUDE
from spanbench.data.layouts import SPACE
from spanbench.errors import InputError
from spanbench.readers import axes
from spanbench.readers.axes import Roles, Shape, grid_of, size_of, written
from spanbench.readers.coordinates import Coordinates, fitted
from spanbench.readers.keys import Axis
from spanbench.readers.labels import map_coordinates, meaning, own_roles, unit_of
from spanbench.readers.stored import Archive, StoredArray, find, in_memory, listing, names_in
from spanbench.readers.values import small_array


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
    *,
    beside: Reading | None = None,
) -> list[Reading]:
    """Those that fit the options and the coordinates `x`. `text` is the value of `axes`.

    Several `keys`, joined by commas, are channels. The first that has every axis sets the sizes.
    An axis that has the name of one `beside` it, in another field, has that one's role.
    """
    arrays = {key: find(archive, key) for key in names_in(archive, keys)}
    stated, errors = axes.parsed(text) if text else (), []
    for key in sorted(arrays, key=lambda key: -len(arrays[key].dims) * arrays[key].is_labelled):
        array = arrays[key]
        try:
            if beside and array.is_labelled and sorted(array.dims) == sorted(beside.array.dims):
                choices = [tuple(beside.roles[beside.array.dims.index(dim)] for dim in array.dims)]
            else:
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


def per_point(option: str, key: str, array: StoredArray, field: Reading) -> Reading:
    """How to read a mask or weights, which have the axes of `field` or some of them."""
    space = tuple(n for n, role in zip(field.shape, field.roles, strict=True) if role in SPACE)
    if array.shape == (prod(space),) != space and not array.is_labelled:
        array = in_memory(array.whole().reshape(space))
    found = _like(field, key, array)
    if not found or found.size("channel") not in (1, sum(p.size("channel") for p in field.parts)):
        raise InputError(
            f"the {option} {key!r} has shape {array.shape}, and needs a value for each of the "
            f"{space} points of {field}"
        )
    return found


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
    own = None if samples else own_roles(array, leading)
    choices = [own] if own else axes.possible(array.shape) if leading == "sample" else []
    if samples:
        end = 0 if samples == "rows" else -1
        choices = [roles for roles in choices if written(roles).split(",")[end] == "sample"]
    if not choices:
        example = "sample,time,x" if leading == "time" else "sample,x,y,channel"
        raise InputError(f'name the axes of {key!r} {array.shape}, as in axes="{example}"')
    return choices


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
    if array.is_labelled and model.array.is_labelled:
        roles = _by_names(model, array)
        if roles is None or not _has_sizes_of(model, roles, array.shape):
            return None
        _check_coordinates(model, Reading(key, array, roles))
        return Reading(key, array, roles)
    if array.shape == model.shape:
        return Reading(key, array, model.roles)
    names = tuple(dict.fromkeys([*filter(None, model.roles), "channel"]))
    for lacking in ((), ("time",), ("sample",), ("sample", "time")):
        if array.dims and set(lacking) & set(array.dims):
            continue
        roles = axes.stated(tuple(name for name in names if name not in lacking), array.shape)
        if roles and _has_sizes_of(model, roles, array.shape):
            return Reading(key, array, roles)
    return None


def _has_sizes_of(model: Reading, roles: Roles, shape: Shape) -> bool:
    return all(
        size == model.size(role) or role == "channel" or (size == 1 and role != "sample")
        for role, size in zip(roles, shape, strict=True)
    )


def _by_names(model: Reading, array: StoredArray) -> Roles | None:
    """An axis that `model` lacks holds channels, unless it is a staggered form of one it has."""
    known = dict(zip(model.array.dims, model.roles, strict=True))
    unused = [role for dim, role in known.items() if dim not in array.dims and role in SPACE]
    roles = []
    for dim, size in zip(array.dims, array.shape, strict=True):
        said = meaning(dim, array.coords.get(dim)) or ""
        said = {LONGITUDE: "x", LATITUDE: "y", "level": "channel"}.get(said, said)
        if dim in known:
            roles.append(known[dim] or ("channel" if size > 1 else ""))
        elif size == 1 and said != "channel":
            roles.append("")
        elif said in (*SPACE[:2], "sample", "time"):
            roles.append(said)
        else:
            roles.append(unused.pop(0) if unused and said != "channel" else "channel")
    own = [role for role in roles if role not in ("", "channel")]
    return tuple(roles) if len(set(own)) == len(own) else None


def _check_coordinates(model: Reading, other: Reading) -> None:
    """Arrays from different places must lie on the same points, or within a cell if staggered."""
    ours = dict(zip(model.roles, model.array.dims, strict=True))
    for role, dim in zip(other.roles, other.array.dims, strict=True):
        a, b = model.array.coords.get(ours.get(role, "")), other.array.coords.get(dim)
        if role in ("", "channel") or not (a and b) or a is b or a.fault or b.fault:
            continue
        if a.shape != b.shape or a.unequal or a.shape[-1] < 2:
            continue
        nodes = a.whole().astype(float)
        steps = np.abs(np.diff(nodes))
        allowed = 0.01 * steps.min() if dim == ours[role] else 0.75 * steps.max()
        if np.abs(nodes - b.whole()).max() > allowed:
            raise InputError(
                f"{other.key!r} has other coordinates along {dim!r} than {model.key!r}: put them "
                "on one grid first, as xarray's reindex_like does"
            )


def _located(archive: Archive, found: list[Reading], x: str | None) -> list[Reading]:
    """With the coordinates `x`, or else with those that the file ties to the axes."""
    if x is None:
        return [_with_coordinates(each, _own_coordinates(each)) for each in found]
    arrays = {name: find(archive, name).common() for name in names_in(archive, x)}
    dims = found[0].array.dims
    if all(len(each.dims) == 1 and each.dims[0] in dims for each in arrays.values()):
        arrays = dict(sorted(arrays.items(), key=lambda item: dims.index(item[1].dims[0])))
    located = [_with_coordinates(each, arrays) for each in found]
    if not any(each.coordinates for each in located):
        shapes = " ".join(str(array.shape) for array in arrays.values())
        tried = " or ".join(written(each.roles) for each in found)
        raise InputError(
            f"the coordinates {x!r} {shapes} do not fit {found[0].key!r} {found[0].shape} "
            f"as {tried}"
        )
    return [each for each in located if each.coordinates]


def _with_coordinates(reading: Reading, arrays: Archive) -> Reading:
    """Unchanged if there are none, or if they do not fit."""
    values, dims = [], reading.array.dims
    for name, array in arrays.items():
        values.append(small_array(name, array))
        long = [dim for dim, size in zip(array.dims, array.shape, strict=False) if size > 1]
        if array.is_labelled and len(long) > 1 and {*long} <= {*dims}:
            values[-1] = values[-1].transpose(np.argsort([dims.index(dim) for dim in long]))
    found = fitted(values, list(arrays), reading.shape, reading.roles) if arrays else None
    if found is None:
        return reading
    return replace(reading, coordinates=replace(found, stored=[arrays[k] for k in found.keys]))


def _own_coordinates(reading: Reading) -> Archive:
    """Those of its axes; or those given point by point, where the axes only count the points."""
    coords = {name: each for name, each in reading.array.coords.items() if not each.fault}
    dims = [d for d, role in zip(reading.array.dims, reading.roles, strict=False) if role in SPACE]
    if not all(unit_of(coords.get(dim)) not in ("", "1") for dim in dims):
        for names in (map_coordinates(reading.array), [name for name in SPACE if name in coords]):
            if len(names) > 1 and all({*coords[name].dims} == {*dims} for name in names):
                return {name: coords[name] for name in names}
    return {dim: coords[dim] for dim in dims} if {*dims} <= {*coords} else {}


def _are_alike(f: Reading, u: Reading) -> bool:
    """One file keeps its samples in one place: as far from the first axis, or from the last."""
    if f.shape == u.shape:
        return f.roles == u.roles
    ours, theirs = (written(reading.roles).split(",") for reading in (f, u))
    if "sample" not in ours or "sample" not in theirs:
        return False
    return any(ours[::way].index("sample") == theirs[::way].index("sample") for way in (1, -1))
