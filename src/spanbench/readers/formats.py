"""NumPy, HDF5, NetCDF and torch files, as archives of named arrays. No pickle is ever run."""

import pickle
import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import IO, Any

import numpy as np

from spanbench.core.errors import InputError
from spanbench.readers.entries import Archive, Entry, fault_of
from spanbench.readers.matlab import class_fault


@contextmanager
def npz(path: Path) -> Iterator[Archive]:
    with zipfile.ZipFile(path) as file:
        keys = [name.removesuffix(".npy") for name in file.namelist() if name.endswith(".npy")]
        yield {key: _npy_entry(partial(file.open, f"{key}.npy"), key) for key in keys}


@contextmanager
def npy(path: Path) -> Iterator[Archive]:
    yield {path.stem: _npy_entry(lambda: path.open("rb"), None)}


def _npy_entry(opener: Callable[[], IO[bytes]], key: str | None) -> Entry:
    npy = np.lib.format

    def load() -> np.ndarray:
        with opener() as stream:
            return npy.read_array(stream, allow_pickle=False)

    with opener() as stream:
        is_first = npy.read_magic(stream) == (1, 0)
        header = npy.read_array_header_1_0 if is_first else npy.read_array_header_2_0
        shape, _, dtype = header(stream)
    return Entry(shape, load, _pickle_advice(key, shape) if dtype.hasobject else fault_of(dtype))


def _pickle_advice(key: str | None, shape: tuple[int, ...]) -> str:
    start = "is a pickled array, which is never loaded because that can run code. If you trust the "
    start += "file, load it yourself with a = np.load(FILE, allow_pickle=True)"
    start += f"[{key!r}]" if key else ""
    if shape == (2,):
        return (
            f"{start}. In DeepXDE's layout it is (branch, trunk): save np.savez('plain.npz', "
            "f=a[0], x=a[1], u=SOLUTIONS), and audit that with --x-u x"
        )
    return f"{start}, and save np.stack(list(a)).astype(float) in its place"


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
            kind = np.asarray(item.attrs["MATLAB_class"]).astype(str).item()
            archive[key] = Entry(shape[::-1], lambda: _decoded(item).T, class_fault(kind) or fault)
        else:
            step = _packing_step(item.dtype, item.attrs)
            archive[key] = Entry(shape, lambda: _decoded(item), fault, step=step)

    with h5py.File(path, "r") as file:
        file.visititems(add)
        yield archive


def _decoded(item: Any) -> np.ndarray:
    """By the conventions of NetCDF, whose files are often named as plain HDF5."""
    values, attributes = item[()], item.attrs
    if values.dtype.names:
        return values["real"] + 1j * values["imag"]
    for name in {"_FillValue", "missing_value"} & set(attributes):
        values = np.where(values == attributes[name], np.nan, values)
    if {"scale_factor", "add_offset"} & set(attributes):
        scale, offset = attributes.get("scale_factor", 1.0), attributes.get("add_offset", 0.0)
        values = values * np.asarray(scale, float).item() + np.asarray(offset, float).item()
    return values


def _packing_step(dtype: np.dtype, attributes: Any) -> float:
    is_packed = dtype.kind in "iu" and "scale_factor" in attributes
    return abs(np.asarray(attributes["scale_factor"], float).item()) if is_packed else 0


@contextmanager
def netcdf(path: Path) -> Iterator[Archive]:
    import h5py
    import xarray

    engine = "h5netcdf" if h5py.is_hdf5(path) else "scipy"
    options: dict[str, Any] = {"decode_times": False, "decode_timedelta": False}
    options |= {"phony_dims": "sort"} if engine == "h5netcdf" else {}
    with xarray.open_dataset(path, engine=engine, **options) as file:
        yield {
            str(key): Entry(
                array.shape,
                array.to_numpy,
                fault_of(array.dtype),
                tuple(map(str, array.dims)),
                _packing_step(array.encoding.get("dtype", array.dtype), array.encoding),
            )
            for key, array in file.variables.items()
        }


@contextmanager
def tensors(path: Path) -> Iterator[Archive]:
    import torch

    try:
        content = torch.load(path, "cpu", weights_only=True, mmap=zipfile.is_zipfile(path))
    except pickle.UnpicklingError as error:
        raise InputError(
            "it is damaged, or holds more than tensors, and such a file is never loaded because "
            "that can run code. Save a tensor, or a dict of tensors, with torch.save"
        ) from error

    def entries(key: str, value: Any) -> Iterator[tuple[str, Entry]]:
        if torch.is_tensor(value):
            # NumPy has no bfloat16, so its coarseness is passed on as a step.
            is_coarse = value.dtype == torch.bfloat16
            step = float(value.abs().max()) / 2**8 if is_coarse else 0
            exact = value.float() if is_coarse else value
            yield (
                key or path.stem,
                Entry(tuple(value.shape), partial(exact.numpy, force=True), step=step),
            )
        elif isinstance(value, dict | list | tuple):
            for name, item in value.items() if isinstance(value, dict) else enumerate(value):
                yield from entries(f"{key}/{name}".lstrip("/"), item)

    yield dict(entries("", content))
