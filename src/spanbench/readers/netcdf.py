"""NetCDF files, Zarr stores and xarray's own objects, which xarray decodes for us."""

import json
import warnings
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from spanbench.errors import InputError
from spanbench.readers.stored import Archive, Index, StoredArray, fault_of

PACKING = ("scale_factor", "add_offset", "_FillValue", "missing_value", "_Unsigned")
VALID = ("valid_range", "valid_min", "valid_max")
# What NetCDF leaves wherever nothing was written, unless a variable names its own fill value.
_FLOAT_FILL = 9.969209968386869e36
_INTEGER_FILLS = {"int16": -32767, "uint16": 65535, "int32": -2147483647, "uint32": 4294967295}
# Nothing is loaded until it is read, and nothing that was read is kept.
_LAZY: dict[str, Any] = {"cache": False, "create_default_indexes": False}
_RAW_TIMES: dict[str, Any] = {"decode_times": False, "decode_timedelta": False}
_ZARR_HEADERS = ("zarr.json", ".zgroup", ".zarray", ".zmetadata")


def is_xarray(given: Any) -> bool:
    """Whether this is a Dataset or a DataArray. It does not import xarray."""
    return hasattr(given, "coords") and hasattr(given, "isel")


def is_zarr(path: Path) -> bool:
    return any((path / name).is_file() for name in _ZARR_HEADERS)


@contextmanager
def variables(path: Path) -> Iterator[Archive]:
    """Those in a group have keys such as "group/name", and the coordinates of the groups above."""
    with ExitStack() as opened:
        groups = {name.strip("/"): opened.enter_context(each) for name, each in _open(path).items()}
        archive: Archive = {}
        for name, group in groups.items():
            for above, outer in groups.items():
                if name != above and (not above or name.startswith(f"{above}/")):
                    lacking = {*group.dims} & {*outer.coords} - {*group.coords}
                    fitting = [dim for dim in lacking if outer.sizes.get(dim) == group.sizes[dim]]
                    group = group.assign_coords({dim: outer[dim].variable for dim in fitting})
            archive |= {f"{name}/{key}".lstrip("/"): a for key, a in archive_of(group).items()}
        yield archive


def archive_of(given: Any) -> Archive:
    """The variables of a Dataset, or a DataArray under its name."""
    if not hasattr(given, "data_vars"):
        coordinates = archive_of(given.coords.to_dataset())
        return coordinates | {str(given.name or "data"): stored_array(given)}
    return {str(name): stored_array(given[name], given) for name in given.variables}


def stored_array(array: Any, dataset: Any = None) -> StoredArray:
    """A DataArray with its coordinates. Its Dataset may hold their bounds, and cells' areas."""

    def linked(owner: Any, attribute: str) -> StoredArray | None:
        words = str(owner.attrs.get(attribute) or owner.encoding.get(attribute, "")).split()
        name = words[words.index("area:") + 1] if "area:" in words[:-1] else "".join(words)
        return stored_array(dataset[name]) if dataset is not None and name in dataset else None

    # A file may hold the latitudes of several staggered grids, and says which are this array's.
    listed = str(array.encoding.get("coordinates", "")).split()
    coords = {
        str(name): replace(_stored(name, each.variable), bounds=linked(each, "bounds"))
        for name, each in sorted(array.coords.items(), key=lambda item: item[0] not in listed)
    }
    own = replace(_stored(array.name, array.variable), bounds=linked(array, "bounds"))
    own = replace(own, is_auxiliary=array.name in coords or "grid_mapping_name" in array.attrs)
    return replace(own, coords=coords, areas=linked(array, "cell_measures"))


def decoded(values: np.ndarray, attributes: Mapping[str, Any]) -> np.ndarray:
    """Values from a plain HDF5 file that follows NetCDF's conventions."""
    import xarray

    text = {k: v.decode() if isinstance(v, bytes) else v for k, v in attributes.items()}
    variable = xarray.Variable([f"axis{n}" for n in range(values.ndim)], values, text)
    return _stored("", variable).read((slice(None),) * values.ndim)


def packing_step(dtype: Any, attributes: Mapping[str, Any]) -> float:
    is_packed = np.dtype(dtype).kind in "iu" and "scale_factor" in attributes
    return abs(np.asarray(attributes["scale_factor"], float).item()) if is_packed else 0


def _open(path: Path) -> dict[str, Any]:
    import xarray

    with warnings.catch_warnings(action="ignore"):  # about conventions that the file bends
        if path.is_dir():
            _refuse_pickle(path)
            return xarray.open_groups(path, engine="zarr", **_LAZY, **_RAW_TIMES)
        with path.open("rb") as stream:
            if stream.read(4) in (b"CDF\1", b"CDF\2"):
                return {"": xarray.open_dataset(path, engine="scipy", **_LAZY, **_RAW_TIMES)}
        return xarray.open_groups(path, engine="h5netcdf", phony_dims="sort", **_LAZY, **_RAW_TIMES)


