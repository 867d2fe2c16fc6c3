"""Roll one (model, seed)'s runs out from the starts of the test sets."""

from pathlib import Path

from spanbench.bench.experiments.rolling_out import rollout_table
from spanbench.bench.training.runs import read_runs
from spanbench.data.datasets import read_dataset
from spanbench.data.tables import write_table


def main(runs: list[Path], tests: list[Path], output: Path, steps: int) -> None:
    test_sets = [read_dataset(path) for path in tests]
    write_table(output, rollout_table(read_runs(runs), test_sets, steps))
