"""Work out which space contains which."""

from pathlib import Path

from spanbench.core.datasets import read_dataset
from spanbench.core.tables import write_table
from spanbench.span.containment import span_table


def main(tests: list[Path], output: Path) -> None:
    bases = {data.space: data.basis.f for data in map(read_dataset, tests) if data.basis}
    write_table(output, span_table(bases))
