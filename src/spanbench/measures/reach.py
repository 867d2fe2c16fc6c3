"""How far each shift can go before a model fails."""

import numpy as np
import pandas as pd

from spanbench.measures.verdicts import FAILS, HOLDS, MIXED, NO_SKILL

COLUMNS = ["test", "direction", "holds_to", "fails_at", "row"]


def reach(table: pd.DataFrame) -> pd.DataFrame:
    """A row for each shift of one model's table, in each direction from the sizes of training.

    The limit lies between two sizes. `holds_to` is the furthest up to which each one surely holds,
    and `fails_at` the nearest at which the model does not hold. Each is NaN if there is no such
    size. `row` is the index of `fails_at`.
    """
    found = []
    for name, rows in table[table.kind == "shift"].groupby("test", sort=False):
        rows, low, high = rows.sort_values("size"), rows.usual_low.iloc[0], rows.usual_high.iloc[0]
        is_down, is_up = rows["size"] < low, rows["size"] > high
        ways = {"down": rows[is_down][::-1], "up": rows[is_up], "between": rows[~is_down & ~is_up]}
        for direction, way in ways.items():
            if way.empty:
                continue
            is_sure = way["sure"].eq(True) if "sure" in way else False
            held = way[((way.verdict == HOLDS) & is_sure).cummin()]
            failed = way[way.verdict.isin([FAILS, MIXED, NO_SKILL])]
            row = {"test": name, "direction": direction}
            row["holds_to"] = held["size"].iloc[-1] if len(held) else np.nan
            if len(failed):
                row |= {"fails_at": failed["size"].iloc[0], "row": failed.index[0]}
            found.append(row)
    return pd.DataFrame(found, columns=COLUMNS)
