"""Jobs that gather what is stored into tables. None loads a model."""

from pathlib import Path

import numpy as np
import pandas as pd

from spanbench.bench.experiments.schedules import read_schedule
from spanbench.bench.training.runs import read_runs
from spanbench.data.datasets import read_dataset
from spanbench.data.storage import read_arrays, write_json
from spanbench.data.tables import read_table, write_table
from spanbench.errors import InputError
from spanbench.measures.errors import case_columns
from spanbench.measures.table import COLUMNS
from spanbench.problems.recipe import Recipe
from spanbench.span.containment import span_table, spans_by_name


def table(seeds: list[Path], output: Path) -> None:
    """Join a model's seeds into its long table."""
    write_table(output, pd.concat(map(read_table, seeds))[COLUMNS])


def shifts(seeds: list[Path], tests: list[Path], output: Path) -> None:
    """Join a model's scores as trained with those at other amplitudes and on other grids."""
    about_sets = pd.DataFrame(
        case_columns(read_arrays(path, only=[])[1]) | {"shift": path.stem.partition("-")[2]}
        for path in tests
    )
    # The scores on a shifted set lie in a folder below the model's, which is named for the shift.
    parts = [read_table(path).assign(shift="/".join(path.parts[5:-1])) for path in seeds]
    joined = pd.concat(parts).merge(about_sets, how="left").drop(columns="shift")
    write_table(output, joined.assign(under_floor=joined.relative_mse < joined.floor))


def losses(runs: list[Path], output: Path) -> None:
    """Collect the final training losses of a model that never sees u. They choose its best seed."""
    rows = [(run.space, run.spec.seed, run.loss) for run in read_runs(runs)]
    write_table(output, pd.DataFrame(rows, columns=["train", "seed", "loss"]))


def schedule(
    runs: list[Path],
    tests: list[Path],
    output: Path,
    trains: list[Path],
    recipes: dict[str, Recipe],
) -> None:
    """Read off a model's runs what they were trained with, and refuse a mixture."""
    write_json(output, read_schedule(runs, trains, tests, recipes))


def parameters(
    runs: list[Path],
    tests: list[Path],
    output: Path,
    trains: list[Path],
    recipes: dict[str, Recipe],
) -> None:
    """Collect the w that a model's runs found, and w / k - 1."""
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


def spans(tests: list[Path], output: Path) -> None:
    """Work out which space contains which."""
    bases = {data.space: data.basis.f for data in map(read_dataset, tests) if data.basis}
    write_table(output, span_table(bases))


def own_spans(output: Path, recipe: Recipe, spaces: list[str]) -> None:
    """The same for an equation that has its own spaces and grid."""
    write_table(output, spans_by_name(spaces, recipe))
