"""Find the columns that a user means, in a file, a DataFrame, a dict or an array."""

import os
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from spanbench.data.layouts import as_array
from spanbench.data.names import match, split_unit
from spanbench.errors import InputError
from spanbench.readers.archives import TABLES, WORKBOOKS, open_archive
from spanbench.readers.designs.columns import Column, check_size
from spanbench.readers.labels import unit_of
from spanbench.readers.netcdf import archive_of, is_xarray
from spanbench.readers.sources import lone_array, naming
from spanbench.readers.stored import Archive, unmasked
from spanbench.words import listed, unknown


def is_spreadsheet(source: Any) -> bool:
    return isinstance(source, Path) and source.suffix.lower() in (*TABLES, *WORKBOOKS)


def holds_arrays(source: Any) -> bool:
    """Whether it is an xarray object or a file of arrays, as opposed to a table of columns."""
    return is_xarray(source) or (isinstance(source, Path) and not is_spreadsheet(source))


@contextmanager
def arrays_in(source: Any) -> Iterator[Archive]:
    """Those of a source that `holds_arrays`."""
    if is_xarray(source):
        yield archive_of(source)
    else:
        with naming(source), open_archive(source) as archive:
            yield archive


def titles_of(table: Any) -> list[Any] | None:
    """The names of the columns of a dict, a DataFrame or a structured array. None for others."""
    if isinstance(table, Mapping):  # an xarray Dataset is one too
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
    if isinstance(given, dict) and len(given) == 1:  # as `--parameter designs.csv` gives it
        ((name, value),) = given.items()
        given = value if names_file(value) and name == value else given
    if names_file(given):
        return _whole_file(Path(given), stem)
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


def by_name(parameters: Any) -> dict[str, Any]:
    """Parameters beside an input field, as the values or the key for each name.

    A bare key, such as "scalars/Re", is named as an argument could be.
    """
    found = {}
    for name, given in requested({} if parameters is None else parameters, "p").items():
        if isinstance(given, str) and given == name:
            name = re.sub(r"\W+", "_", name.rpartition("/")[2])
        found[name] = given.values if isinstance(given, Column) else given
    return found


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
    if holds_arrays(source):
        with arrays_in(source) as archive:
            keys = {title: _key(title, list(archive)) for title in titles}
            return {t: (_small(archive, key), unit_of(archive[key])) for t, key in keys.items()}
    if not isinstance(source, Path):
        present = {str(title): title for title in titles_of(source) or []}
        _refuse_repeats(titles_of(source) or [])
        keys = {title: _key(title, list(present)) for title in titles}
        return {
            title: (source[present[key]], "" if split_unit(title)[1] else split_unit(key)[1])
            for title, key in keys.items()
        }
    return {title: (c.values, c.unit) for title, c in _from_spreadsheet(source, titles).items()}


def _from_spreadsheet(path: Path, titles: list[str]) -> dict[str, Column]:
    from spanbench.readers.designs.spreadsheets import read_spreadsheet  # imports pandas

    with naming(path):
        return read_spreadsheet(path, titles)


def _key(title: str, present: list[str]) -> str:
    if (key := match(title, present)) is None:
        raise InputError(unknown("column", title, present[:40]))
    return key


def _whole_file(path: Path, stem: str) -> dict[str, Any]:
    if is_spreadsheet(path):
        return dict(_from_spreadsheet(path, []))
    with arrays_in(path) as archive:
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
    given = unmasked(given)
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
