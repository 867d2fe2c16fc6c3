"""What the tables of equations in time say: whether the span matters, and what one step shows."""

from itertools import combinations

import numpy as np
import pandas as pd

from spanbench.bench.reports.leaderboard.ranking import Board
from spanbench.measures.digits import digits_of
from spanbench.pages.tables import Column, Table

_PARTS = ["own", "inside", "outside", "amplitude"]


def steps_by_part(board: Board) -> pd.DataFrame:
    """A row for each model: its valid steps, by where the rollouts start."""
    rows = [
        {"model": row.key[1], **row.cells.groupby("part").valid_steps.mean()}
        for row in board.rows.stored
    ]
    return pd.DataFrame(rows).reindex(columns=["model", *_PARTS])


def agreement(board: Board) -> pd.DataFrame:
    """How well the digits of single steps on the own set give the order of the valid steps.

    Each row has Spearman's correlation, and the share of pairs that both put in the same order,
    among the pairs whose valid steps differ.
    """
    networks = board.rows[board.rows.steps.notna()]
    runs = pd.DataFrame(
        {
            "own": digits_of(cells.relative_mse[cells.part == "own"]).mean(),
            "valid_in": cells.valid_steps[cells.part == "own"].mean(),
            "valid_out": cells.valid_steps[cells.part != "own"].mean(),
        }
        for row in networks.stored
        for _, cells in row.cells.groupby(["train", "seed"])
    ).reindex(columns=["own", "valid_in", "valid_out"])
    cases = [
        ("all models", board.rows, "valid_steps"),
        ("the networks", networks, "valid_steps"),
        ("the networks' runs", runs, "valid_in"),
        ("the networks' runs", runs, "valid_out"),
    ]
    return pd.DataFrame(
        {"among": among, "count": len(rows), "order of": score, **_compared(rows.own, rows[score])}
        for among, rows, score in cases
    )


def _compared(digits: pd.Series, steps: pd.Series) -> dict[str, float]:
    pairs = combinations(zip(digits, steps, strict=True), 2)
    same = [(a - b) * (s - t) > 0 for (a, s), (b, t) in pairs if s != t]
    if not same or digits.nunique() < 2:
        return {"correlation": np.nan, "same order": np.nan}
    return {"correlation": digits.rank().corr(steps.rank()), "same order": float(np.mean(same))}


def lessons(boards: list[Board]) -> str:
    """Both tables of each board, in Markdown."""
    by_part = [Column("model"), *(Column(part, ".1f") for part in _PARTS)]
    agreed = [Column("among"), Column("count", "d"), Column("order of")]
    agreed += [Column("correlation", ".2f", "rank correlation"), Column("same order", ".0%")]
    parts = ["# What the rollouts show", "`publish_leaderboard` writes this from the rows here."]
    for board in boards:
        parts += [
            f"## {board.equation}",
            "Valid steps, by where a rollout starts: in the space that the training trajectories "
            "start in, inside or outside its span, or in it at other amplitudes.",
            Table(steps_by_part(board), by_part).markdown(),
            "How well the one-step error on the own set gives the order of the rollouts. "
            "`same order` is a share of the pairs whose valid steps differ.",
            Table(agreement(board), agreed).markdown(),
        ]
    return "\n\n".join(parts) + "\n"