def _refuse_pickle(folder: Path) -> None:
    """A Zarr store names the codecs that read it, and one of those is pickle."""

    def checked(entry: dict[str, Any]) -> dict[str, Any]:
        if any("pickle" in str(entry.get(key)).lower() for key in ("id", "name")):
            raise InputError("it holds a pickle, which is never loaded because that can run code")
        return entry

    headers = [folder / name for name in _ZARR_HEADERS if (folder / name).is_file()]
    found = [json.loads(path.read_bytes(), object_hook=checked) for path in headers]
    if not found or not all("shape" in header for header in found):  # it is no array
        for inner in filter(Path.is_dir, folder.iterdir()):
            _refuse_pickle(inner)


def _stored(name: Any, variable: Any) -> StoredArray:
    import xarray

    if {*PACKING} & {*variable.attrs}:  # it was opened without decoding
        with warnings.catch_warnings(action="ignore"):
            raw = xarray.Dataset({"values": variable})
            variable = xarray.decode_cf(raw, **_RAW_TIMES)["values"].variable
    name, dims, attrs = str(name or ""), tuple(map(str, variable.dims)), dict(variable.attrs)
    is_labelled = not any(dim.startswith(("dim_", "phony_dim_")) for dim in dims)
    found = StoredArray(
        variable.shape,
        lambda index: _valid(name, variable, index),
        fault_of(variable.dtype),
        dims if is_labelled else (),
        packing_step(variable.encoding.get("dtype", float), variable.encoding),
        name=name,
        attrs=attrs,
        is_labelled=is_labelled,
    )
    if variable.ndim > 2 or not _is_time(variable):
        return found
    attrs = attrs | {"axis": "T", "units": _time_unit(variable)}
    return replace(found, read=lambda index: _times(variable[index]), fault=None, attrs=attrs)


def _valid(name: str, variable: Any, index: Index) -> np.ndarray:
    """A copy of the decoded values, with NaN for two more kinds that xarray leaves alone.

    These are NetCDF's default fill values, and values outside the variable's valid range.
    """
    values, encoding, attrs = np.array(variable[index].values), variable.encoding, variable.attrs
    values = values.astype(values.dtype.newbyteorder("="), copy=False)
    if values.dtype.kind not in "iuf":
        return values
    saved = np.dtype(encoding.get("dtype", values.dtype))
    scale, offset = encoding.get("scale_factor", 1), encoding.get("add_offset", 0)
    packed = values if (scale, offset) == (1, 0) else (values.astype(float) - offset) / scale
    packed = np.rint(packed) if saved.kind in "iu" and packed is not values else packed
    missing = np.zeros(values.shape, bool)
    if values.dtype.kind == "f" and values.itemsize >= 4:
        missing |= values == values.dtype.type(_FLOAT_FILL)
    is_netcdf = "dtype" in encoding and "filters" not in encoding  # Zarr has no default fills
    if is_netcdf and saved.name in _INTEGER_FILLS and "_FillValue" not in encoding:
        fill = _INTEGER_FILLS[saved.name]
        missing |= (packed == fill) | (packed == fill % 256**saved.itemsize)  # if it is unsigned
    ends = attrs.get("valid_range", [attrs.get("valid_min"), attrs.get("valid_max")])
    for limit, is_beyond in zip(
        map(np.asarray, np.ravel(ends)), (np.less, np.greater), strict=False
    ):
        if limit.dtype.kind == "i" and str(encoding.get("_Unsigned")).lower() == "true":
            limit = limit.astype(f"u{saved.itemsize}")
        if limit.dtype.kind == "f" and saved.kind != "f":  # it is then in the units after unpacking
            beyond = is_beyond(values, limit)
        else:
            is_number = limit.dtype.kind in "iuf"
            limit = limit.astype(saved) if is_number and saved.kind == "f" else limit
            beyond = is_beyond(packed, limit) if is_number else np.False_
        if beyond.any() and name and "dtype" not in encoding:
            raise InputError(
                f"{name!r} has values outside its valid range, which may date from before it was "
                "changed. Make them NaN if they are missing, or else delete that attribute"
            )
        missing |= beyond
    return np.where(missing, np.nan, values) if missing.any() else values


def _is_time(variable: Any) -> bool:
    if variable.dtype.kind == "O":
        return bool(variable.size) and hasattr(variable[(0,) * variable.ndim].item(), "calendar")
    return variable.dtype.kind in "mM" or " since " in str(variable.attrs.get("units"))


def _time_unit(variable: Any) -> str:
    unit = str(variable.attrs.get("units", "")).partition(" since ")[0]
    return unit if unit.lower().startswith(("month", "year")) else "h"


def _times(variable: Any) -> np.ndarray:
    """Dates of any calendar as hours since 1970, and spans as hours. Months and years stay."""
    import xarray

    if variable.dtype.kind in "iuf" and _time_unit(variable) == "h":
        with warnings.catch_warnings(action="ignore"), suppress(ValueError, OverflowError):
            variable = xarray.coders.CFDatetimeCoder().decode(variable.to_base_variable())
    values = np.asarray(variable.values)
    if values.dtype.kind == "O":
        import cftime

        return np.asarray(cftime.date2num(values, "hours since 1970-01-01"), float)
    if values.dtype.kind == "M":
        values = values - np.datetime64("1970-01-01")
    return values / np.timedelta64(1, "h") if values.dtype.kind == "m" else values
