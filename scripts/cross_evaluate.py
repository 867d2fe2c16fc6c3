"""Score one (model, seed)'s runs on every test set."""

from pathlib import Path

from spanbench.benchmark.cross_evaluation import evaluate
from spanbench.core.datasets import read_dataset
from spanbench.core.tables import write_table
from spanbench.training.runs import read_runs


def main(runs: list[Path], tests: list[Path], output: Path) -> None:
    write_table(output, evaluate(read_runs(runs), [read_dataset(path) for path in tests]))
