"""From stored rows to a ranked table. Only rows with the same settings are ranked together."""

from dataclasses import dataclass
from typing import Any

import pandas as pd

from spanbench.bench.reports.comparable import differences
from spanbench.bench.reports.leaderboard.rows import BoardRow
from spanbench.measures import digits
from spanbench.pages.rankings import (
    BY_ROLLOUT,
    Measure,
    measure_of,
    summarise_rollouts,
)

COLUMNS = [*digits.COLUMNS, "rank", "within_spread_of", "source", "apart", "notes"]
FROZEN = "it gives the same answers whatever it is trained on"
# With one seed, scores this close are tied. In the published tables that have three seeds, these
# are the widest ranges over seeds, rounded up.
ONE_SEED_MARGIN = {"digits": 0.13, "valid_steps": 4}


@dataclass(frozen=True, eq=False)
class Board:
    """One equation's rows, best first, and then those that are set apart."""

    equation: str
    settings: dict[str, Any]  # of the ranked rows
    rows: pd.DataFrame  # COLUMNS, `title`, and the `BoardRow` as `stored`

    @property
    def measure(self) -> Measure:
        return measure_of(self.rows)


def boards(
    local: list[BoardRow], published: list[BoardRow], planned: dict[str, Any]
) -> list[Board]:
    """One for each equation of `planned`, whose settings stand where nothing is published."""
    found = []
    for equation, settings in planned.items():
        ours = [row for row in local if row.key[0] == equation]
        theirs = [row for row in published if row.key[0] == equation]
        standard = theirs[0].about["settings"] if theirs else settings
        remade = [e.key for e in ours if not e.about["is_own"] and not why_apart(e, standard)]
        together = ours + [row for row in theirs if row.key not in remade]
        found.append(Board(equation, standard, _ranked(together, standard)))
    return found


def why_apart(row: BoardRow, standard: dict[str, Any]) -> str:
    """What keeps a row from being ranked under the settings `standard`. Empty if nothing does."""
    reasons = [differences(row.about["settings"], standard), row.about.get("altered")]
    if row.about["is_frozen"]:
        reasons.append(FROZEN)
    return "; ".join(filter(None, reasons))


def _ranked(together: list[BoardRow], standard: dict[str, Any]) -> pd.DataFrame:
    rows = pd.DataFrame(
        _row(stored) | {"apart": why_apart(stored, standard)} for stored in together
    )
    score = measure_of(rows).score
    rows = rows.sort_values("digits", ascending=False, kind="stable")  # for rows that tie
    rows = rows.sort_values(["apart", score], ascending=[True, False], ignore_index=True)
    ties = [_tied_with(rows, index) for index in rows.index]
    rows["within_spread_of"] = [" ".join(rows.model[others]) for others in ties]
    rows["rank"] = pd.Series(_shared_ranks(ties)).where(rows.apart == "")
    return rows.astype(dict.fromkeys(["rank", "parameters", "steps"], "Int64"))


def _tied_with(rows: pd.DataFrame, index: int) -> list[int]:
    """The comparable rows whose range over seeds, as it is printed, meets this row's."""
    measure = measure_of(rows)
    low, high = (rows[end].map(lambda value: float(measure.show(value))) for end in measure.ends)
    margin = ONE_SEED_MARGIN[measure.score] * (rows.seeds == 1) + 1e-9
    meets = (low - high[index] <= margin) & (low[index] - high <= margin)
    return list(rows.index[meets & (rows.apart == rows.apart[index])].drop(index))


def _shared_ranks(ties: list[list[int]]) -> list[int]:
    """For rows in order, best first. A new rank starts only where no tie reaches across."""
    ranks: list[int] = []
    last_tied = -1
    for index, others in enumerate(ties):
        ranks.append(ranks[-1] if index <= last_tied else index + 1)
        last_tied = max([last_tied, *others])
    return ranks


def _row(stored: BoardRow) -> dict[str, Any]:
    about, cost = stored.about, stored.about["cost"]
    scores, notes = digits.summarise(stored.cells), list(about["notes"])
    if stored.cells.interpolated.any() and scores["grid"] > 0:
        notes.append("interpolated to other grids")
    if at_edge := stored.runs_at_edge():
        notes.append(
            f"{at_edge} of {len(cost['rates'])} runs took a learning rate at the edge of those "
            "tried, so it might do better"
        )
    row = {key: about[key] for key in ("model", "equation", "title", "steps")}
    row |= {"parameters": round(cost["parameters"]) if "parameters" in cost else None}
    row |= {"samples": about["settings"]["train_count"], "seconds": round(cost["seconds"], 2)}
    row |= {"source": stored.source, "notes": "; ".join(notes), "stored": stored}
    if BY_ROLLOUT.score in stored.cells:
        scores |= summarise_rollouts(stored.cells)
    return row | scores
