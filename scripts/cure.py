"""Add suggested forcings to poor train sets, one at a time."""

from pathlib import Path

import pandas as pd

from spanbench.core.datasets import read_dataset
from spanbench.core.tables import write_table
from spanbench.paper.cure import cure_table


def main(data: list[Path], tests: list[Path], hats: Path, output: Path) -> None:
    test_sets, basis = [read_dataset(path) for path in tests], read_dataset(hats).basis
    assert basis is not None
    tables = [cure_table(read_dataset(path), test_sets, basis.u.T) for path in data]
    write_table(output, pd.concat(tables))
