"""CSV files of results. Numbers survive the round trip bit for bit."""

from pathlib import Path

import pandas as pd

from spanbench.data.storage import damaged, write_text

_NAMES = ("experiment", "model", "train", "test", "space")


def write_table(path: Path, table: pd.DataFrame, float_format: str | None = None) -> None:
    write_text(path, table.to_csv(index=False, lineterminator="\n", float_format=float_format))


def read_table(path: Path) -> pd.DataFrame:
    if not path.read_bytes().endswith(b"\n"):
        raise damaged(path, "it ends in the middle of a line")
    try:
        return pd.read_csv(
            path,
            float_precision="round_trip",
            dtype=dict.fromkeys(_NAMES, str),
            keep_default_na=False,
            na_values=[""],
        )
    except ValueError as error:
        raise damaged(path, " ".join(str(error).split())) from error


def safe_in_a_spreadsheet(table: pd.DataFrame) -> pd.DataFrame:
    """A spreadsheet runs a cell that starts like a formula, unless an apostrophe comes first."""

    def as_text(cell: object) -> object:
        is_formula = isinstance(cell, str) and cell.lstrip().startswith(("=", "+", "-", "@"))
        return f"'{cell}" if is_formula else cell

    texts = table.select_dtypes(exclude=["number", "bool"])
    return table.assign(**{name: texts[name].map(as_text) for name in texts}).rename(
        columns=as_text
    )
