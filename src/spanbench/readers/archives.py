"""Open a file of arrays, whatever its format."""

import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path
from tokenize import TokenError

from spanbench.errors import InputError
from spanbench.readers import formats, matlab, netcdf, series
from spanbench.readers.stored import Archive, StoredArray

_KNOWN = ".npz, .npy, .mat, .h5, .nc, .zarr, .pt or .csv"
TABLES = (".csv", ".tsv", ".txt", ".dat")
WORKBOOKS = (".xlsx", ".xlsm")
# What the libraries raise on a file that is cut short or is not what its name says.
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


@contextmanager
def open_archive(path: Path) -> Iterator[Archive]:
    """A name with `*` opens all the files that match, as one."""
    if not path.exists() and (paths := series.matches(path)):
        with ExitStack() as files:
            yield series.as_one([_one_of_several(each, files) for each in paths])
        return
    try:
        with _opener(path)(path) as archive:
            yield {key: _named(array, key, path, len(archive)) for key, array in archive.items()}
    except InputError:
        raise
    except DAMAGE as error:
        cause = " ".join(str(error).split())
        raise InputError(
            f"the file is truncated, damaged or of another format ({cause}). It starts with "
            f"{_start(path)[:32]!r}"
        ) from error


def _named(array: StoredArray, key: str, path: Path, count: int) -> StoredArray:
    is_whole_file = count == 1 and key == path.stem and not array.is_labelled
    return replace(array, name=key.rpartition("/")[2], is_whole_file=is_whole_file)


def _one_of_several(path: Path, files: ExitStack) -> Archive:
    try:
        archive = files.enter_context(open_archive(path))
    except InputError as error:
        raise InputError(f"{path.name}: {error}") from error
    is_lone = [array.is_whole_file for array in archive.values()] == [True]
    return {"data": next(iter(archive.values()))} if is_lone else archive


def _opener(path: Path) -> Callable[[Path], AbstractContextManager[Archive]]:
    """By how the file starts, where that tells, and otherwise by its suffix."""
    if path.is_dir():
        if not netcdf.is_zarr(path):
            raise InputError("this is a folder, not a file")
        return netcdf.variables
    start, suffix = _start(path), path.suffix.lower()
    if start.startswith(b"\x93NUMPY"):
        return formats.npy
    if start.startswith((b"CDF\1", b"CDF\2")) or suffix in (".nc", ".nc4"):
        return netcdf.variables
    if b"\x89HDF" in (start[:4], start[512:516]) or suffix in (".h5", ".hdf5"):
        return formats.hdf5
    if suffix in (".npz", ".npy"):
        return formats.npz if suffix == ".npz" or start.startswith(b"PK") else formats.npy
    if suffix in (".pt", ".pth"):
        return formats.tensors
    if suffix == ".mat":
        return matlab.variables
    if suffix in TABLES:
        from spanbench.readers.wide import wide_table

        return wide_table
    raise InputError(f"{suffix or 'such'} files are not read: save the arrays as {_KNOWN}")


def _start(path: Path) -> bytes:
    if path.is_dir():
        return b""
    with path.open("rb") as stream:
        return stream.read(520)
