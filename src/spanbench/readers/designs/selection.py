"""Find the columns that a user means, in a file, a DataFrame, a dict or an array."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from spanbench.data.layouts import as_array
from spanbench.data.names import match, split_unit
from spanbench.errors import InputError
from spanbench.readers.archives import open_archive
from spanbench.readers.designs.columns import Column, check_size
from spanbench.readers.sources import lone_array, naming
from spanbench.readers.stored import Archive
from spanbench.words import listed, unknown

SPREADSHEETS = (".csv", ".tsv", ".txt", ".dat", ".xlsx", ".xlsm")


def is_spreadsheet(source: Any) -> bool:
    return isinstance(source, Path) and source.suffix.lower() in SPREADSHEETS


def titles_of(table: Any) -> list[Any] | None:
    """The names of the columns of a dict, a DataFrame or a structured array. None for others."""
    if isinstance(table, Mapping):
        return list(table)
    if hasattr(table, "columns"):
        return list(table.columns)
    names = getattr(getattr(table, "dtype", None), "names", None)
    return list(names) if names else None


def is_names(given: Any) -> bool:
    """Whether this names columns, as a list of names or as names joined by commas."""
    if isinstance(given, str):
        return True
    is_list = isinstance(given, list | tuple) or type(given).__name__ == "Index"
    return is_list and len(given) > 0 and all(isinstance(each, str) for each in given)


def names_file(given: Any) -> bool:
    return isinstance(given, os.PathLike) or (isinstance(given, str) and os.path.isfile(given))  # noqa: PTH113


def requested(given: Any, stem: str) -> dict[str, Any]:
    """By name, each column's values or the title to look it up by.

    The columns of a plain array are called p0, p1, ... if `stem` is "p".
    """
    if names_file(given):
        return dict(_whole_file(Path(given), stem))
    if isinstance(given, str):
        return {name.strip(): name.strip() for name in given.split(",")}
    if is_names(given):
        _refuse_repeats(list(given))
        return {name: name for name in given}
    if (titles := titles_of(given)) is not None:
        _refuse_repeats(titles)
        return {t if isinstance(t, str) else f"{stem}{t}": given[t] for t in titles}
    if hasattr(given, "iloc") and isinstance(given.name, str):  # one column of a DataFrame
        return {given.name: given}
    if isinstance(given, list | tuple) and given and all(isinstance(row, Mapping) for row in given):
        return {name: [row.get(name) for row in given] for name in given[0]}
    return _numbered(given, stem)


def select(source: Any, wanted: dict[str, Any], stem: str = "p") -> dict[str, Column]:
    """The columns of `requested`. Titles are looked up in `source`, a file or a table."""
    titles = {name: given for name, given in wanted.items() if is_title(given)}
    found = _look_up(source, list(dict.fromkeys(titles.values()))) if titles else {}
    columns: dict[str, Column] = {}
    for name, given in wanted.items():
        if isinstance(given, Column):
            columns[name] = given
            continue
        if names_file(given):
            given = _only_column(Path(given), name)
        values, unit = found[given] if name in titles else (given, "")
        if name in titles and len(np.shape(values)) == 2 and min(np.shape(values)) > 1:
            columns |= select(None, _numbered(values, stem if len(wanted) == 1 else name))
        else:
            columns[name] = Column.of(name, values, unit)
    return columns


def is_title(given: Any) -> bool:
    return isinstance(given, str) and not names_file(given)


def _look_up(source: Any, titles: list[str]) -> dict[str, tuple[Any, str]]:
    """The values and the unit under each title."""
    if source is None:
        raise InputError(
            f"{titles[0]!r} is no file, and there is no table in which it could be a column"
        )
    if not isinstance(source, Path):
        present = {str(title): title for title in titles_of(source) or []}
        _refuse_repeats(titles_of(source) or [])
        keys = {title: _key(title, list(present)) for title in titles}
        return {
            title: (source[present[key]], "" if split_unit(title)[1] else split_unit(key)[1])
            for title, key in keys.items()
        }
    with naming(source):
        if is_spreadsheet(source):
            from spanbench.readers.designs.spreadsheets import read_spreadsheet  # imports pandas

            columns = read_spreadsheet(source, titles)
            return {title: (column.values, column.unit) for title, column in columns.items()}
        with open_archive(source) as archive:
            return {t: (_small(archive, _key(t, list(archive))), "") for t in titles}


def _key(title: str, present: list[str]) -> str:
    if (key := match(title, present)) is None:
        raise InputError(unknown("column", title, present[:40]))
    return key


def _whole_file(path: Path, stem: str) -> dict[str, Any]:
    with naming(path):
        if is_spreadsheet(path):
            from spanbench.readers.designs.spreadsheets import read_spreadsheet  # imports pandas

            return dict(read_spreadsheet(path, []))
        with open_archive(path) as archive:
            if key := lone_array(archive):
                return requested(_small(archive, key), stem)
            return {key: _small(archive, key) for key in archive}


def _only_column(path: Path, name: str) -> Any:
    columns = _whole_file(path, name)
    key = next(iter(columns)) if len(columns) == 1 else match(name, columns)
    if key is None:
        raise InputError(f"{path} must hold the one column {name!r}, and holds {listed(columns)}")
    return columns[key].values if isinstance(columns[key], Column) else columns[key]


def _small(archive: Archive, key: str) -> np.ndarray:
    check_size(repr(key), archive[key].shape)
    return np.asarray(archive[key].whole())


def _numbered(given: Any, stem: str) -> dict[str, Any]:
    try:
        table = np.array(given, object) if isinstance(given, list | tuple) else as_array(given)
    except ValueError as error:
        raise InputError("the rows of the table differ in length") from error
    check_size("the table", table.shape)
    if table.ndim == 0:
        raise InputError(f"expected columns or their names, and got {given!r}")
    if table.ndim == 1 or table.shape[1] == 1:
        return {stem: table}
    return {f"{stem}{number}": column for number, column in enumerate(table.T)}


def _refuse_repeats(titles: list[Any]) -> None:
    for place, title in enumerate(titles):
        if title in titles[:place]:
            raise InputError(f"more than one column is named {title!r}")
