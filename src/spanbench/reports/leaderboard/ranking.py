"""From entries to a ranked table. Only entries with the same settings are ranked together."""

from dataclasses import dataclass
from typing import Any

import pandas as pd

from spanbench.reports.comparable import differences
from spanbench.reports.leaderboard.entries import Entry
from spanbench.scoring import digits

COLUMNS = [*digits.COLUMNS, "rank", "within_spread_of", "source", "apart", "notes"]
FROZEN = "it gives the same answers whatever it is trained on"


@dataclass(frozen=True, eq=False)
class Board:
    """One equation's rows, best first, and then those that are set apart."""

    equation: str
    settings: dict[str, Any]  # of the ranked rows
    rows: pd.DataFrame  # COLUMNS, `title`, and the row's `entry`


def boards(local: list[Entry], published: list[Entry], planned: dict[str, Any]) -> list[Board]:
    """One for each equation of `planned`, whose settings stand where nothing is published."""
    found = []
    for equation, settings in planned.items():
        ours = [entry for entry in local if entry.key[0] == equation]
        theirs = [entry for entry in published if entry.key[0] == equation]
        standard = theirs[0].about["settings"] if theirs else settings
        remade = [e.key for e in ours if not e.about["is_own"] and not _why_apart(e, standard)]
        entries = ours + [entry for entry in theirs if entry.key not in remade]
        found.append(Board(equation, standard, _ranked(entries, standard)))
    return found


def _why_apart(entry: Entry, standard: dict[str, Any]) -> str:
    is_frozen = entry.about["is_frozen"]
    reasons = [differences(entry.about["settings"], standard), FROZEN if is_frozen else ""]
    return "; ".join(filter(None, reasons))


def _ranked(entries: list[Entry], standard: dict[str, Any]) -> pd.DataFrame:
    rows = pd.DataFrame(_row(entry) | {"apart": _why_apart(entry, standard)} for entry in entries)
    rows = rows.sort_values(["apart", "digits"], ascending=[True, False], ignore_index=True)
    rows["rank"] = rows.digits[rows.apart == ""].rank(ascending=False, method="min")
    rows["within_spread_of"] = [" ".join(overlapping(rows, index).model) for index in rows.index]
    return rows.astype(dict.fromkeys(["rank", "parameters", "steps"], "Int64"))


def overlapping(rows: pd.DataFrame, index: int) -> pd.DataFrame:
    """The comparable rows whose range over seeds meets this row's, to the two printed decimals."""
    ends = rows[["digits_low", "digits_high"]].map(lambda digits: float(f"{digits:.2f}"))
    row, others = rows.assign(**ends).loc[index], rows.assign(**ends).drop(index)
    meets = (others.digits_low <= row.digits_high) & (others.digits_high >= row.digits_low)
    return others[meets & (others.apart == row.apart)]


def _row(entry: Entry) -> dict[str, Any]:
    about, cost = entry.about, entry.about["cost"]
    scores, notes = digits.summarise(entry.cells), list(about["notes"])
    if entry.cells.interpolated.any() and scores["grid"] > 0:
        notes.append("interpolated to other grids")
    row = {key: about[key] for key in ("model", "equation", "title", "steps")}
    row |= {"parameters": round(cost["parameters"]) if "parameters" in cost else None}
    row |= {"samples": about["settings"]["train_count"], "seconds": round(cost["seconds"], 2)}
    row |= {"source": entry.source, "notes": "; ".join(notes), "entry": entry}
    return row | scores
