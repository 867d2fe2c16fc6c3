"""A guard's file: which types it can hold, and under which keys."""

from pathlib import Path
from typing import Any

from spanbench.data.packing import DATA_TYPES, Stored, read_packed, write_packed
from spanbench.errors import InputError
from spanbench.guards.calibration import Calibration
from spanbench.guards.designs import DesignGuard
from spanbench.guards.ellipsoid import Ellipsoid
from spanbench.guards.forecast import Forecast
from spanbench.guards.novelty import InputGuard
from spanbench.guards.quantities import Quantity
from spanbench.guards.regression import Regression
from spanbench.inputs.parameters import Parameter

_TYPES = DATA_TYPES | {
    "calibration": Stored(Calibration, "novelty above count counted"),
    "design guard": Stored(DesignGuard, "train kinds within notes"),
    "ellipsoid": Stored(Ellipsoid, "mean unit axes spreads"),
    "forecast": Stored(Forecast, "answers centre spread regression notes others least"),
    "input guard": Stored(
        InputGuard,
        "parameters quantities units ellipsoid numbers ranges calibration odd_rows notes",
    ),
    "parameter": Stored(Parameter, "name values is_whole is_logarithmic limits"),
    "quantity": Stored(Quantity, "name columns shape is_guessed"),
    "regression": Stored(Regression, "points length noise mean inverse weights margin"),
}


def write_guard(path: Path, parts: dict[str, Any]) -> None:
    try:
        write_packed(path, "guard", parts, _TYPES)
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from error


def read_guard(path: Path) -> dict[str, Any]:
    if not path.is_file():
        raise InputError(f"{path}: no such file")
    try:
        return read_packed(path, "guard", _TYPES)
    except (KeyError, TypeError, ValueError) as error:
        if isinstance(error, InputError) and error.__cause__ is None:  # it is from a later format
            raise
        raise InputError(
            f"{path} is not a saved guard, or is damaged. To make a guard from a file of data, "
            "give it what spanbench.load returns"
        ) from error
