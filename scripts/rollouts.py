"""Roll one (model, seed)'s runs out from the starts of the test sets."""

from pathlib import Path

from spanbench.benchmark.rolling_out import rollout_table
from spanbench.core.datasets import read_dataset
from spanbench.core.tables import write_table
from spanbench.training.runs import read_runs


def main(runs: list[Path], tests: list[Path], output: Path, steps: int) -> None:
    test_sets = [read_dataset(path) for path in tests]
    write_table(output, rollout_table(read_runs(runs), test_sets, steps))
