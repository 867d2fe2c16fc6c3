"""An array in a file, known from its header and loaded on demand, whole or in part."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from fnmatch import fnmatchcase
from math import prod
from typing import Any

import numpy as np

from spanbench.data.layouts import as_array
from spanbench.errors import InputError
from spanbench.readers import limits

Index = tuple[slice, ...]  # one for each axis


@dataclass(frozen=True, eq=False)
class StoredArray:
    shape: tuple[int, ...]
    read: Callable[[Index], np.ndarray]
    fault: str | None = None  # why it cannot serve as numbers, if it cannot
    dims: tuple[str, ...] = ()  # the names of its axes, if the file has them
    step: float = 0  # the `scale_factor` of packed integers
    type_name: str | None = None  # where NumPy has no such type
    labels: tuple[str, ...] = ()  # the names of its samples, if the file has them
    is_stack: bool = False  # of several arrays, along its first axis
    # If it stacks arrays that differ in shape: those. Its own shape is then their largest.
    unequal: tuple["StoredArray", ...] = ()
    name: str = ""  # the variable's own, without its group
    is_whole_file: bool = False  # the file holds nothing else, and `name` is the file's
    # What NetCDF, Zarr, xarray and The Well add: `dims` can then be believed, and so can these.
    is_labelled: bool = False
    attrs: Mapping[str, Any] = field(default_factory=dict)
    coords: Mapping[str, "StoredArray"] = field(default_factory=dict)
    bounds: "StoredArray | None" = None  # of the cells along a coordinate
    areas: "StoredArray | None" = None  # of the cells of a field
    is_auxiliary: bool = False  # a coordinate or the like, and no data
    sources: tuple["StoredArray", ...] = ()  # in each file of a pattern, if joining added an axis

    def whole(self) -> np.ndarray:
        if prod(self.shape) > limits.MAX_VALUES:
            raise InputError(
                f"{self.name or 'an array'!r} has shape {self.shape}, past the limit of "
                f"{limits.MAX_VALUES:,} values"
            )
        return self.read((slice(None),) * len(self.shape))

    def common(self) -> "StoredArray":
        """As each file of a pattern holds it, for an array that must be the same in all."""
        return shared(self.sources) if self.sources else self


Archive = dict[str, StoredArray]


def fault_of(dtype: np.dtype) -> str | None:
    if dtype.kind in "biufc":
        return None
    return f"holds {'text' if dtype.kind in 'SU' else dtype.name + ' values'}, not real numbers"


def unmasked(values: Any) -> Any:
    """NaN in place of what a masked array hides, which NumPy would otherwise read as data."""
    return np.where(values.mask, np.nan, values.data) if np.ma.is_masked(values) else values


def in_memory(values: Any, dims: tuple[str, ...] = ()) -> StoredArray:
    """An array or a tensor. What is read from it is a copy, so its owner may go on changing it."""
    if not hasattr(values, "detach"):  # of a tensor, only the part that is read leaves its device
        values = np.asarray(unmasked(values))
    return StoredArray(
        tuple(values.shape),
        lambda index: np.array(as_array(values[index])),
        fault_of(values.dtype) if isinstance(values, np.ndarray) else None,
        dims,
        type_name="bfloat16" if str(values.dtype) == "torch.bfloat16" else None,
    )


def stacked(parts: Sequence[StoredArray], dim: str = "sample") -> StoredArray:
    """Along a new first axis. Labelled arrays keep their labels, and that axis is named `dim`."""
    first, shapes = parts[0], {part.shape for part in parts}
    fault = next((part.fault for part in parts if part.fault), None)
    if len(set(map(len, shapes))) > 1:
        fault = f"stacks arrays with different numbers of axes: {', '.join(map(str, shapes))}"
    is_labelled = all(part.is_labelled for part in parts)
    if is_labelled and len(orders := {part.dims for part in parts}) > 1:
        fault = f"stacks arrays with different axes: {', '.join(map(str, orders))}"
    if is_labelled and len(units := {str(part.attrs.get("units")) for part in parts}) > 1:
        fault = f"stacks arrays with different units: {', '.join(sorted(units))}"
    is_labelled &= dim not in first.dims
    coords = {}
    for name, coordinate in first.coords.items() if is_labelled else ():
        own = [part.coords[name] for part in parts if name in part.coords]
        varies = not coordinate.dims or name in ("time", "t") or coordinate.attrs.get("axis") == "T"
        if len(own) == len(parts):
            coords[name] = stacked(own, dim) if varies else shared(own)
    return replace(
        first,
        shape=(len(parts), *map(max, zip(*shapes, strict=False))),
        read=lambda index: np.stack([part.read(index[1:]) for part in parts[index[0]]]),
        fault=fault,
        dims=(dim, *first.dims) if is_labelled else (),
        step=max(part.step for part in parts),
        labels=(),
        is_stack=True,
        unequal=tuple(parts) if len(shapes) > 1 else (),
        name=first.name if len({part.name for part in parts}) == 1 else "",
        is_labelled=is_labelled,
        coords=coords,
    )


def shared(parts: Sequence[StoredArray]) -> StoredArray:
    """The first of arrays that must be equal. Reading it checks that they are."""

    def read(index: Index) -> np.ndarray:
        values = np.asarray(parts[0].read(index))
        for part in parts[1:]:
            other = np.asarray(part.read(index))
            is_same = values.shape == other.shape and (
                np.allclose(values, other, rtol=1e-6, atol=0, equal_nan=True)
                if values.dtype.kind == "f"
                else (values == other).all()
            )
            if not is_same:
                raise InputError(f"{parts[0].name!r} must be the same in all files, and is not")
        return values

    return replace(parts[0], read=read)


def lookup(archive: Archive, key: str) -> StoredArray | None:
    """A key with `*` stacks all that match, in order, along a new first axis."""
    array = archive.get(key) or archive.get(key.removeprefix("/"))
    if array is None and "*" in key:
        parts = [archive[name] for name in archive if fnmatchcase(name, key.removeprefix("/"))]
        return stacked(parts) if parts else None
    return array


def find(archive: Archive, key: str) -> StoredArray:
    array = lookup(archive, key)
    if array is None:
        raise InputError(f"no key {key!r}; the keys present are {listing(archive)}")
    if array.fault:
        raise InputError(f"{key!r} {array.fault}")
    return array


def names_in(archive: Archive, keys: str) -> list[str]:
    """The keys that are joined by commas, unless the whole is one."""
    return [keys] if keys in archive else [name.strip() for name in keys.split(",")]


def listing(archive: Archive) -> str:
    shown = [f"{key!r} {array.shape}" for key, array in list(archive.items())[:40]]
    return ", ".join([*shown, "..."] if len(archive) > 40 else shown) or "none"


def counting_order(name: str) -> list[Any]:
    """Sorts run2 before run10."""
    return [int(piece) if piece.isdecimal() else piece for piece in re.split(r"(\d+)", name)]
