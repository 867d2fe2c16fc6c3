"""A plain table of numbers, with a row for each sample."""

import csv
import re
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path

import numpy as np
import pandas as pd

from spanbench.errors import InputError
from spanbench.readers.limits import check_csv_size
from spanbench.readers.sheet import HEADER_WITHIN, as_numbers
from spanbench.readers.stored import Archive, in_memory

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
    for column, name in enumerate(header):
        if re.search(r"\d$", name) and (column not in cells or cells[column].isna().all()):
            raise InputError(f"the column {name!r} is empty")
    cells = _without_labels(cells.dropna(how="all").dropna(how="all", axis=1), bool(header))
    table = as_numbers(cells.rename(columns=lambda index: f"column {index + 1}"))
    if (gaps := table.isna().any(axis=1)).any():
        raise InputError(f"line {gaps.idxmax()} has an empty cell, or is cut short")
    values = table.to_numpy()
    if not header and _starts_with_coordinates(values):
        raise InputError(
            f"line {table.index[0]} rises evenly, as coordinates do. If it holds those, remove it; "
            "if it is a sample, move it down"
        )
    is_named = len(header) > max(cells.columns, default=0)
    groups = _groups([header[column] for column in cells.columns] if is_named else [])
    if len(groups) < 2:  # one name for all columns, or none
        groups = {path.stem: next(iter(groups.values()), list(range(values.shape[1])))}
    arrays = {key: values[:, columns] for key, columns in groups.items()}
    yield {key: in_memory(array, _ROWS) for key, array in arrays.items()}


def _without_labels(cells: pd.DataFrame, has_header: bool) -> pd.DataFrame:
    """Less the numbering that pandas writes by default, and a column of text at either side."""
    if not has_header and _is_numbering(cells.iloc[0].dropna()):
        cells = cells.iloc[1:]
    if _is_numbering(cells.iloc[:, 0]) or not any(map(_is_number, cells.iloc[:, 0])):
        cells = cells.iloc[:, 1:]
    is_text = cells.shape[1] and not any(map(_is_number, cells.iloc[:, -1]))
    return cells.iloc[:, :-1] if is_text else cells


def _starts_with_coordinates(values: np.ndarray) -> bool:
    """Whether the first row, and no other, rises in equal steps."""
    steps = np.diff(values, axis=1)
    if steps.shape[1] < 3 or not np.isfinite(values).all():
        return False
    is_even = np.ptp(steps, axis=1) < 0.05 * steps.mean(axis=1)
    return bool(is_even[0] and not is_even[1:].any())


def _groups(names: list[str]) -> dict[str, list[int]]:
    """The places of f0, f1, .. under "f", and so on, in the order of their whole numbers."""
    groups: dict[str, list[int]] = {}
    for place, name in enumerate(names):
        groups.setdefault(re.sub(r"[\W_]*\d[\d.\W_]*$", "", name).lower(), []).append(place)
    for places in groups.values():
        found = {place: re.fullmatch(r"[A-Za-z_ ]*(\d+)", names[place]) for place in places}
        numbers = {place: int(match[1]) for place, match in found.items() if match}
        if len(numbers) == len(places):
            places.sort(key=numbers.__getitem__)
    return groups


def _layout(lines: list[str]) -> tuple[str, int, list[str]]:
    """The delimiter (none for spaces), the number of lines before the numbers, and the header."""

    def split(line: str, delimiter: str) -> list[str]:
        cells = next(csv.reader([line], delimiter=delimiter), []) if delimiter else line.split()
        return [cell.strip() for cell in cells]

    for start, line in enumerate(lines):
        for delimiter in (";", "\t", "|", ",", ""):
            cells = [cell for cell in split(line, delimiter) if cell]
            numbers = sum(map(_is_number, cells))
            if len(cells) > 1 and (2 * numbers > len(cells) or all(map(_is_number, cells[1:]))):
                above = [split(text.lstrip("# "), delimiter) for text in lines[:start]]
                # A row of units may lie under the names, and repeats itself.
                headers = [row for row in above if len(set(row)) >= len(cells)]
                return delimiter, start, headers[-1] if headers else []
    raise InputError(f"none of the first {HEADER_WITHIN} lines is a row of numbers")


def _is_number(cell: object) -> bool:
    return bool(_NUMBER.fullmatch(str(cell).strip()))


def _is_numbering(cells: pd.Series) -> bool:
    """0, 1, 2, .. or 1, 2, 3, .., which label rows or columns and are not data."""
    values = pd.to_numeric(cells, errors="coerce").to_numpy(float)
    return len(values) > 2 and values[0] in (0, 1) and bool((np.diff(values) == 1).all())
