"""Columns of a CSV or Excel file as people save it, indexed by line number."""

import csv
import re
import warnings
import zlib
from collections.abc import Sequence
from itertools import islice
from pathlib import Path
from xml.etree.ElementTree import ParseError
from zipfile import BadZipFile

import numpy as np
import pandas as pd

from spanbench.data.names import places_of
from spanbench.errors import InputError
from spanbench.readers.archives import WORKBOOKS
from spanbench.readers.limits import check_csv_size
from spanbench.words import listed

HEADER_WITHIN = 50
DELIMITERS = ",;\t|"
MAX_WORKBOOK_BYTES = 50_000_000
# 1,234 could be a thousand and more, or a little over one.
GROUPED = r"[+-]?[1-9]\d{0,2}[,.]\d{3}"


def read_columns(path: Path, label: str, numbers: list[str], optional: list[str]) -> pd.DataFrame:
    """The text column `label` and the numeric ones, by the names given. Empty cells are NaN."""
    check_csv_size(path)
    line, delimiter, header = _find_header(path, [label, *numbers])
    names = dict.fromkeys([label, *numbers, *(n for n in optional if places_of(n, header))])
    places = {name: place_of(name, header, line) for name in names}
    cells = _read_cells(path, line, delimiter, header, [places[label]])
    table = pd.DataFrame({name: _trim(cells[place]) for name, place in places.items()})
    table = table.dropna(how="all")
    if table.empty:
        raise InputError(f"there are no rows below the header on line {line}")
    return pd.concat([table[label], as_numbers(table[list(names)[1:]])], axis=1)


def read_text(path: Path, wanted: list[str]) -> tuple[int, list[str], pd.DataFrame]:
    """The number of the line that names the `wanted` columns, its cells, and the text below it.

    With no names wanted, the header is the line with the most words. Empty cells are NaN.
    """
    if path.suffix.lower() in WORKBOOKS:
        line, header, cells = _read_workbook(path, wanted)
    else:
        check_csv_size(path)
        line, delimiter, header = _find_header(path, wanted)
        cells = _read_cells(path, line, delimiter, header, range(len(header)))
    trimmed = {place: _trim(cells[place].astype(object)) for place in range(len(header))}
    return line, header, pd.DataFrame(trimmed).dropna(how="all")


def place_of(name: str, header: list[str], line: int) -> int:
    """Which column of the header on `line` has this name, which is known to be there."""
    first, *others = places_of(name, header)
    if others:
        raise InputError(f"line {line} has more than one column named {name!r}")
    return first


def as_numbers(cells: pd.DataFrame) -> pd.DataFrame:
    """Parse the columns that pandas left as text, which may hold decimal commas."""
    text = {
        str(name): _trim(column).dropna()
        for name, column in cells.items()
        if column.dtype.kind not in "iuf"
    }
    _check_commas(text)
    parsed = {name: _parse(column, name) for name, column in text.items()}
    return pd.DataFrame(dict(cells) | parsed, cells.index, dtype=float)


def has_columns(path: Path, names: list[str]) -> bool:
    try:
        _find_header(path, names)
    except InputError:
        return False
    return True


def _find_header(path: Path, wanted: list[str]) -> tuple[int, str, list[str]]:
    """The first line that names every wanted column, with its delimiter and its cells."""
    with path.open(encoding="utf-8-sig", errors="replace") as stream:
        lines = list(islice(iter(lambda: stream.readline(100_000), ""), HEADER_WITHIN))
    readings = [
        (number, delimiter, [cell.strip() for cell in cells])
        for number, line in enumerate(lines, start=1)
        for delimiter in DELIMITERS
        for cells in csv.reader([line], delimiter=delimiter, skipinitialspace=True)
    ]
    if not readings:
        raise InputError("the file is empty")
    line, delimiter, header = max(readings, key=lambda reading: _fit(reading[2], wanted))
    _check_header(line, header, wanted, "add that header, and save as CSV in UTF-8")
    return line, delimiter, header


def _fit(cells: list[str], wanted: list[str]) -> int:
    """How well a line would do as the header."""
    text = [cell for cell in cells if cell and not re.fullmatch(r"[-+.\d,]+([eE][-+]?\d+)?", cell)]
    return sum(bool(places_of(name, text)) for name in wanted) if wanted else len(text)


def _check_header(line: int, header: list[str], wanted: list[str], advice: str) -> None:
    missing = [name for name in wanted if not places_of(name, header)]
    if missing and missing == wanted:
        raise InputError(
            f"none of the first {HEADER_WITHIN} lines names the columns {', '.join(wanted)}: "
            + advice
        )
    if missing:
        present = ", ".join(map(repr, header[:40]))
        raise InputError(f"no column {missing[0]!r}; the columns on line {line} are {present}")


def _read_workbook(path: Path, wanted: list[str]) -> tuple[int, list[str], pd.DataFrame]:
    """From the one sheet that names the columns. A formula gives the value that was last saved."""
    if (size := path.stat().st_size) > MAX_WORKBOOK_BYTES:
        raise InputError(
            f"{size / 1e6:,.0f} MB is past the limit of {MAX_WORKBOOK_BYTES / 1e6:,.0f} MB for "
            "Excel: save the sheet as CSV"
        )
    sheets = _sheets(path)
    headers = {}
    for name, cells in sheets.items():
        top = [[cell.strip() for cell in row] for row in cells[:HEADER_WITHIN].to_numpy()] or [[]]
        header = max(top, key=lambda row: _fit(row, wanted))
        headers[name] = top.index(header) + 1, header
    fits = {name: _fit(header, wanted) for name, (_, header) in headers.items()}
    best = max(fits, key=fits.__getitem__)
    line, header = headers[best]
    _check_header(line, header, wanted, "add that header")
    rivals = [name for name, fit in fits.items() if fit >= max(len(wanted), 1)]
    if len(rivals) > 1:
        raise InputError(
            f"the sheets {listed(map(repr, rivals))} could each be the table. Save one as CSV, or "
            "give pandas.read_excel(file, sheet_name=...) in place of the file"
        )
    cells = sheets[best].iloc[line:]
    return line, header, cells.set_axis(cells.index + 1)


def _sheets(path: Path) -> dict[str, pd.DataFrame]:
    """Every cell of every sheet as text. A cell that shows an error, such as #N/A, is empty."""
    try:
        sheets = pd.read_excel(
            path, sheet_name=None, header=None, dtype=str, na_filter=False, engine="openpyxl"
        )
    except (BadZipFile, zlib.error, ParseError, KeyError, ValueError, OSError) as error:
        raise InputError(f"the file is damaged, or is no Excel workbook ({error})") from error
    return {name: cells.fillna("") for name, cells in sheets.items()}


def _read_cells(
    path: Path, line: int, delimiter: str, header: list[str], as_text: Sequence[int]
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
                dtype=dict.fromkeys(as_text, str),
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
