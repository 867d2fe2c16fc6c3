"""What an HDF5 file in the format of The Well says about its arrays."""

from dataclasses import replace
from typing import Any

import numpy as np

from spanbench.readers.stored import Archive, StoredArray, in_memory

_RANKS = {"t0_fields": 0, "t1_fields": 1, "t2_fields": 2}


def with_labels(archive: Archive, file: Any) -> Archive:
    """Fields and scalars get the names of their axes, and their coordinates."""
    if "dimensions" not in file or "spatial_dims" not in file["dimensions"].attrs:
        return archive
    space, periodic = _words(file["dimensions"].attrs["spatial_dims"]), _periodic(file)
    coords = {}
    for dim in ("time", *space):
        if array := archive.get(f"dimensions/{dim}"):
            dims = ("sample", dim)[-len(array.shape) :]
            attrs = {"periodic": dim in periodic}
            coords[dim] = replace(array, dims=dims, name=dim, attrs=attrs, is_labelled=True)
    directions = in_memory(np.array(space))
    coords |= {dim: replace(directions, dims=(dim,)) for dim in ("component", "component2")}
    labelled = dict(archive)
    for key, array in archive.items():
        if key.startswith(("scalars/", *_RANKS)) and "time_varying" in file[key].attrs:
            labelled[key] = _labelled(key, array, file[key].attrs, space, coords)
    return labelled


def _labelled(
    key: str, array: StoredArray, attrs: Any, space: list[str], coords: Archive
) -> StoredArray:
    """An axis along which a field is constant may be left out, or kept with one entry."""
    leading = [axis for axis in ("sample", "time") if attrs.get(f"{axis}_varying", True)]
    rank = _RANKS.get(key.partition("/")[0])
    if rank is None:
        dims = [*leading, *["one"] * (len(array.shape) - len(leading))]
    else:
        varies = np.broadcast_to(attrs.get("dim_varying", True), len(space))
        is_kept = len(array.shape) == len(leading) + len(space) + rank
        own = [dim for dim, does in zip(space, varies, strict=True) if does or is_kept]
        dims = [*leading, *own, *["component", "component2"][:rank]]
    if len(dims) != len(array.shape):
        return array
    sizes = dict(zip(dims, array.shape, strict=True))
    fitting = {n: c for n, c in coords.items() if c.shape == tuple(map(sizes.get, c.dims))}
    return replace(array, dims=tuple(dims), coords=fitting, is_labelled=True)


def _periodic(file: Any) -> set[str]:
    return {
        dim
        for condition in file.get("boundary_conditions", {}).values()
        if [word.lower() for word in _words(condition.attrs.get("bc_type", []))] == ["periodic"]
        for dim in _words(condition.attrs.get("associated_dims", []))
    }


def _words(attribute: Any) -> list[str]:
    return [w.decode() if isinstance(w, bytes) else str(w) for w in np.atleast_1d(attribute)]
