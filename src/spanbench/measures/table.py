"""The cross-evaluation table: one row per (model, train set, test set, seed)."""

from pathlib import Path

import pandas as pd

from spanbench.data.storage import damaged
from spanbench.data.tables import read_table

COLUMNS = ["model", "train", "test", "seed", "steps", "status", "train_mse", "mse", "relative_mse"]


def read_cross_table(path: Path) -> pd.DataFrame:
    table = read_table(path)
    if list(table.columns) != COLUMNS or table.empty:
        raise damaged(path, "it is not a cross-evaluation table")
    if len(table) != table.train.nunique() * table.test.nunique() * table.seed.nunique():
        raise damaged(path, "rows are missing")
    if table.relative_mse.dtype.kind not in "fi":
        raise damaged(path, "an error is not a number")
    return table
