"""Try the guard on each run of one model."""

from pathlib import Path

import pandas as pd

from spanbench.benchmark.guarding import guard_counts
from spanbench.core.datasets import read_dataset
from spanbench.core.errors import InputError
from spanbench.core.tables import write_table
from spanbench.models.base import create
from spanbench.training.runs import read_runs
from spanbench.training.scaling import trained


def main(runs: list[Path], data: list[Path], tests: list[Path], output: Path) -> None:
    test_sets, tables = [read_dataset(path) for path in tests], []
    for run, train in zip(read_runs(runs), map(read_dataset, data), strict=True):
        if run.status == "ok":
            predict = trained(create(run.spec, train), run.weights, run.key)
            tables.append(guard_counts(predict, train, test_sets))
    if not tables:
        raise InputError("every run diverged, so there is nothing to guard")
    write_table(output, pd.concat(tables))
