"""A plain table of numbers, with a row for each sample."""

import csv
import re
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path

import numpy as np
import pandas as pd

from spanbench.audit.readers.entries import Archive, Entry
from spanbench.audit.readers.limits import check_csv_size
from spanbench.audit.readers.sheet import HEADER_WITHIN, as_numbers
from spanbench.core.errors import InputError

_NUMBER = re.compile(
    r"[-+\N{MINUS SIGN}]?(\d[\d.,]*|[.,]\d+)([eE][-+]?\d+)?|nan|-?inf", re.IGNORECASE
)
_ROWS = ("sample", "x")


@contextmanager
def wide_table(path: Path) -> Iterator[Archive]:
    """The whole table is one array. With a header such as f0, f1, .., u0, .., so are f and u."""
    check_csv_size(path)
    with path.open(encoding="utf-8-sig", errors="replace") as stream:
        lines = [line.strip("\r\n") for line in islice(stream, HEADER_WITHIN)]
        delimiter, start, header = _layout(lines)
        stream.seek(0)
        try:
            cells = pd.read_csv(
                stream,
                sep=delimiter or r"\s+",
                skiprows=start,
                header=None,
                skip_blank_lines=False,
                skipinitialspace=True,
                keep_default_na=False,
                na_values=[""],
                float_precision="round_trip",
                low_memory=False,
            )
        except pd.errors.ParserError as error:
            raise InputError(f"its rows differ in length ({str(error).strip()})") from error
    cells.index += start + 1
    cells = cells.dropna(how="all").dropna(how="all", axis=1)
    if not header and _is_numbering(cells.iloc[0].dropna()):  # as pandas writes by default
        cells = cells.iloc[1:]
    if _is_numbering(cells.iloc[:, 0]) or not any(map(_is_number, cells.iloc[:, 0])):
        cells = cells.iloc[:, 1:]
    table = as_numbers(cells.rename(columns=lambda index: f"column {index + 1}"))
    if (gaps := table.isna().any(axis=1)).any():
        raise InputError(f"line {gaps.idxmax()} has an empty cell, or is cut short")

    groups = {path.stem: list(range(table.shape[1]))}
    for place, column in enumerate(
        cells.columns if len(header) > max(cells.columns, default=0) else []
    ):
        groups.setdefault(re.sub(r"[\W_]*\d[\d.\W_]*$", "", header[column]).lower(), []).append(
            place
        )
    if len(groups) == 2:  # one name for all columns
        groups.popitem()
    arrays = {key: table.to_numpy()[:, columns] for key, columns in groups.items()}
    yield {key: Entry(values.shape, values.copy, dims=_ROWS) for key, values in arrays.items()}


def _layout(lines: list[str]) -> tuple[str, int, list[str]]:
    """The delimiter (none for spaces), the number of lines before the numbers, and the header."""

    def split(line: str, delimiter: str) -> list[str]:
        cells = next(csv.reader([line], delimiter=delimiter), []) if delimiter else line.split()
        return [cell.strip() for cell in cells]

    for start, line in enumerate(lines):
        for delimiter in (";", "\t", "|", ",", ""):
            cells = [cell for cell in split(line, delimiter) if cell]
            if len(cells) > 1 and all(map(_is_number, cells[1:])):
                above = [text for text in lines[:start] if text.strip(f" {delimiter}")]
                header = split(above[-1].lstrip("# "), delimiter) if above else []
                return delimiter, start, header if len(header) >= len(cells) else []
    raise InputError(f"none of the first {HEADER_WITHIN} lines is a row of numbers")


def _is_number(cell: object) -> bool:
    return bool(_NUMBER.fullmatch(str(cell).strip()))


def _is_numbering(cells: pd.Series) -> bool:
    """0, 1, 2, .. or 1, 2, 3, .., which label rows or columns and are not data."""
    values = pd.to_numeric(cells, errors="coerce").to_numpy(float)
    return len(values) > 2 and values[0] in (0, 1) and bool((np.diff(values) == 1).all())
