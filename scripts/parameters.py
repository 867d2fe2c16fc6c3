"""Collect the w that a model's runs found, and w / k - 1."""

from pathlib import Path

import numpy as np
import pandas as pd

from spanbench.benchmark.schedules import read_schedule
from spanbench.core.errors import InputError
from spanbench.core.tables import write_table
from spanbench.problems.recipe import Recipe
from spanbench.training.runs import read_runs


def main(
    runs: list[Path],
    tests: list[Path],
    output: Path,
    trains: list[Path],
    recipes: dict[str, Recipe],
) -> None:
    k = read_schedule(runs, trains, tests, recipes)["schedule"]["k"]
    if k is None:
        raise InputError(
            "the kept runs were trained on data with other settings, which it does not record. "
            "Restore those settings, or run again without --rerun-triggers"
        )
    rows = []
    for run in read_runs(runs):
        w = float(run.weights["w"]) if run.status == "ok" else np.nan
        about = {"model": run.spec.name, "space": run.space, "seed": run.spec.seed}
        rows.append(about | {"steps": run.steps, "status": run.status, "w": w, "error": w / k - 1})
    write_table(output, pd.DataFrame(rows))
