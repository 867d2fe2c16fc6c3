"""Join a model's seeds into its long table."""

from pathlib import Path

import pandas as pd

from spanbench.benchmark.table import read_cross_table
from spanbench.core.tables import write_table


def main(seeds: list[Path], output: Path) -> None:
    write_table(output, pd.concat(map(read_cross_table, seeds)))
