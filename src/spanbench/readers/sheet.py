"""Columns of a CSV file as spreadsheets save it, indexed by line number."""

import csv
import re
import warnings
from itertools import islice
from pathlib import Path

import numpy as np
import pandas as pd

from spanbench.errors import InputError
from spanbench.readers.limits import check_csv_size

HEADER_WITHIN = 50
DELIMITERS = ",;\t|"
# 1,234 could be a thousand and more, or a little over one.
GROUPED = r"[+-]?[1-9]\d{0,2}[,.]\d{3}"


def read_columns(path: Path, label: str, numbers: list[str], optional: list[str]) -> pd.DataFrame:
    """The text column `label` and the numeric ones, by lower-case name. Empty cells are NaN."""
    check_csv_size(path)
    line, delimiter, header = _find_header(path, [label, *numbers])
    names = list(dict.fromkeys([label, *numbers, *(name for name in optional if name in header)]))
    for name in names:
        if header.count(name) > 1:
            raise InputError(f"line {line} has more than one column named {name!r}")
    cells = _read_cells(path, line, delimiter, header, header.index(label))
    table = pd.DataFrame({name: _trim(cells[header.index(name)]) for name in names})
    table = table.dropna(how="all")
    if table.empty:
        raise InputError(f"there are no rows below the header on line {line}")
    return pd.concat([table[label], _to_numbers(table[names[1:]])], axis=1)


def as_numbers(cells: pd.DataFrame) -> pd.DataFrame:
    return _to_numbers(pd.DataFrame({name: _trim(cells[name]) for name in cells}))


def has_columns(path: Path, names: list[str]) -> bool:
    try:
        _find_header(path, [name.strip().lower() for name in names])
    except InputError:
        return False
    return True


def _find_header(path: Path, wanted: list[str]) -> tuple[int, str, list[str]]:
    """The first line that names every wanted column, with its delimiter and its cells."""
    with path.open(encoding="utf-8-sig", errors="replace") as stream:
        lines = list(islice(iter(lambda: stream.readline(100_000), ""), HEADER_WITHIN))
    readings = [
        (number, delimiter, [cell.strip().lower() for cell in cells])
        for number, line in enumerate(lines, start=1)
        for delimiter in DELIMITERS
        for cells in csv.reader([line], delimiter=delimiter, skipinitialspace=True)
    ]
    if not readings:
        raise InputError("the file is empty")
    line, delimiter, header = max(readings, key=lambda r: len({*wanted} & {*r[2]}))
    missing = [name for name in wanted if name not in header]
    if missing == wanted:
        raise InputError(
            f"none of the first {HEADER_WITHIN} lines names the columns {', '.join(wanted)}: "
            "add that header, and save as CSV in UTF-8"
        )
    if missing:
        present = ", ".join(map(repr, header[:40]))
        raise InputError(f"no column {missing[0]!r}; the columns on line {line} are {present}")
    return line, delimiter, header


def _read_cells(
    path: Path, line: int, delimiter: str, header: list[str], label: int
) -> pd.DataFrame:
    """The cells below the header. One spare column catches rows that are too long."""
    spare = len(header)
    try:
        with (
            path.open(encoding="utf-8-sig", errors="replace") as stream,
            warnings.catch_warnings(action="error", category=pd.errors.ParserWarning),
        ):
            for _ in range(line):
                stream.readline()
            cells = pd.read_csv(
                stream,
                sep=delimiter,
                names=range(spare + 1),
                index_col=False,
                dtype={label: str},
                skip_blank_lines=False,
                skipinitialspace=True,
                keep_default_na=False,
                na_values=[""],
                float_precision="round_trip",
                low_memory=False,
            )
    except pd.errors.ParserWarning as error:
        raise _too_long(line + 1) from error
    except pd.errors.ParserError as error:
        if long := re.search(r"fields in line (\d+)", str(error)):
            raise _too_long(line + int(long[1])) from error
        raise InputError(f"the file is truncated or damaged ({str(error).strip()})") from error
    cells.index += line + 1
    if (first := _trim(cells[spare]).first_valid_index()) is not None:
        raise _too_long(first)
    return cells


def _too_long(line: object) -> InputError:
    return InputError(
        f"line {line} has more cells than the header; with decimal commas, separate by semicolons"
    )


def _trim(column: pd.Series) -> pd.Series:
    if column.dtype.kind in "iuf":
        return column
    text = column.dropna().astype(str).str.strip()
    return text[text != ""].reindex(column.index)


def _to_numbers(table: pd.DataFrame) -> pd.DataFrame:
    """Parse the columns that pandas left as text, which may hold decimal commas."""
    names = list(table.columns)
    text = {name: table[name].dropna() for name in names if table[name].dtype.kind not in "iuf"}
    _check_commas(text)
    parsed = {name: _parse(column, name) for name, column in text.items()}
    return pd.DataFrame(
        {name: parsed.get(name, table[name]) for name in names}, table.index, dtype=float
    )


def _check_commas(text: dict[str, pd.Series]) -> None:
    """Refuse a comma that may group thousands, and a point among decimal commas."""
    cells = pd.concat(text.values()) if text else pd.Series([], dtype=str)
    comma = cells.str.contains(",", regex=False).astype(bool)
    if not comma.any():
        return
    grouped = cells.str.fullmatch(GROUPED).astype(bool)
    decimal_comma = (comma & ~grouped).any()
    doubtful = cells[grouped & ~comma] if decimal_comma else cells[comma]
    if len(doubtful):
        raise InputError(
            f"line {doubtful.index[0]}: cannot tell whether {doubtful.iloc[0]!r} has decimals or "
            "a thousands separator; save with decimal points and no separators"
        )


def _parse(column: pd.Series, name: str) -> pd.Series:
    plain = column.str.replace(",", ".", regex=False).str.replace("\N{MINUS SIGN}", "-")
    bad = ~np.isfinite(pd.to_numeric(plain, errors="coerce").astype(float))
    if bad.any():
        line = column.index[bad][0]
        raise InputError(f"line {line}: {name!r} is {column[line][:40]!r}, not a finite number")
    return plain.astype(float)
