"""Say what mending the train sets has gained, and what it has cost."""

from pathlib import Path

from spanbench.core.tables import read_table


def main(tables: list[Path]) -> None:
    for path in tables:
        print(f"\n{path.stem} on {path.parent.name}, relative MSE before and after the remedy:")
        for row in read_table(path).itertuples():
            print(
                f"  {row.train} + {row.extra_solves:,} solves: worst of {row.spaces} spaces "
                f"{row.worst_before:.1e} -> {row.worst_after:.1e}; "
                f"own set {row.own_before:.1e} -> {row.own_after:.1e}"
            )
        print(f"Wrote {path}")
