"""How far each shift can go before the error passes the tolerance."""

import numpy as np
import pandas as pd

from spanbench.measures.errors import errors_in
from spanbench.stress.results import is_past, known_errors

COLUMNS = ["test", "direction", "holds_to", "fails_at", "error", "is_bound"]
COLUMNS += ["failed_before", "failed"]
_UNSOLVED = 0.1  # with a larger share unsolved, a row may have lost just its hardest inputs


def reach(
    table: pd.DataFrame, usual: dict[str, tuple[float, float]], tolerance: float
) -> pd.DataFrame:
    """A row for each shift in each direction from its `usual` sizes, those of training.

    `holds_to` is the furthest size up to which every one was solved and is within the tolerance.
    `fails_at` is the nearest one that is not, and `error` the error there. With `is_bound` there
    was no truth, and that is a lower bound. `failed` is the share of samples that fail there, and
    `failed_before` the largest such share where it holds. Each is NaN if there is no such size.
    """
    table = table.assign(error=known_errors(table), true_error=errors_in(table))
    table = table.assign(is_past=is_past(table, tolerance), failed=table.get("failed", np.nan))
    is_solved = table.get("unsolved", 0) <= _UNSOLVED * table["count"]
    table["holds"] = table.true_error.notna() & is_solved & ~table.is_past
    found = []
    for name, (low, high) in usual.items():
        rows = table[table.test == name].sort_values("size")
        is_down, is_up = rows["size"] < low, rows["size"] >= high
        ways = {"down": rows[is_down][::-1], "up": rows[is_up], "between": rows[~is_down & ~is_up]}
        for direction, way in ways.items():
            if way.empty:
                continue
            held, failed = way[way.holds.cummin()], way[way.is_past]
            row = {"test": name, "direction": direction, "is_bound": way.true_error.isna().all()}
            row["holds_to"] = held["size"].iloc[-1] if len(held) else np.nan
            row["failed_before"] = held.failed.max()
            if len(failed):
                first = failed.iloc[0]
                row |= {"fails_at": first["size"], "error": first.error, "failed": first.failed}
                row["is_bound"] = np.isnan(first.true_error)
            found.append(row)
    return pd.DataFrame(found, columns=COLUMNS)
