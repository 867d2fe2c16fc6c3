"""Fields from a long table: one row per sample and point, in any order."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from spanbench.errors import InputError
from spanbench.readers.keys import Keys
from spanbench.readers.sheet import has_columns, read_columns
from spanbench.readers.stored import Archive, StoredArray, in_memory

SAMPLE = "sample"


def long_table(path: Path, keys: Keys) -> tuple[Archive, Keys]:
    """The columns that `keys` names as arrays with a row for each sample, and the keys of those.

    The coordinates default to `x`, with `y` if there is such a column. A field's grid is the
    points at which its column is filled, so f and u can have different ones.
    """
    if keys.trajectories is not None:
        raise InputError("a table with a row for each point holds pairs, and not trajectories")
    u = "u" if keys.u is None and has_columns(path, ["u"]) else keys.u
    keys = replace(keys, f="f" if keys.f is None else keys.f, u=u)
    fields = {"f": (keys.f, keys.x_f)} | ({} if keys.u is None else {"u": (keys.u, keys.x_u)})
    if not all(isinstance(name, str | None) for pair in fields.values() for name in pair):
        raise InputError("in a table with a row for each point, f, u and coordinates are columns")
    values = {role: _names(path, key) for role, (key, _) in fields.items()}
    grids = {role: _names(path, x or "x") for role, (_, x) in fields.items()}
    given = [key for key in keys.parameters.values() if isinstance(key, str)]
    beside_u = [
        k for k in (keys.weights, keys.mask) if isinstance(k, str) and has_columns(path, [k])
    ]
    parameters = {key: key.strip() for key in given if has_columns(path, [key])}
    wanted = [name for names in (*grids.values(), *values.values()) for name in names]
    optional = [] if all(x for _, x in fields.values()) else ["y"]
    table = read_columns(
        path, SAMPLE, list(dict.fromkeys([*wanted, *parameters.values(), *beside_u])), optional
    )
    _check_filled(table, [SAMPLE])
    labels = _ordered(table[SAMPLE])
    archive: Archive = {}
    has_y = "y" in table and not any(n.lower() == "y" for each in values.values() for n in each)
    names: dict[str, Any] = {"axes": "sample,x", "u_axes": None}
    for role, (_, x) in fields.items():
        grid = [*grids[role], "y"] if has_y and not x else grids[role]
        found = [_field(table, labels, name, grid) for name in values[role]]
        if not all(np.array_equal(points, found[0][1]) for _, points in found):
            raise InputError(f"the columns of {role} must be filled at the same points")
        archive |= {name: array for name, (array, _) in zip(values[role], found, strict=True)}
        archive[f"points of {role}"] = in_memory(found[0][1])
        names |= {role: ",".join(values[role]), f"x_{role}": f"points of {role}"}
    for name in beside_u:  # `role` and `grid` are now u's
        array, _ = _field(table[table[values[role][0]].notna()], labels, name, grid)
        rows = array.whole()
        archive[name] = in_memory(rows[0]) if (rows == rows[0]).all() else array
    for key, name in parameters.items():
        groups = table.groupby(SAMPLE)[name]
        if (groups.nunique() != 1).any():
            raise InputError(f"the column {name!r} needs one value for each sample")
        own = groups.first()[labels].to_numpy()
        archive[key] = in_memory(
            own.astype(int) if (own % 1 == 0).all() and abs(own).max() < 2**53 else own
        )
    return archive, replace(keys, **names)


def _names(path: Path, text: str) -> list[str]:
    """The columns that are joined by commas, unless the whole is one."""
    names = [text] if "," not in text or has_columns(path, [text]) else text.split(",")
    return [name.strip() for name in names]


def _ordered(column: pd.Series) -> pd.Index:
    """The samples' names, in numerical order where they are numbers."""
    labels = pd.Index(sorted(column.unique()))
    numbers = pd.to_numeric(labels, errors="coerce").to_numpy(float)
    return labels[np.argsort(numbers, kind="stable")]


def _check_filled(table: pd.DataFrame, names: list[str]) -> None:
    for name in names:
        if (empty := table[name].isna()).any():
            raise InputError(f"line {empty.idxmax()}: {name!r} is empty")
        if name != SAMPLE and (infinite := np.isinf(table[name])).any():
            raise InputError(f"line {infinite.idxmax()}: {name!r} is infinite")


def _field(
    table: pd.DataFrame, labels: pd.Index, name: str, grid: list[str]
) -> tuple[StoredArray, np.ndarray]:
    rows = table[table[name].notna()]
    if rows.empty:
        raise InputError(f"the column {name!r} is empty")
    _check_filled(rows, [*grid, name])
    point = rows.groupby(grid).ngroup().to_numpy()
    x = rows[grid].to_numpy()[np.unique(point, return_index=True)[1]]
    sample = labels.get_indexer(pd.Index(rows[SAMPLE]))

    def place(index: int) -> str:
        return ", ".join(f"{axis} = {value}" for axis, value in zip(grid, x[index], strict=True))

    if (repeated := pd.Index(sample * len(x) + point).duplicated()).any():
        row = repeated.argmax()
        raise InputError(
            f"line {rows.index[row]}: sample {labels[sample[row]]!r} has a second {name!r} "
            f"at {place(point[row])}"
        )
    if len(rows) < len(labels) * len(x):
        rarest = int(np.bincount(point).argmin())
        lacking = np.setdiff1d(np.arange(len(labels)), sample[point == rarest])
        raise InputError(
            f"sample {labels[lacking[0]]!r} has no {name!r} at {place(rarest)}, which line "
            f"{rows.index[point == rarest][0]} has: all samples must share one grid "
            "(is a cell empty, or the file truncated?)"
        )
    values = np.empty((len(labels), len(x)))
    values[sample, point] = rows[name]
    return replace(in_memory(values, (SAMPLE, "x")), labels=tuple(labels), name=name.lower()), x
