"""Judge the claims again under other readings of the paper."""

from pathlib import Path

from spanbench.core.tables import write_table
from spanbench.paper.claims.verdicts import conventions_table


def main(results: list[Path], output: Path, root: Path, readings: list[str]) -> None:
    write_table(output, conventions_table(root, results, readings))
