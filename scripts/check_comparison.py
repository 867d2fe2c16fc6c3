"""Summarize the comparison, and fail if a block moved."""

from pathlib import Path

from spanbench.core.errors import InputError
from spanbench.core.tables import read_table


def main(table: Path) -> None:
    blocks = read_table(table)
    blocks["change"] = (blocks.yours - blocks.reference).abs()
    groups = blocks.groupby(["experiment", "model", "verdict"], sort=False).change
    summary = groups.agg(blocks="size", largest_change_in_decades="max")
    print(summary.round(2).reset_index().to_string(index=False))
    if moved := sum(blocks.verdict == "moved"):
        raise InputError(f"{moved} block(s) moved from the reference: see {table}")
