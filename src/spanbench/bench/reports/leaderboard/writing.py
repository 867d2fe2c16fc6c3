"""Write a leaderboard's files: CSV, plain text, LaTeX, a figure and a page."""

import textwrap
from pathlib import Path

import pandas as pd

from spanbench.bench.reports.leaderboard.page import render_page
from spanbench.bench.reports.leaderboard.protocol import budget_in_words, in_words
from spanbench.bench.reports.leaderboard.ranking import COLUMNS, Board
from spanbench.bench.reports.leaderboard.tables import score_columns, shown_rows, ties_in_words
from spanbench.data.storage import write_text
from spanbench.data.tables import write_table
from spanbench.pages.bars import bars
from spanbench.pages.rankings import ROLLOUT_COLUMNS
from spanbench.pages.style import write_figure
from spanbench.pages.tables import Column, Table, latex_file


def write_leaderboard(stem: Path, boards: list[Board], report: Path) -> None:
    """`stem` is the files' path without an ending. The page links the paper's `report`."""
    rows = pd.concat(board.rows for board in boards)
    write_table(stem.with_suffix(".csv"), rows.filter([*COLUMNS, *ROLLOUT_COLUMNS]), "%.6g")
    definitions = list(dict.fromkeys(board.measure.definition for board in boards))
    text = "\n".join([*map(_text, boards), *(textwrap.fill(each, 100) for each in definitions)])
    write_text(stem.with_suffix(".txt"), text + "\n")
    # A caption has to be short, so the rest is in comments, for the text of a paper.
    comments = [
        *definitions,
        *(f"{board.equation}: {in_words(board.settings)}" for board in boards),
    ]
    latex = "".join(f"% {line}\n" for line in comments) + latex_file(list(map(_for_paper, boards)))
    write_text(stem.with_suffix(".tex"), latex)
    figure = bars(rows)
    write_figure(stem.with_suffix(".png"), figure)
    # Not leaderboard.pdf, which compiling the LaTeX would overwrite.
    write_figure(stem.with_name(f"{stem.stem}_figure.pdf"), figure)
    write_text(stem.with_suffix(".html"), render_page(stem, boards, report))


def _text(board: Board) -> str:
    columns = [*score_columns(board), Column("source")]
    table = Table(shown_rows(board), columns, f"Leaderboard: {board.equation}")
    notes = f"{ties_in_words(board)} {budget_in_words(board.settings)}"
    return f"{table.text()}{textwrap.fill(notes, 100)}\n"


def _for_paper(board: Board) -> Table:
    caption = (
        f"spanbench on {board.equation}: {board.measure.caption} Networks take "
        f"{board.settings['steps']:,} steps."
    )
    return Table(
        shown_rows(board), score_columns(board), caption, f"tab:spanbench-{board.equation}"
    )
