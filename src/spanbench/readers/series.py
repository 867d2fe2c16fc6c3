"""Several files that match one pattern, as if they were one."""

import glob
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

import numpy as np

from spanbench.errors import InputError
from spanbench.readers.labels import meaning
from spanbench.readers.stored import Archive, Index, StoredArray, counting_order, shared, stacked


def matches(pattern: str | Path) -> list[Path]:
    """The paths that a name with `*` stands for, with run2 before run10."""
    name = str(pattern)
    escaped = glob.escape(name).replace("[*]", "*")
    found = glob.glob(escaped, recursive=True) if "*" in name else []  # noqa: PTH207
    return [Path(each) for each in sorted(found, key=counting_order)]


def as_one(archives: list[Archive]) -> Archive:
    """Each key, joined from the files that hold it.

    Files whose times follow each other are one series. Others hold different samples.
    """
    spans = [_time_span(archive) for archive in archives]
    joined = {}
    for key in dict.fromkeys(key for archive in archives for key in archive):
        holders = [n for n, archive in enumerate(archives) if key in archive]
        ordered = sorted(holders, key=lambda n: spans[n] or (0, 0))
        is_series = all(spans[n] for n in holders) and all(
            spans[a][0] < spans[b][0] >= spans[a][1] for a, b in pairwise(ordered)
        )
        files = [archives[n] for n in (ordered if is_series else holders)]
        parts, role = [each[key] for each in files], "time" if is_series else "sample"
        dim = _dim_of(files[0], role)
        sizes = [_size_of(each, dim) for each in files]
        if len(parts) == 1:
            joined[key] = parts[0]
        elif dim and parts[0].is_labelled:
            joined[key] = _along(parts, dim, sizes)
        else:
            joined[key] = replace(stacked(parts, role), sources=tuple(parts))
    return joined


def _time_span(archive: Archive) -> tuple[float, ...]:
    """A file's first and last time, or () if it names none."""
    for array in archive.values():
        found = {n: c for n, c in array.coords.items() if meaning(n, c) == "time" and not c.fault}
        for name in sorted(found, key=lambda name: (name not in array.dims, name != "valid_time")):
            times = found[name].whole()
            return (float(times.min()), float(times.max())) if times.size else ()
    return ()


def _dim_of(archive: Archive, role: str) -> str:
    labelled = [array for array in archive.values() if array.is_labelled]
    dims = (dim for a in labelled for dim in a.dims if meaning(dim, a.coords.get(dim)) == role)
    return next(dims, "")


def _size_of(archive: Archive, dim: str) -> int:
    return next((a.shape[a.dims.index(dim)] for a in archive.values() if dim in a.dims), 1)


def _along(parts: Sequence[StoredArray], dim: str, sizes: list[int]) -> StoredArray:
    """End to end along `dim`. An array that lacks that axis is repeated along it, file by file."""
    whole = stacked(parts)  # for what the parts share, and for the faults of those that differ
    first = parts[0]
    dims = first.dims if dim in first.dims else (dim, *first.dims)
    axis = dims.index(dim)
    shapes = {tuple(n for d, n in zip(p.dims, p.shape, strict=False) if d != dim) for p in parts}
    shape = next(iter(shapes))
    fault = whole.fault or (
        f"differs in shape from file to file: {shapes}" if shapes - {shape} else None
    )

    def read(index: Index) -> np.ndarray:
        wanted, blocks = np.arange(sum(sizes))[index[axis]], []
        for part, size, end in zip(parts, sizes, np.cumsum(sizes), strict=True):
            own = wanted[(wanted >= end - size) & (wanted < end)] - (end - size)
            if len(own) and dim in part.dims:
                along = slice(own[0], own[-1] + 1, index[axis].step)
                blocks.append(part.read((*index[:axis], along, *index[axis + 1 :])))
            elif len(own):
                blocks.append(np.repeat(np.asarray(part.read(index[1:]))[None], len(own), axis=0))
        return np.concatenate(blocks, axis)

    coords = {}
    for name, coordinate in first.coords.items():
        if not all(name in part.coords for part in parts):
            raise InputError(f"only some of the files have the coordinate {name!r}")
        own = [replace(part.coords[name], coords={}) for part in parts]
        varies = dim in coordinate.dims or (coordinate.dims and meaning(name, coordinate) == "time")
        coords[name] = _along(own, dim, sizes) if varies else shared(own)
    return replace(
        first,
        shape=(*shape[:axis], sum(sizes), *shape[axis:]),
        read=read,
        fault=fault,
        dims=dims,
        step=whole.step,
        coords=coords,
        sources=() if dim in first.dims else tuple(parts),
    )
