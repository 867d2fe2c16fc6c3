"""For a trained model: the guard, and the remedy."""

from pathlib import Path

import pandas as pd

from spanbench.bench.experiments.cross_evaluation import evaluate, predictor_of
from spanbench.bench.experiments.guarding import forecast_scores, guard_counts
from spanbench.bench.experiments.remedy import before_and_after
from spanbench.bench.training.runs import read_runs
from spanbench.data.datasets import read_dataset
from spanbench.data.tables import read_table, write_table
from spanbench.errors import InputError


def guard(runs: list[Path], data: list[Path], tests: list[Path], output: Path) -> None:
    """Try the guard on each run of one model."""
    test_sets, tables = [read_dataset(path) for path in tests], []
    for run, train in zip(read_runs(runs), map(read_dataset, data), strict=True):
        if run.status == "ok":
            tables.append(guard_counts(predictor_of(run, train), train, test_sets))
    if not tables:
        raise InputError("every run diverged, so there is nothing to guard")
    write_table(output, pd.concat(tables))


def forecast(runs: list[Path], data: Path, tests: list[Path], output: Path, equation: str) -> None:
    """Try the guard's forecast of one run's errors."""
    [run], train = read_runs(runs), read_dataset(data)
    if run.status != "ok":
        raise InputError("the run diverged, so there is nothing to guard")
    test_sets = [read_dataset(path) for path in tests]
    scores = forecast_scores(predictor_of(run, train), train, test_sets, equation)
    write_table(output, pd.DataFrame([{"equation": equation, "model": output.stem} | scores]))


def show_forecasts(tables: list[Path]) -> None:
    """Say how well each forecast did, on families that it was not fitted on."""
    table = pd.concat(map(read_table, tables))
    print(table.drop(columns="samples").to_string(index=False, float_format="{:.3f}".format))
    print(f"The tables are in {tables[0].parent.parent}")


def remedy(runs: list[Path], mended: list[Path], tests: list[Path], output: Path) -> None:
    """Score a model before and after its train sets are mended."""
    test_sets, both = [read_dataset(path) for path in tests], read_runs(runs + mended)
    before, after = both[: len(runs)], both[len(runs) :]
    solves = {run.space: run.data["extra_solves"] for run in after}
    tables = evaluate(before, test_sets), evaluate(after, test_sets)
    write_table(output, before_and_after(*tables, solves))


def show(tables: list[Path]) -> None:
    """Say what mending the train sets has gained, and what it has cost."""
    for path in tables:
        print(f"\n{path.stem} on {path.parent.name}, relative MSE before and after the remedy:")
        for row in read_table(path).itertuples():
            print(
                f"  {row.train} + {row.extra_solves:,} solves: worst of {row.spaces} spaces "
                f"{row.worst_before:.1e} -> {row.worst_after:.1e}; "
                f"own set {row.own_before:.1e} -> {row.own_after:.1e}"
            )
        print(f"Wrote {path}")
