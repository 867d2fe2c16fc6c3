"""An array in a file, known from its header and loaded on demand, whole or in part."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from typing import Any

import numpy as np

from spanbench.data.layouts import as_array
from spanbench.errors import InputError

Index = tuple[slice, ...]  # one for each axis


@dataclass(frozen=True)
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

    def whole(self) -> np.ndarray:
        return self.read((slice(None),) * len(self.shape))


Archive = dict[str, StoredArray]


def fault_of(dtype: np.dtype) -> str | None:
    if dtype.kind in "biufc":
        return None
    return f"holds {'text' if dtype.kind in 'SU' else dtype.name + ' values'}, not real numbers"


def in_memory(values: Any, dims: tuple[str, ...] = ()) -> StoredArray:
    """An array or a tensor. What is read from it is a copy, so its owner may go on changing it."""
    if np.ma.is_masked(values):
        values = np.where(values.mask, np.nan, values.data)
    if not hasattr(values, "detach"):  # of a tensor, only the part that is read leaves its device
        values = np.asarray(values)
    return StoredArray(
        tuple(values.shape),
        lambda index: np.array(as_array(values[index])),
        fault_of(values.dtype) if isinstance(values, np.ndarray) else None,
        dims,
        type_name="bfloat16" if str(values.dtype) == "torch.bfloat16" else None,
    )


def stacked(parts: Sequence[StoredArray]) -> StoredArray:
    """Along a new first axis."""
    shapes = {part.shape for part in parts}
    fault = next((part.fault for part in parts if part.fault), None)
    if len(set(map(len, shapes))) > 1:
        fault = f"stacks arrays with different numbers of axes: {', '.join(map(str, shapes))}"
    return StoredArray(
        (len(parts), *map(max, zip(*shapes, strict=False))),
        lambda index: np.stack([part.read(index[1:]) for part in parts[index[0]]]),
        fault,
        step=max(part.step for part in parts),
        type_name=parts[0].type_name,
        is_stack=True,
        unequal=tuple(parts) if len(shapes) > 1 else (),
    )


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
