"""An array in a file, known from its header and loaded on demand."""

from collections.abc import Callable
from dataclasses import dataclass
from fnmatch import fnmatchcase

import numpy as np

from spanbench.core.errors import InputError

NEGLIGIBLE_IMAGINARY = 1e-4  # as a spectral solver leaves; the audit warns of no smaller error


@dataclass(frozen=True)
class Entry:
    shape: tuple[int, ...]
    load: Callable[[], np.ndarray]
    fault: str | None = None  # why it cannot serve as numbers, if it cannot
    dims: tuple[str, ...] = ()  # the names of its axes, if the file has them
    step: float = 0  # the `scale_factor` of packed integers


Archive = dict[str, Entry]


def fault_of(dtype: np.dtype) -> str | None:
    return None if dtype.kind in "biufc" else f"holds {dtype.name} values, not real numbers"


def find(archive: Archive, key: str) -> Entry:
    """A key with `*` stacks all that match, in order, along a new first axis."""
    entry = archive.get(key) or archive.get(key.removeprefix("/"))
    if entry is None and "*" in key:
        parts = [find(archive, name) for name in archive if fnmatchcase(name, key)]
        if len({part.shape for part in parts}) > 1:
            raise InputError(f"the arrays that match {key!r} differ in shape: {listing(archive)}")
        if parts:
            shape = (len(parts), *parts[0].shape)
            entry = Entry(shape, lambda: np.stack([part.load() for part in parts]))
    if entry is None:
        raise InputError(f"no key {key!r}; the keys present are {listing(archive)}")
    if entry.fault:
        raise InputError(f"{key!r} {entry.fault}")
    return entry


def listing(archive: Archive) -> str:
    shown = [f"{key!r} {entry.shape}" for key, entry in list(archive.items())[:40]]
    return ", ".join(shown + ["..."] * (len(archive) > 40)) or "none"


def real_values(archive: Archive, key: str) -> np.ndarray:
    values = find(archive, key).load()
    if not np.isfinite(values).all():
        bad = ~np.isfinite(values)
        index = [int(i) for i in np.unravel_index(bad.argmax(), bad.shape)]
        raise InputError(
            f"{key!r} holds {'NaN' if np.isnan(values[tuple(index)]) else 'infinity'} at index "
            f"{index}, counting from 0 (values that are not finite: {bad.sum():,})"
        )
    if values.dtype.kind != "c":
        return values
    if np.abs(values.imag).max() > NEGLIGIBLE_IMAGINARY * np.abs(values.real).max():
        raise InputError(
            f"{key!r} holds complex values, not real numbers: save the two parts as channels"
        )
    return values.real
