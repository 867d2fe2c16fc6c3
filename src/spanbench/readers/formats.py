"""NumPy, HDF5 and torch files, as archives of named arrays. No pickle is ever run."""

import pickle
import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from math import prod
from pathlib import Path
from typing import IO, Any

import numpy as np

from spanbench.errors import InputError
from spanbench.readers import netcdf, well
from spanbench.readers.matlab import class_fault
from spanbench.readers.stored import (
    Archive,
    Index,
    StoredArray,
    counting_order,
    fault_of,
    in_memory,
)

_BLOCK_BYTES = 2**20
_PICKLED = (
    "is a pickled array, which is never loaded because that can run code. If you trust the file, "
    "load it yourself with np.load(FILE, allow_pickle=True), and save plain arrays in its place, "
    "such as np.stack(list(a)), or for DeepXDE's (branch, trunk) a[0] as f and a[1] as x_u"
)


@contextmanager
def npz(path: Path) -> Iterator[Archive]:
    with zipfile.ZipFile(path) as file:
        keys = [name.removesuffix(".npy") for name in file.namelist() if name.endswith(".npy")]
        yield {key: _npy_array(partial(file.open, f"{key}.npy")) for key in keys}


@contextmanager
def npy(path: Path) -> Iterator[Archive]:
    yield {path.stem: _npy_array(lambda: path.open("rb"))}


def _npy_array(opener: Callable[[], IO[bytes]]) -> StoredArray:
    npy = np.lib.format
    with opener() as stream:
        is_first = npy.read_magic(stream) == (1, 0)
        header = npy.read_array_header_1_0 if is_first else npy.read_array_header_2_0
        shape, is_fortran, dtype = header(stream)
        start = stream.tell()

    def read(index: Index) -> np.ndarray:
        with opener() as stream:
            if all(part == slice(None) for part in index):
                return npy.read_array(stream, allow_pickle=False)
            if is_fortran:
                return _read_part(stream, start, shape[::-1], dtype, index[::-1]).T
            return _read_part(stream, start, shape, dtype, index)

    fault = _PICKLED if dtype.hasobject else fault_of(dtype)
    return StoredArray(shape, read, fault)


def _read_part(
    stream: IO[bytes], start: int, shape: tuple[int, ...], dtype: np.dtype, index: Index
) -> np.ndarray:
    """Of the array whose bytes begin at `start`, a block at a time and only ever forwards."""
    size = prod(shape) * dtype.itemsize
    if size <= _BLOCK_BYTES or len(shape) == 1:
        stream.seek(start)
        return np.frombuffer(stream.read(size), dtype).reshape(shape)[index].copy()
    starts = range(start, start + size, size // shape[0])[index[0]]
    return np.stack([_read_part(stream, each, shape[1:], dtype, index[1:]) for each in starts])


@contextmanager
def hdf5(path: Path) -> Iterator[Archive]:
    import h5py

    archive: Archive = {}

    def add(key: str, item: h5py.HLObject) -> None:
        if not isinstance(item, h5py.Dataset) or key.startswith("#"):
            return
        shape, is_complex = item.shape or (), item.dtype.names == ("real", "imag")
        fault = None if is_complex else fault_of(item.dtype)
        if "MATLAB_class" in item.attrs:  # v7.3 stores every array transposed
            fault = class_fault(np.asarray(item.attrs["MATLAB_class"]).astype(str).item()) or fault
            archive[key] = StoredArray(shape[::-1], lambda at: _read(item, at[::-1]).T, fault)
        else:
            step, unit = netcdf.packing_step(item.dtype, item.attrs), item.attrs.get("units", "")
            attrs = {"units": unit.decode(errors="replace") if isinstance(unit, bytes) else unit}
            archive[key] = StoredArray(shape, partial(_read, item), fault, step=step, attrs=attrs)

    with h5py.File(path, "r") as file:
        if "_NCProperties" not in file.attrs:
            file.visititems(add)
            yield well.with_labels(
                {k: archive[k] for k in sorted(archive, key=counting_order)}, file
            )
            return
    with netcdf.variables(path) as variables:  # it is NetCDF under another name
        yield variables


def _read(item: Any, index: Index) -> np.ndarray:
    """Plain HDF5 files often borrow NetCDF's attributes for packed and missing values."""
    values = np.asarray(item[index])
    if values.dtype.names:
        return values["real"] + 1j * values["imag"]
    attrs = {
        name: item.attrs[name] for name in (*netcdf.PACKING, *netcdf.VALID) if name in item.attrs
    }
    return netcdf.decoded(values, attrs) if attrs else values


@contextmanager
def tensors(path: Path) -> Iterator[Archive]:
    try:
        import torch
    except ImportError as error:
        raise InputError(
            "reading a .pt file needs torch, which is not installed: install it, or save the "
            "arrays as .npz"
        ) from error
    try:
        content = torch.load(path, "cpu", weights_only=True, mmap=zipfile.is_zipfile(path))
    except pickle.UnpicklingError as error:
        raise InputError(
            "it is damaged, or holds more than tensors, and such a file is never loaded because "
            "that can run code. Save a tensor, or a dict of tensors, with torch.save"
        ) from error

    def arrays(key: str, value: Any) -> Iterator[tuple[str, StoredArray]]:
        if torch.is_tensor(value):
            yield key or path.stem, in_memory(value)
        elif isinstance(value, dict | list | tuple):
            for name, item in value.items() if isinstance(value, dict) else enumerate(value):
                yield from arrays(f"{key}/{name}".lstrip("/"), item)

    yield dict(arrays("", content))
