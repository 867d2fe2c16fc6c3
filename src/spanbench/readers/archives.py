"""Open a file of arrays, whatever its format."""

import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tokenize import TokenError

from spanbench.core.errors import InputError
from spanbench.readers import formats, matlab
from spanbench.readers.entries import Archive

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
    import h5py
    from scipy.io.matlab import MatReadError

    from spanbench.readers.wide import wide_table

    openers = {".npz": formats.npz, ".npy": formats.npy, ".nc": formats.netcdf}
    openers |= {".nc4": formats.netcdf, ".pt": formats.tensors, ".pth": formats.tensors}
    openers |= dict.fromkeys(TABLES, wide_table)
    suffix = path.suffix.lower()
    with _reading(MatReadError):
        if suffix not in openers and (h5py.is_hdf5(path) or suffix in (".h5", ".hdf5")):
            openers[suffix] = formats.hdf5
        openers.setdefault(".mat", matlab.variables)
        if suffix not in openers:
            raise InputError("unknown format: use .npz, .npy, .mat, .h5, .nc, .pt or .csv")
        with openers[suffix](path) as archive:
            yield archive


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
