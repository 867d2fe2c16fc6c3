"""The columns of a design table in a CSV or Excel file, by the names in its header."""

import re
from pathlib import Path

import pandas as pd

from spanbench.data.names import split_unit
from spanbench.errors import InputError
from spanbench.readers.designs.columns import Column
from spanbench.readers.sheet import as_numbers, place_of, read_text

_NUMBER = r"[-+\N{MINUS SIGN}]?(?:\d[\d.,']*|[.,]\d+)(?:[eE][-+]?\d+)?"
_NUMBER_WITH_UNIT = rf"[$€£]\s*{_NUMBER}|{_NUMBER}(?:\s*[%€°]\S*|\s+\S+)|[-+]?\d*[.,]\d+[a-zA-Z]+"
_SUMMARY = r"(?i)(?:grand )?(?:totals?|sum|mean|average|avg|median|std|min|max)\W*"
_UNREADABLE = "\N{REPLACEMENT CHARACTER}"


def read_spreadsheet(path: Path, names: list[str]) -> dict[str, Column]:
    """The columns with these names. With no names, every column that has one."""
    line, header, cells = read_text(path, names)
    if names:
        places = {name: place_of(name, header, line) for name in names}
    else:
        places = _all_places(header, line)
    if len(set(places.values())) < len(places):
        raise InputError(f"two of the names {', '.join(map(repr, names))} mean the same column")
    _refuse_summary_row(cells)
    table = pd.DataFrame({name: cells[place] for name, place in places.items()}).dropna(how="all")
    # A name that was typed with its unit already shows it.
    units = {
        name: "" if split_unit(name)[1] else split_unit(header[place])[1]
        for name, place in places.items()
    }
    if len(table) and _starts_with_units(cells.loc[table.index[0] :]):
        units |= {str(name): _unit(cell) for name, cell in table.iloc[0].dropna().items()}
        table = table.iloc[1:]
    if table.empty:
        raise InputError(f"there are no rows below the header on line {line}")
    for name in table:
        if (empty := table[name].isna()).any():
            raise InputError(
                f"line {empty.idxmax()}: {name!r} is empty. Fill it in, or remove the line"
            )
    numbers = as_numbers(table[[name for name in table if _holds_numbers(table[name])]])
    return {
        name: Column.of(
            name,
            numbers[name] if name in numbers else _categories(name, table[name]),
            "" if _UNREADABLE in units[name] else units[name],
        )
        for name in places
    }


def _all_places(header: list[str], line: int) -> dict[str, int]:
    titles = [title for title in header if title]
    if not titles or any(re.fullmatch(_NUMBER, title) for title in titles):
        raise InputError(f"line {line} must name each column")
    names = [split_unit(title)[0] for title in titles]
    return {name: place_of(name, header, line) for name in names}


def _is_number(cells: pd.Series) -> pd.Series:
    return cells.astype(str).str.fullmatch(_NUMBER, na=False).astype(bool)


def _holds_numbers(cells: pd.Series) -> bool:
    """One that holds mostly numbers is numeric, so that a stray word in it is reported."""
    words = cells.astype(str).str.fullmatch(r"(?i)nan|n/?a|-?inf|-+|#.*|fail.*", na=True)
    return bool(2 * _is_number(cells).sum() >= (~words.astype(bool)).sum())


def _starts_with_units(table: pd.DataFrame) -> bool:
    """Whether the first row has text, or "1" for no unit, over every column of numbers."""
    if len(table) < 2:
        return False
    first = table.iloc[0][[name for name in table if _is_number(table[name].iloc[1:]).any()]]
    stated = first[first.notna() & ~first.isin(["0", "1"])]  # a 0 may be pandas' number of the row
    is_gap = stated.astype(str).str.fullmatch(r"(?i)nan|n/a|#.*|fail.*").astype(bool)
    return len(stated) > 0 and not (_is_number(stated) | is_gap).any()


def _unit(cell: str) -> str:
    return cell[1:-1].strip() if cell[0] + cell[-1] in ("[]", "()") else cell


def _categories(name: str, cells: pd.Series) -> pd.Series:
    text = cells.astype(str)
    if (garbled := text.str.contains(_UNREADABLE)).any():
        raise InputError(f"line {garbled.idxmax()}: {name!r} is not UTF-8; save the file in that")
    if text.str.fullmatch(_NUMBER_WITH_UNIT).mean() > 0.5:
        raise InputError(
            f"line {text.index[0]}: {name!r} is {text.iloc[0]!r}. Save plain numbers, and put "
            f'their unit in the header, as in "{name} [mm]"'
        )
    spellings = text.groupby(text.str.normalize("NFKC").str.casefold().str.rstrip(".")).unique()
    for first, second, *_ in spellings[spellings.map(len) > 1]:
        if len(first) > 1:  # a and A may well differ
            raise InputError(
                f"line {(text == second).idxmax()}: {name!r} is {second!r}, and above it is "
                f"{first!r}. Spell each category in one way"
            )
    return text


def _refuse_summary_row(cells: pd.DataFrame) -> None:
    """A last row such as "Mean" or "Total" looks like one more design."""
    for place in cells if len(cells) > 3 else ():
        label = cells[place].iloc[-1]
        is_once = isinstance(label, str) and (cells[place] == label).sum() == 1
        if is_once and re.fullmatch(_SUMMARY, label):
            raise InputError(f"line {cells.index[-1]} is a summary ({label!r}): remove it")
