"""The cross-evaluation table: one row per (model, train set, test set, seed)."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from spanbench.analysis.tables import read_table
from spanbench.storage import damaged

COLUMNS = ["model", "train", "test", "seed", "steps", "status", "train_mse", "mse", "relative_mse"]


def cross_table(
    runs: list[dict[str, Any]],
    targets: dict[str, np.ndarray],
    predictions: Callable[[int], Callable[[str], np.ndarray]],
) -> pd.DataFrame:
    """`runs` fill the columns but `test` and the errors; `predictions(i)(test)` are run i's."""
    rows = []
    for index, run in enumerate(runs):
        predict = predictions(index) if run["status"] == "ok" else None
        for test, target in targets.items():
            with np.errstate(all="ignore"):
                mse = np.mean((predict(test) - target) ** 2) if predict else np.nan
                # A sound run that gives NaN on another set has failed there as badly as can be.
                mse = np.inf if predict and np.isnan(mse) else mse
                errors = {"mse": mse, "relative_mse": mse / np.mean(target**2)}
            rows.append({**run, "test": test, **errors})
    return pd.DataFrame(rows, columns=COLUMNS)


def read_cross_table(path: Path) -> pd.DataFrame:
    table = read_table(path)
    if list(table.columns) != COLUMNS or table.empty:
        raise damaged(path, "it is not a cross-evaluation table")
    if len(table) != table.test.nunique() ** 2 * table.seed.nunique():
        raise damaged(path, "rows are missing")
    if table.relative_mse.dtype.kind not in "fi":
        raise damaged(path, "an error is not a number")
    return table
