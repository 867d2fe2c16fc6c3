"""Score a model before and after its train sets are mended."""

from pathlib import Path

from spanbench.benchmark.cross_evaluation import evaluate
from spanbench.benchmark.remedy import before_and_after
from spanbench.core.datasets import read_dataset
from spanbench.core.tables import write_table
from spanbench.training.runs import read_runs


def main(runs: list[Path], mended: list[Path], tests: list[Path], output: Path) -> None:
    test_sets, both = [read_dataset(path) for path in tests], read_runs(runs + mended)
    before, after = both[: len(runs)], both[len(runs) :]
    solves = {run.space: run.data["extra_solves"] for run in after}
    tables = evaluate(before, test_sets), evaluate(after, test_sets)
    write_table(output, before_and_after(*tables, solves))
