"""Join a model's seeds into its long table."""

from pathlib import Path

import pandas as pd

from spanbench.core.tables import read_table, write_table
from spanbench.scoring.table import COLUMNS


def main(seeds: list[Path], output: Path) -> None:
    write_table(output, pd.concat(map(read_table, seeds))[COLUMNS])
