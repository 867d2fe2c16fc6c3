"""A column of a design table: a number, a whole number or a category for each sample."""

from dataclasses import dataclass, replace
from math import prod
from numbers import Real
from typing import Any

import numpy as np

from spanbench.data.layouts import as_array
from spanbench.errors import InputError
from spanbench.readers.stored import unmasked
from spanbench.words import listed

MAX_ROWS = 10_000_000
MAX_COLUMNS = 1000
MAX_CELLS = 50_000_000
_LARGEST_WHOLE = 1e6  # a stiffness of 2e11 has no decimals, and yet it counts nothing


@dataclass(frozen=True, eq=False)
class Column:
    values: np.ndarray  # floats, integers or text
    unit: str = ""

    @classmethod
    def of(cls, name: str, given: Any, unit: str = "") -> "Column":
        """From a list, an array, a tensor or a pandas Series. The values are copied."""
        values, unit = _one_axis(name, given), "" if unit in ("-", "1") else unit
        if values.dtype.kind in "OSUT":
            values = _from_objects(name, values)
        if values.dtype.kind == "U":
            return cls(values, unit)
        if values.dtype.kind not in "biuf":
            raise InputError(f"{name!r} must hold real numbers or text, not {values.dtype}")
        if (gaps := ~np.isfinite(values)).any():
            raise _gap(name, int(gaps.argmax()), values)
        return cls(values.astype(float if values.dtype.kind == "f" else np.int64), unit)

    @property
    def is_text(self) -> bool:
        return self.values.dtype.kind == "U"

    def as_parameter(self, *, is_continuous: bool) -> "Column":
        """With an integer type if every value is whole, unless the user says that it may not be."""
        if self.is_text:
            return self
        is_whole = not (self.values % 1).any() and np.abs(self.values).max() <= _LARGEST_WHOLE
        kind = np.int64 if is_whole and not is_continuous else np.float64
        return replace(self, values=self.values.astype(kind))

    def described(self, name: str) -> str:
        """Such as "Altitude: from 0 to 1.2e+04 m"."""
        if self.is_text:
            return f"{name}: the categories {listed(map(repr, np.unique(self.values).tolist()))}"
        kind = "whole numbers " if self.values.dtype.kind == "i" else ""
        span = f"from {self.values.min():.4g} to {self.values.max():.4g} {self.unit}"
        return f"{name}: {kind}{span}".rstrip()


def check_size(name: str, shape: tuple[int, ...]) -> None:
    sizes = sorted(size for size in shape if size != 1)
    if len(sizes) > 2:
        raise InputError(f"{name} has shape {shape}, and a table has (samples, columns)")
    is_wide = len(sizes) == 2 and shape[-1] > MAX_COLUMNS
    if is_wide or max(sizes, default=0) > MAX_ROWS or prod(sizes) > MAX_CELLS:
        raise InputError(
            f"{name} has shape {shape}, past the limit for a table: {MAX_ROWS:,} rows, "
            f"{MAX_COLUMNS:,} columns and {MAX_CELLS:,} cells"
        )


def _one_axis(name: str, given: Any) -> np.ndarray:
    check_size(repr(name), tuple(getattr(given, "shape", ())))
    try:
        values = np.array(given, object) if _has_text(given) else as_array(unmasked(given))
    except ValueError as error:
        raise InputError(f"{name!r} needs one value for each sample") from error
    if values.size == 0:
        raise InputError(f"{name!r} has no values")
    if values.size != max(values.shape, default=1):
        raise InputError(f"{name!r} has shape {values.shape}, and needs one value for each sample")
    return values.ravel()


def _has_text(given: Any) -> bool:
    """NumPy would turn the numbers of such a list into text as well."""
    return isinstance(given, list | tuple) and any(isinstance(item, str) for item in given)


def _from_objects(name: str, values: np.ndarray) -> np.ndarray:
    """Floats if all are numbers, and text if all are text."""
    items = [item.decode(errors="replace") if isinstance(item, bytes) else item for item in values]
    is_text = [isinstance(item, str) for item in items]
    if not any(is_text):
        return np.array([i if isinstance(i, Real | np.bool_) else np.nan for i in items], float)
    for row, item in enumerate(items):
        if isinstance(item, Real) and item == item:
            word = items[is_text.index(True)]
            raise InputError(f"{name!r} mixes numbers and text, such as {item} and {word!r}")
        if not is_text[row] or not item.strip():
            raise _gap(name, row, values)
    text = np.array(items, str)
    decimals = [item for item in np.unique(text).tolist() if _is_decimal(item)]
    if 2 * len(decimals) > len(np.unique(text)) > 10:
        raise InputError(
            f"{name!r} holds numbers as text, such as {decimals[0]!r}, and each would be a "
            "category: convert it to numbers"
        )
    return text


def _is_decimal(text: str) -> bool:
    return text.strip(" +-").replace(",", ".").replace(".", "", 1).isdecimal()


def _gap(name: str, row: int, values: np.ndarray) -> InputError:
    return InputError(
        f"{name!r} has no usable value in row {row}, counting from 0: it is '{values[row]}'. "
        "Leave out the runs that failed"
    )
