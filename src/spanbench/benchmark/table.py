"""The cross-evaluation table: one row per (model, train set, test set, seed)."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from spanbench.core.storage import damaged
from spanbench.core.tables import read_table

COLUMNS = ["model", "train", "test", "seed", "steps", "status", "train_mse", "mse", "relative_mse"]


def run_rows(
    about: dict[str, Any],
    targets: dict[str, np.ndarray],
    predict: Callable[[str], np.ndarray] | None,
) -> list[dict[str, Any]]:
    """One run's rows. `about` fills the other columns; `predict` is None if the run diverged."""
    rows = []
    for test, target in targets.items():
        with np.errstate(all="ignore"):
            mse = np.mean((predict(test) - target) ** 2) if predict else np.nan
            # A sound run that gives NaN on another set has failed there as badly as can be.
            mse = np.inf if predict and np.isnan(mse) else mse
            errors = {"mse": mse, "relative_mse": mse / np.mean(target**2)}
        rows.append({**about, "test": test, **errors})
    return rows


def read_cross_table(path: Path) -> pd.DataFrame:
    table = read_table(path)
    if list(table.columns) != COLUMNS or table.empty:
        raise damaged(path, "it is not a cross-evaluation table")
    if len(table) != table.train.nunique() * table.test.nunique() * table.seed.nunique():
        raise damaged(path, "rows are missing")
    if table.relative_mse.dtype.kind not in "fi":
        raise damaged(path, "an error is not a number")
    return table
