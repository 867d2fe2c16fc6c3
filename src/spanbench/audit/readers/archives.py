"""Files of named arrays (.npz, MATLAB, HDF5), listed from their headers and loaded on demand."""

import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from tokenize import TokenError

import numpy as np

from spanbench.core.errors import InputError

MATLAB_NUMBERS = {"double", "single", "logical"} | {
    f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)
}
# What the three libraries raise on a file that is cut short or is not what its name says.
DAMAGE = (
    OSError,
    EOFError,
    ValueError,
    TypeError,
    LookupError,
    RuntimeError,
    TokenError,
    zipfile.BadZipFile,
    zlib.error,
)


@dataclass(frozen=True)
class Entry:
    """An array not yet loaded. `fault` says why it cannot serve as numbers, if it cannot."""

    shape: tuple[int, ...]
    load: Callable[[], np.ndarray]
    fault: str | None


Archive = dict[str, Entry]


@contextmanager
def open_archive(path: Path) -> Iterator[Archive]:
    import h5py
    from scipy.io.matlab import MatReadError

    suffix = path.suffix.lower()
    with _reading(MatReadError):
        hdf5 = h5py.is_hdf5(path)
    if suffix == ".npz":
        opener = _npz
    elif suffix == ".mat" and not hdf5:
        opener = _matlab
    elif hdf5 or suffix in (".h5", ".hdf5"):
        opener = _hdf5
    else:
        raise InputError("unknown format: use .npz, .mat, .h5, .hdf5 or .csv")
    with _reading(MatReadError), opener(path) as archive:
        yield archive


def find(archive: Archive, key: str) -> Entry:
    entry = archive.get(key.removeprefix("/"))
    if entry is None:
        present = ", ".join(map(repr, list(archive)[:40])) + (", ..." if len(archive) > 40 else "")
        raise InputError(f"no key {key!r}; the keys present are {present or 'none'}")
    if entry.fault:
        raise InputError(f"{key!r} {entry.fault}")
    return entry


@contextmanager
def _reading(*also: type[Exception]) -> Iterator[None]:
    damage: tuple[type[Exception], ...] = (*DAMAGE, *also)
    try:
        yield
    except InputError:
        raise
    except damage as error:
        cause = " ".join(str(error).split())
        raise InputError(f"the file is truncated or damaged ({cause})") from error


def _fault(dtype: np.dtype) -> str | None:
    return None if dtype.kind in "biuf" else f"holds {dtype.name} values, not real numbers"


@contextmanager
def _npz(path: Path) -> Iterator[Archive]:
    with zipfile.ZipFile(path) as file:
        names = [name for name in file.namelist() if name.endswith(".npy")]
        yield {name.removesuffix(".npy"): _npy(file, name) for name in names}


def _npy(file: zipfile.ZipFile, name: str) -> Entry:
    npy = np.lib.format

    def load() -> np.ndarray:
        with file.open(name) as stream:
            return npy.read_array(stream, allow_pickle=False)

    with file.open(name) as stream:
        first = npy.read_magic(stream) == (1, 0)
        shape, _, dtype = (npy.read_array_header_1_0 if first else npy.read_array_header_2_0)(
            stream
        )
    pickled = (
        "is a pickled array, which is never loaded because that can run code. Where you made it, "
        "save np.stack(list(array)).astype(float) instead"
    )
    return Entry(shape, load, pickled if dtype.hasobject else _fault(dtype))


def _matlab_fault(kind: str) -> str | None:
    return None if kind in MATLAB_NUMBERS else f"is a MATLAB {kind}: save it as a full matrix"


@contextmanager
def _matlab(path: Path) -> Iterator[Archive]:
    from scipy.io import loadmat, whosmat

    def load(key: str) -> np.ndarray:
        values = loadmat(path, variable_names=[key])[key]
        if fault := _fault(values.dtype):
            raise InputError(f"{key!r} {fault}")
        return values

    listing = whosmat(path)
    # A file that is cut short lists as a whole one with fewer keys; skipping to its end tells.
    _check_matlab_length(path)
    yield {
        key: Entry(shape, partial(load, key), _matlab_fault(kind)) for key, shape, kind in listing
    }


def _check_matlab_length(path: Path) -> None:
    """Follow a level 5 file's chain of (type, length) tags, which must end where the file does."""
    size = path.stat().st_size
    with path.open("rb") as stream:
        mark = stream.read(128)[126:]
        while mark in (b"IM", b"MI") and stream.tell() < size:
            length = int.from_bytes(stream.read(8)[4:], "little" if mark == b"IM" else "big")
            if stream.seek(length, 1) > size:
                raise EOFError("it ends inside a variable")


@contextmanager
def _hdf5(path: Path) -> Iterator[Archive]:
    import h5py

    archive: Archive = {}

    def add(key: str, item: h5py.HLObject) -> None:
        if not isinstance(item, h5py.Dataset) or key.startswith("#"):
            return
        shape = item.shape or ()
        if "MATLAB_class" in item.attrs:  # v7.3 stores every array transposed
            kind = np.asarray(item.attrs["MATLAB_class"]).astype(str).item()
            fault = _matlab_fault(kind) or _fault(item.dtype)
            archive[key] = Entry(shape[::-1], lambda: item[()].T, fault)
        else:
            archive[key] = Entry(shape, lambda: item[()], _fault(item.dtype))

    with h5py.File(path, "r") as file:
        file.visititems(add)
        yield archive
