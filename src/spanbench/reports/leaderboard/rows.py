"""One model's result on one equation, stored as a CSV of its cells and a JSON of all else."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from spanbench.core.storage import read_arrays, read_json, write_json
from spanbench.core.tables import read_table, write_table

CELLS = ["train", "test", "seed", "amplitude", "n_grid", "part", "interpolated", "relative_mse"]


@dataclass(frozen=True, eq=False)
class BoardRow:
    """`about` has model, title, equation, is_own, notes, settings, cost and provenance."""

    about: dict[str, Any]
    cells: pd.DataFrame
    source: str = "this run"  # or "published"

    @property
    def key(self) -> tuple[str, str]:
        return self.about["equation"], self.about["model"]


def cost_of(runs: list[Path]) -> dict[str, Any]:
    """The mean seconds and parameters of a run, and the rate that each chose."""
    costs = {f"{run.parent.name}/{run.stem}": read_arrays(run, [])[1]["cost"] for run in runs}
    means = {
        key: float(np.mean([cost[key] for cost in costs.values()]))
        for key in ("seconds", "parameters")
        if all(key in cost for cost in costs.values())
    }
    return means | {"rates": {run: cost["rate"] for run, cost in costs.items() if "rate" in cost}}


def write_row(path: Path, row: BoardRow) -> None:
    write_table(path.with_suffix(".csv"), row.cells[CELLS], "%.6g")
    write_json(path.with_suffix(".json"), row.about)


def read_rows(paths: list[Path], source: str) -> list[BoardRow]:
    return [
        BoardRow(read_json(path), read_table(path.with_suffix(".csv")), source)
        for path in paths
        if path.suffix == ".json"
    ]
