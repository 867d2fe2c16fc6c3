"""A board as a table to read, with its ties and caveats on the rows."""

import pandas as pd

from spanbench.bench.reports.leaderboard.ranking import Board, overlapping
from spanbench.pages.tables import Column


def score_columns(board: Board) -> list[Column]:
    measure = board.measure
    names = [Column("rank", "d", "#"), Column("title", heading="model")]
    spread = [Column("range", "s"), Column("ties", "s")]
    return [*names, Column(measure.score, measure.form), *spread, *measure.columns]


def shown_rows(board: Board) -> pd.DataFrame:
    """The rows, with the columns of `score_columns` and those that have a meaning to `Table`."""
    rows, remarks, ties, headings = board.rows, [], [], []
    for row in rows.itertuples():
        caveats = [note for note in row.notes.split("; ") if note]
        if row.diverged:
            caveats.append(f"{row.diverged} run(s) diverged, and earn 0")
        if 0 < row.own < 1:
            caveats.append("over 10% off on its own space, so beating it shows little")
        remarks.append(caveats)
        close = overlapping(rows, row.Index)["rank"].dropna()
        ties.append(",".join(map(str, close.unique())) or None)
        headings.append(
            f"Not ranked, being outside the protocol ({row.apart}):" if row.apart else ""
        )
    return rows.assign(
        range=board.measure.seed_range(rows),
        ties=ties,
        remarks=remarks,
        heading=headings,
        link=[f"#{board.equation}-{index}" for index in rows.index],
        is_marked=(rows.source == "this run") & (rows.source.nunique() > 1),
    )


def ties_in_words(board: Board) -> str:
    if board.settings["seeds"] < 2:
        return "With one seed the spread is not known, so small differences mean little."
    score = board.measure.score.replace("_", " ")
    return (
        f"Ties are the ranks whose range of {score} meets the row's. Other columns have no range."
    )
