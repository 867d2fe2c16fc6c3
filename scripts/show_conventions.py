"""Say which verdicts move under which reading."""

from pathlib import Path

from spanbench.core.tables import read_table


def main(table: Path) -> None:
    for reading, rows in read_table(table).groupby("reading", sort=False):
        unclear = sum(rows.verdict == "inconclusive")
        print(f"{reading}: {rows.moves.sum()} of {len(rows)} verdicts move; {unclear} inconclusive")
        for row in rows[rows.verdict != rows.default].itertuples():
            print(f"  {row.id}: {row.default} -> {row.verdict} ({row.measured})")
    print(f"The table is {table}")
