"""From the values in a file to real, finite numbers."""

from dataclasses import replace

import numpy as np

from spanbench.data.datasets import FLOAT64
from spanbench.errors import InputError
from spanbench.readers.stored import StoredArray

NEGLIGIBLE_IMAGINARY = 1e-4  # as a spectral solver leaves; the audit warns of no smaller error
_BFLOAT16 = 2.0**-7


def small_array(key: str, array: StoredArray, *, keeps_integers: bool = False) -> np.ndarray:
    """Coordinates or parameters: all of them, as floats, without axes of length 1."""
    if array.unequal:
        raise InputError(f"the arrays in {key!r} differ in shape")
    values = np.atleast_1d(replace(array, name=key).whole())
    if not np.isfinite(values).all():
        place = first_place(~np.isfinite(values))
        what = "NaN" if np.isnan(values[tuple(place)]) else "infinity"
        raise InputError(f"{key!r} holds {what} at index {place}, counting from 0")
    if is_complex(values):
        raise InputError(f"{key!r} holds complex values, not real numbers")
    kind = np.int64 if keeps_integers and values.dtype.kind in "biu" else float
    return np.atleast_1d(values.real.squeeze()).astype(kind)


def is_complex(values: np.ndarray) -> bool:
    if values.dtype.kind != "c":
        return False
    return bool(np.abs(values.imag).max() > NEGLIGIBLE_IMAGINARY * np.abs(values.real).max())


def first_place(flags: np.ndarray) -> list[int]:
    return [int(at) for at in np.unravel_index(flags.argmax(), flags.shape)]


def precision_of(array: StoredArray, values: np.ndarray) -> float:
    """The relative size of the rounding in `values`, as they were stored."""
    levels = [FLOAT64, _BFLOAT16 if array.type_name == "bfloat16" else 0.0]
    if values.dtype.kind in "fc":
        levels.append(float(np.finfo(values.dtype).eps))
    if array.step:
        levels.append(array.step / (float(np.sqrt(np.nanmean(np.abs(values) ** 2))) or 1))
    return max(levels)
