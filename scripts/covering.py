"""What the train sets cover, and what adding to them gains."""

from pathlib import Path

import pandas as pd

from spanbench.bench.paper.cure import cure_table
from spanbench.bench.paper.forecast import outside_table
from spanbench.data.datasets import read_dataset
from spanbench.data.tables import write_table


def outside(data: list[Path], tests: list[Path], output: Path) -> None:
    """Measure each test set's energy outside each train set's span."""
    sets = [[read_dataset(path) for path in paths] for paths in (data, tests)]
    write_table(output, outside_table(*sets))


def cure(data: list[Path], tests: list[Path], hats: Path, output: Path) -> None:
    """Add suggested forcings to poor train sets, one at a time."""
    test_sets, basis = [read_dataset(path) for path in tests], read_dataset(hats).basis
    assert basis is not None
    tables = [cure_table(read_dataset(path), test_sets, basis.u.T) for path in data]
    write_table(output, pd.concat(tables))
