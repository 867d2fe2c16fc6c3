"""A board as a table to read, with its ties and caveats on the rows."""

import pandas as pd

from spanbench.bench.reports.leaderboard.ranking import ONE_SEED_MARGIN, Board
from spanbench.pages.tables import Column


def score_columns(board: Board) -> list[Column]:
    measure = board.measure
    names = [Column("place", "s", "#"), Column("title", heading="model")]
    return [*names, Column(measure.score, measure.form), Column("range", "s"), *measure.columns]


def shown_rows(board: Board) -> pd.DataFrame:
    """The rows, with the columns of `score_columns` and those that have a meaning to `Table`."""
    rows, ranks = board.rows, board.rows["rank"].dropna()
    outside = "Not ranked, being outside the protocol ({}):"
    return rows.assign(
        place=ranks.duplicated(keep=False).map({True: "=", False: ""}) + ranks.astype(str),
        range=board.measure.seed_range(rows),
        remarks=[_caveats(row) for _, row in rows.iterrows()],
        heading=[outside.format(reason) if reason else "" for reason in rows.apart],
        link=[f"#{board.equation}-{index}" for index in rows.index],
        is_marked=(rows.source == "this run") & (rows.source.nunique() > 1),
    )


def _caveats(row: pd.Series) -> list[str]:
    caveats = [note for note in row.notes.split("; ") if note]
    if row.diverged:
        caveats.append(f"{row.diverged} run(s) diverged, and earn 0")
    if 0 < row.own < 1:
        caveats.append("over 10% off on its own space, so beating it shows little")
    return caveats


def ties_in_words(board: Board) -> str:
    margin, unit = ONE_SEED_MARGIN[board.measure.score], board.measure.score.replace("_", " ")
    cause = "their ranges over seeds meet"
    if board.settings["seeds"] < 2:
        cause = f"they lie within {margin} {unit}, which can be chance with one seed"
    return f"Rows share a rank, marked =, if they cannot be told apart. That is when {cause}."
