"""Fields from a long table: one row per sample and point, in any order."""

from pathlib import Path

import numpy as np
import pandas as pd

from spanbench.core.errors import InputError
from spanbench.readers.field import Field
from spanbench.readers.limits import check_size
from spanbench.readers.sheet import read_columns

SAMPLE = "sample"


def read_table(path: Path, keys: list[tuple[str, str | None]]) -> list[Field]:
    """One field for each (column of values, columns of coordinates).

    The coordinates default to `x`, with `y` if there is such a column. A field's grid is the
    points at which its column is filled, so f and u can have different ones.
    """
    values = [key.strip().lower() for key, _ in keys]
    grids = [[name.strip().lower() for name in (x or "x").split(",")] for _, x in keys]
    wanted = list(dict.fromkeys([*(name for grid in grids for name in grid), *values]))
    table = read_columns(path, SAMPLE, wanted, optional=[] if all(x for _, x in keys) else ["y"])
    _check_filled(table, [SAMPLE])
    second = ["y"] if "y" in table and "y" not in values else []
    labels = _ordered(table[SAMPLE])
    return [
        _field(table, labels, name, grid if x else grid + second)
        for name, grid, (_, x) in zip(values, grids, keys, strict=True)
    ]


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


def _field(table: pd.DataFrame, labels: pd.Index, name: str, grid: list[str]) -> Field:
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
    check_size(name, len(labels), len(x))
    values = np.empty((len(labels), len(x)))
    values[sample, point] = rows[name]
    return Field(values, x[:, 0] if len(grid) == 1 else x, tuple(labels))
