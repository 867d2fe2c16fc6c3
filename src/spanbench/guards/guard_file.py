"""A guard as one .npz file of plain arrays, with a JSON header that says how they fit together."""

from dataclasses import fields, is_dataclass
from pathlib import Path
from typing import Any

import numpy as np

from spanbench.data.datasets import Dataset
from spanbench.data.grids import Grid
from spanbench.data.layouts import Layout
from spanbench.data.storage import read_arrays, write_arrays
from spanbench.errors import InputError
from spanbench.guards.calibration import Calibration
from spanbench.guards.ellipsoid import Ellipsoid
from spanbench.guards.forecast import Forecast
from spanbench.guards.novelty import InputGuard
from spanbench.guards.quantities import Quantity
from spanbench.guards.regression import Regression

# All that a file can make. These names, and those of the types' fields, are the file's format.
_TYPES: dict[str, Any] = {
    "bent grid": Grid,
    "calibration": Calibration,
    "dataset": Dataset,
    "ellipsoid": Ellipsoid,
    "forecast": Forecast,
    "form": Layout,
    "grid": Grid,
    "input guard": InputGuard,
    "quantity": Quantity,
    "regression": Regression,
}
_FIELDS = {"form_f": "layout_f", "form_u": "layout_u"}  # a file's key, and the field that it fills
_KEYS = {name: key for key, name in _FIELDS.items()}
_NAMES = {kind: name for name, kind in _TYPES.items()}


def write_guard(path: Path, parts: dict[str, Any]) -> None:
    arrays: dict[str, np.ndarray] = {}
    header = _packed(parts, "guard", arrays)
    write_arrays(path, arrays, {"guard": header})


def read_guard(path: Path) -> dict[str, Any]:
    if not path.is_file():
        raise InputError(f"{path}: no such file")
    refusal = InputError(
        f"{path} is not a saved guard, or is damaged. To make a guard from a file of data, "
        "give it what spanbench.load returns"
    )
    try:
        arrays, meta = read_arrays(path)
    except InputError as error:
        if error.__cause__ is None:  # a later version of the format, which the message says
            raise
        raise refusal from error
    try:
        return _unpacked(meta["guard"], arrays)
    except (KeyError, TypeError, ValueError) as error:
        raise refusal from error


def _packed(thing: Any, name: str, arrays: dict[str, np.ndarray]) -> Any:
    """As JSON. Its arrays go into `arrays`, under names that begin with `name`."""
    if isinstance(thing, np.ndarray):
        arrays[name] = thing
        return {"array": name}
    if is_dataclass(thing):
        values = {_KEYS.get(f.name, f.name): getattr(thing, f.name) for f in fields(thing)}
        return {_NAMES[type(thing)]: _packed(values, name, arrays)}
    if isinstance(thing, dict):
        return {"dict": [[k, _packed(v, f"{name}/{k}", arrays)] for k, v in thing.items()]}
    if isinstance(thing, list | tuple):
        items = [_packed(each, f"{name}/{place}", arrays) for place, each in enumerate(thing)]
        return items if isinstance(thing, list) else {"tuple": items}
    return thing.item() if isinstance(thing, np.generic) else thing


def _unpacked(packed: Any, arrays: dict[str, np.ndarray]) -> Any:
    if isinstance(packed, list):
        return [_unpacked(each, arrays) for each in packed]
    if not isinstance(packed, dict):
        return packed
    [(kind, content)] = packed.items()
    if kind == "array":
        return arrays[content]
    content = _unpacked(content, arrays)
    if kind in ("dict", "tuple"):
        return dict(content) if kind == "dict" else tuple(content)
    return _TYPES[kind](**{_FIELDS.get(key, key): value for key, value in content.items()})
