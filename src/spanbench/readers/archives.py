"""Open a file of arrays, whatever its format."""

import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from tokenize import TokenError

from spanbench.errors import InputError
from spanbench.readers import formats, matlab, netcdf
from spanbench.readers.stored import Archive

# Formats that are not read: by how a file starts, and by its suffix.
_STARTS = {
    b"CDF\x05": "64-bit NetCDF (CDF-5)",
    b"\x0e\x03\x13\x01": "HDF4",
    b"GRIB": "GRIB",
    b"PAR1": "Parquet",
    b"ARROW1": "Arrow",
    b"\x1f\x8b": "gzip",
    b"\xd0\xcf\x11\xe0": "Excel",
    b"# vtk DataFile": "VTK",
    b"SIMPLE  =": "FITS",
    b"# Created by Octave": "Octave text",
    b"Octave-1-": "Octave binary",
}
_SUFFIXES = {
    ".xlsx": "Excel",
    ".ods": "OpenDocument",
    ".json": "JSON",
    ".safetensors": "safetensors",
    ".tfrecord": "TFRecord",
    ".zip": "zip",
    ".tar": "tar",
    ".xdmf": "XDMF",
    **dict.fromkeys((".vtu", ".vti", ".vtp", ".vts", ".vtr"), "VTK"),
    **dict.fromkeys((".pkl", ".pickle", ".joblib"), "pickle"),
}
_KNOWN = ".npz, .npy, .mat, .h5, .nc, .pt or .csv"
TABLES = (".csv", ".tsv", ".txt", ".dat")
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
    try:
        with _opener(path)(path) as archive:
            yield archive
    except InputError:
        raise
    except DAMAGE as error:
        cause = " ".join(str(error).split())
        raise InputError(f"the file is truncated or damaged ({cause})") from error


def _opener(path: Path) -> Callable[[Path], AbstractContextManager[Archive]]:
    """By how the file starts, where that tells, and otherwise by its suffix."""
    with path.open("rb") as stream:
        start = stream.read(520)
    suffix = path.suffix.lower()
    if start.startswith(b"version https://git-lfs"):
        raise InputError(
            "this is a Git LFS pointer, and not the data: fetch that with git lfs pull"
        )
    if start.lstrip().lower().startswith((b"<!doctype html", b"<html")):
        raise InputError("this is a web page, and not the data: download the raw file")
    name = next((name for mark, name in _STARTS.items() if start.startswith(mark)), None)
    if start[:1] == b"\x80" and start[1:2] in b"\2\3\4\5" and suffix not in (".pt", ".pth"):
        name = "pickle"
    if name := name or _SUFFIXES.get(suffix):
        raise InputError(f"the {name} format is not read: save the arrays as {_KNOWN}")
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
    raise InputError(f"unknown format: use {_KNOWN}")
