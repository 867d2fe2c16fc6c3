"""MATLAB files before v7.3, one variable at a time, so that an object spoils no array."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import numpy as np

from spanbench.readers.stored import Archive, Index, StoredArray

_NUMBERS = {"double", "single", "logical"} | {
    f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)
}
_HEAD = 2**17  # bytes, enough for a variable's name and shape


def class_fault(kind: str) -> str | None:
    return None if kind in _NUMBERS else f"is a MATLAB {kind}: save it as a full matrix"


@contextmanager
def variables(path: Path) -> Iterator[Archive]:
    from scipy.io import loadmat, whosmat
    from scipy.io.matlab import MatReadError

    def piece(start: int, length: int) -> io.BytesIO:
        """A file with only this variable in it."""
        with path.open("rb") as stream:
            header = stream.read(min(start, 128))
            stream.seek(start)
            return io.BytesIO(header + stream.read(length))

    def read(key: str, start: int, length: int, index: Index) -> np.ndarray:
        return loadmat(piece(start, length), variable_names=[key])[key][index]

    archive: Archive = {}
    for start, length in _places(path):
        try:
            listed = whosmat(piece(start, min(length, _HEAD) if start else length))
        except TypeError:  # how SciPy meets an object, which has no shape
            continue
        except MatReadError as error:
            raise EOFError(error) from error
        for key, shape, kind in listed:
            if not key.startswith("__"):
                archive[key] = StoredArray(
                    shape, partial(read, key, start, length), class_fault(kind)
                )
    yield archive


def _places(path: Path) -> Iterator[tuple[int, int]]:
    """Follow a level 5 file's chain of (type, length) tags, which must end where the file does."""
    size = path.stat().st_size
    with path.open("rb") as stream:
        mark = stream.read(128)[126:]
        if mark not in (b"IM", b"MI"):  # level 4, which has no objects
            yield 0, size
        while mark in (b"IM", b"MI") and (start := stream.tell()) < size:
            length = int.from_bytes(stream.read(8)[4:], "little" if mark == b"IM" else "big")
            if stream.seek(length, 1) > size or start + 8 > size:
                raise EOFError("it ends inside a variable")
            yield start, length + 8
