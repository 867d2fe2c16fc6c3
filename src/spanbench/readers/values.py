"""From the values in a file to real, finite numbers."""

import numpy as np

from spanbench.data.datasets import FLOAT64
from spanbench.errors import InputError
from spanbench.readers.stored import Archive, Index, StoredArray, find

NEGLIGIBLE_IMAGINARY = 1e-4  # as a spectral solver leaves; the audit warns of no smaller error
_BFLOAT16 = 2.0**-7


def small_array(archive: Archive, key: str) -> np.ndarray:
    """Coordinates or parameters: all of them, without axes of length 1."""
    array = find(archive, key)
    if array.unequal:
        raise InputError(f"the arrays in {key!r} differ in shape")
    values = np.asarray(array.whole())
    refuse_gaps(key, values, ~np.isfinite(values))
    if is_complex(values):
        raise InputError(f"{key!r} holds complex values, not real numbers")
    return np.atleast_1d(values.real.squeeze()).astype(float)


def is_complex(values: np.ndarray) -> bool:
    if values.dtype.kind != "c":
        return False
    return bool(np.abs(values.imag).max() > NEGLIGIBLE_IMAGINARY * np.abs(values.real).max())


def refuse_gaps(key: str, values: np.ndarray, gaps: np.ndarray, read: Index = ()) -> None:
    """Name the first gap by its place in the file, of which `values` is the part `read`."""
    if not gaps.any():
        return
    place = np.unravel_index(gaps.argmax(), gaps.shape)
    steps = [part.step or 1 for part in read] or [1] * len(place)
    index = [int(at * step) for at, step in zip(place, steps, strict=True)]
    count = f"counting from 0 (values that are not finite: {gaps.sum():,})"
    if not np.isnan(values[place]):
        raise InputError(f"{key!r} holds infinity at index {index}, {count}")
    raise InputError(
        f"{key!r} holds NaN at index {index}, {count}. Fill values, and those outside a valid "
        "range, count as NaN. Points may be missing only if every sample lacks the same ones"
    )


def precision_of(array: StoredArray, values: np.ndarray) -> float:
    """The relative size of the rounding in `values`, as they were stored."""
    levels = [FLOAT64, _BFLOAT16 if array.type_name == "bfloat16" else 0.0]
    if values.dtype.kind in "fc":
        levels.append(float(np.finfo(values.dtype).eps))
    if array.step:
        levels.append(array.step / (float(np.sqrt(np.mean(np.abs(values) ** 2))) or 1))
    return max(levels)
