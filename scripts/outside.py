"""Measure each test set's energy outside each train set's span."""

from pathlib import Path

from spanbench.core.datasets import read_dataset
from spanbench.core.tables import write_table
from spanbench.paper.forecast import outside_table


def main(data: list[Path], tests: list[Path], output: Path) -> None:
    sets = [[read_dataset(path) for path in paths] for paths in (data, tests)]
    write_table(output, outside_table(*sets))
