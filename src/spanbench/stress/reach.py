"""How far each shift can go before the error passes the tolerance."""

import numpy as np
import pandas as pd

from spanbench.stress.results import errors_in, known_errors

COLUMNS = ["test", "direction", "holds_to", "fails_at", "error", "is_bound"]


def reach(
    table: pd.DataFrame, usual: dict[str, tuple[float, float]], tolerance: float
) -> pd.DataFrame:
    """A row for each shift in each direction from its `usual` sizes, those of training.

    `holds_to` is the furthest size up to which every one was solved and is within the tolerance.
    `fails_at` is the nearest one that is not, and `error` the error there. With `is_bound` there
    was no truth, and that is a lower bound. Each is NaN if there is no such size.
    """
    table = table.assign(error=known_errors(table), true_error=errors_in(table))
    found = []
    for name, (low, high) in usual.items():
        rows = table[table.test == name].sort_values("size")
        is_down = rows["size"] < (low + high) / 2
        for direction, way in (("down", rows[is_down][::-1]), ("up", rows[~is_down])):
            if way.empty:
                continue
            held = way[(way.true_error <= tolerance).cummin()]
            failed = way[way.error > tolerance]
            row = {"test": name, "direction": direction, "is_bound": way.true_error.isna().all()}
            row["holds_to"] = held["size"].iloc[-1] if len(held) else np.nan
            if len(failed):
                first = failed.iloc[0]
                row |= {"fails_at": first["size"], "error": first.error}
                row["is_bound"] = np.isnan(first.true_error)
            found.append(row)
    return pd.DataFrame(found, columns=COLUMNS)
