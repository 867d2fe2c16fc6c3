"""The names and units of a field's channels."""

from itertools import product
from typing import Any

import numpy as np

from spanbench.data.units import conversion
from spanbench.errors import InputError
from spanbench.readers.labels import unit_of
from spanbench.readers.layout import Reading
from spanbench.readers.stored import StoredArray
from spanbench.words import counted, listed


def channel_names(reading: Reading, role: str, given: Any = None) -> tuple[list[str], list[str]]:
    """A name and a unit for each channel. There are no names if neither file nor user gives any.

    `role` is "f" or "u", and `given` is the option `channels`.
    """
    parts = reading.parts
    units = [unit_of(part.array) for part in parts for _ in range(part.size("channel"))]
    if given is not None:
        names = [str(n).strip() for n in (given.split(",") if isinstance(given, str) else given)]
        if len(names) != len(units) or len(set(names)) < len(names) or not all(names):
            raise InputError(
                f"channels needs a different name for each of {counted(len(units), 'channel')} "
                f"in {listed(repr(part.key) for part in parts)}, and is {given!r}"
            )
        return names, units
    stems = [part.array.name or role for part in parts]
    if len(set(stems)) < len(stems):
        stems = [part.key for part in parts]
    array = reading.array
    if len(parts) == 1 and not any(array.coords.get(dim) for dim in _channel_dims(reading)):
        is_named = array.name and not array.is_whole_file and (len(units) == 1 or array.is_labelled)
        if not is_named:
            return [], units
    names = [name for part, stem in zip(parts, stems, strict=True) for name in _names(part, stem)]
    return (names if len(set(names)) == len(names) else []), units


def _channel_dims(reading: Reading) -> list[str]:
    pairs = zip(reading.array.dims, reading.roles, strict=False)
    return [dim for dim, role in pairs if role == "channel"]


def _names(reading: Reading, stem: str) -> list[str]:
    """Such as z_500 and z_850 for pressure levels, or v0 and v1 along an axis with no labels."""
    dims, coords, count = _channel_dims(reading), reading.array.coords, reading.size("channel")
    if not dims or not all(dim in coords for dim in dims):
        return [stem] if count == 1 else [f"{stem}{number}" for number in range(count)]
    labels = [_labels(coords[dim]) for dim in dims]
    # The labels along an axis of variables are names already.
    are_names = not reading.array.name or dims[0] in ("variable", "channel", "field")
    start = [] if are_names and coords[dims[0]].fault else [stem]
    return ["_".join([*start, *each]) for each in product(*labels)]


def _labels(coordinate: StoredArray) -> list[str]:
    """Pressures are in hPa, whatever the file's unit."""
    values = np.asarray(coordinate.whole())
    if coordinate.fault:
        return [each.decode() if isinstance(each, bytes) else str(each) for each in values.tolist()]
    factor, _ = conversion(unit_of(coordinate), "hPa") or (1, 0)
    return [f"{value * factor:g}" for value in values.tolist()]
