"""Score one (model, seed)'s runs on every test set of one other amplitude or grid."""

from pathlib import Path

from spanbench.benchmark.cross_evaluation import evaluate
from spanbench.core.datasets import read_dataset
from spanbench.core.tables import write_table
from spanbench.training.runs import read_runs


def main(runs: list[Path], tests: list[Path], like: Path, output: Path) -> None:
    test_sets = [read_dataset(path) for path in tests]
    write_table(output, evaluate(read_runs(runs), test_sets, read_dataset(like)))
