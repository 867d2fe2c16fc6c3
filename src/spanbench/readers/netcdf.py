"""NetCDF files, classic or on HDF5, and their conventions for missing and packed values."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from spanbench.readers.stored import Archive, Index, StoredArray, fault_of

# What NetCDF leaves wherever nothing was written, unless a variable names its own fill value.
_FLOAT_FILL = 9.969209968386869e36
_INTEGER_FILLS = {"int16": -32767, "int32": -2147483647, "int64": -9223372036854775806}


@contextmanager
def variables(path: Path) -> Iterator[Archive]:
    """Those in a group have keys such as "group/name"."""
    with path.open("rb") as stream:
        is_classic = stream.read(3) == b"CDF"
    if is_classic:
        from scipy.io import netcdf_file

        with netcdf_file(path, mmap=True) as file:
            # By name, since the file cannot close while anything refers to its memory.
            yield {key: _classic(file, key) for key in file.variables}
    else:
        import h5netcdf

        with h5netcdf.File(path, "r", phony_dims="sort") as file:
            yield dict(_in_group(file, ""))


def decoded(values: np.ndarray, attributes: Mapping[str, Any]) -> np.ndarray:
    """With NaN where a value is missing or not valid, and packed integers unpacked."""
    values = values.astype(values.dtype.newbyteorder("="), copy=False)
    if values.dtype.kind not in "iuf":
        return values
    fills = [attributes[name] for name in ("_FillValue", "missing_value") if name in attributes]
    if values.dtype.kind == "f" and values.itemsize >= 4 and "_FillValue" not in attributes:
        fills.append(_FLOAT_FILL)
    missing = np.zeros(values.shape, bool)
    for fill in fills:
        if np.asarray(fill).dtype.kind in "iuf":
            missing |= np.isin(values, np.asarray(fill).astype(values.dtype))
    if values.dtype.kind == "i" and attributes.get("_Unsigned") in ("true", b"true"):
        values = values.view(f"u{values.itemsize}")
    unpacked = values
    if {"scale_factor", "add_offset"} & set(attributes):
        scale, offset = attributes.get("scale_factor", 1.0), attributes.get("add_offset", 0.0)
        unpacked = values * np.asarray(scale, float).item() + np.asarray(offset, float).item()
    ends = attributes.get("valid_range", [attributes.get(f"valid_{end}") for end in ("min", "max")])
    for limit, is_beyond in zip(ends, (np.less, np.greater), strict=False):
        kind = np.asarray(limit).dtype.kind
        if kind == "f" and values.dtype.kind != "f":  # it is then in the units after unpacking
            missing |= is_beyond(unpacked, limit)
        elif kind in "iuf":
            missing |= is_beyond(values, np.asarray(limit).astype(values.dtype))
    return np.where(missing, np.nan, unpacked) if missing.any() else unpacked


def packing_step(dtype: np.dtype, attributes: Mapping[str, Any]) -> float:
    is_packed = dtype.kind in "iu" and "scale_factor" in attributes
    return abs(np.asarray(attributes["scale_factor"], float).item()) if is_packed else 0


def _classic(file: Any, key: str) -> StoredArray:
    variable = file.variables[key]
    return _stored(
        lambda index: file.variables[key].data[index],
        variable.shape,
        variable.data.dtype,
        variable.dimensions,
        dict(variable._attributes),
    )


def _in_group(group: Any, prefix: str) -> Iterator[tuple[str, StoredArray]]:
    for name, each in group.variables.items():
        dtype = np.dtype(each.dtype)
        yield (
            prefix + name,
            _stored(each.__getitem__, each.shape, dtype, each.dimensions, each.attrs),
        )
    for name, inner in group.groups.items():
        yield from _in_group(inner, f"{prefix}{name}/")


def _stored(
    raw: Any, shape: tuple[int, ...], dtype: np.dtype, dims: Any, attributes: Mapping[str, Any]
) -> StoredArray:
    step = packing_step(dtype, attributes)
    if dtype.name in _INTEGER_FILLS and not step:  # packing uses the whole range
        attributes = {"_FillValue": _INTEGER_FILLS[dtype.name], **attributes}
    read = partial(_read, raw, attributes)
    return StoredArray(tuple(shape), read, fault_of(dtype), tuple(map(str, dims)), step)


def _read(raw: Any, attributes: Mapping[str, Any], index: Index) -> np.ndarray:
    return decoded(np.array(raw(index)), attributes)
