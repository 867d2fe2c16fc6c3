"""A leaderboard as CSV, plain text, LaTeX, a page and a figure."""

import textwrap
from pathlib import Path
from typing import Any

import pandas as pd
from matplotlib.colors import to_hex

from spanbench.core.storage import write_text
from spanbench.core.tables import write_table
from spanbench.display.page import data_uri, render
from spanbench.display.style import ERROR_MAP, write_figure
from spanbench.display.tables import Column, Table, latex_file
from spanbench.reports.leaderboard.picture import bars
from spanbench.reports.leaderboard.protocol import in_words
from spanbench.reports.leaderboard.ranking import COLUMNS, Board, overlapping
from spanbench.scoring.digits import DEFINITION, MEANINGS, MOST, PARTS, digits_of, seed_range

_PAGE = Path(__file__).parents[1] / "templates" / "leaderboard.html"
_SHADES = 5  # of colour, for each digit
_SCORES = [Column("rank", "d"), Column("title", heading="model"), Column("digits", ".2f")]
_SCORES += [Column("range", "s"), *(Column(part, ".2f") for part in PARTS)]
_COSTS = [Column("parameters", ",d"), Column("seconds", ".1f")]


def write_leaderboard(stem: Path, boards: list[Board]) -> None:
    rows = pd.concat(board.rows for board in boards)
    write_table(stem.with_suffix(".csv"), rows[COLUMNS], "%.6g")
    text = "\n".join([*map(_text, boards), textwrap.fill(DEFINITION, 100)])
    write_text(stem.with_suffix(".txt"), text + "\n")
    write_text(stem.with_suffix(".tex"), latex_file([_for_paper(board) for board in boards]))
    figure = bars(rows)
    write_figure(stem.with_suffix(".png"), figure)
    # Not leaderboard.pdf, which compiling the LaTeX would overwrite.
    write_figure(stem.with_name(f"{stem.stem}_figure.pdf"), figure)
    steps = range(MOST * _SHADES + 1)
    page = render(
        _PAGE,
        boards=[_section(board) for board in boards],
        picture=data_uri(stem.with_suffix(".png").read_bytes()),
        definition=DEFINITION,
        meanings=MEANINGS,
        colours=[to_hex(ERROR_MAP(1 - step / steps[-1])) for step in steps],
    )
    write_text(stem.with_suffix(".html"), page)


def _shown(board: Board) -> pd.DataFrame:
    """The rows, with what `Table` needs to set them apart, link them and remark on them."""
    rows, remarks = board.rows, []
    for row in rows.itertuples():
        lost = f"{row.diverged} run(s) diverged, and earn 0" if row.diverged else ""
        remarks.append([text for text in (*row.notes.split("; "), lost) if text])
    return rows.assign(
        range=seed_range(rows),
        remarks=remarks,
        heading=[why and f"Not ranked, being outside the protocol ({why}):" for why in rows.apart],
        link=[f"#{board.equation}-{index}" for index in rows.index],
        is_marked=(rows.source == "this run") & (rows.source.nunique() > 1),
    )


def _spread(board: Board) -> str:
    """Which differences among the ranked rows the seeds do not settle."""
    rows = board.rows[board.rows.apart == ""]
    if len(rows) < 2:
        return ""
    if rows.seeds.min() < 2:
        return "With one seed the spread is not known, so small differences mean little."
    pairs = [
        f"{rows.title[index]} and {other.title}"
        for index in rows.index
        for other in overlapping(rows, index).itertuples()
        if other.Index > index
    ]
    if not pairs:
        return "Every difference in digits is larger than the spread of seeds."
    return f"Within the spread of seeds: {'; '.join(pairs)}."


def _text(board: Board) -> str:
    table = Table(_shown(board), [*_SCORES, Column("source")], f"Leaderboard: {board.equation}")
    return table.text() + textwrap.fill(_spread(board), 100) + "\n"


def _for_paper(board: Board) -> Table:
    caption = f"spanbench on {board.equation}. {DEFINITION} {in_words(board.settings)}"
    return Table(_shown(board), _SCORES[1:], caption, f"tab:spanbench-{board.equation}")


def _section(board: Board) -> dict[str, Any]:
    rows = _shown(board)
    return {
        "equation": board.equation,
        "protocol": in_words(board.settings),
        "spread": _spread(board),
        "table": Table(rows, _SCORES + _COSTS),
        "rows": rows.assign(cells=[_heatmap(e.cells) for e in rows.entry]).to_dict("records"),
    }


def _heatmap(cells: pd.DataFrame) -> dict[str, list[dict[str, Any]]]:
    """By test set, a cell for each train set, with the mean over seeds."""
    usual = cells[cells.part == "own"].iloc[0]
    names = cells.test.where(
        cells.part != "amplitude", cells.amplitude.map("own, \u00d7{:g}".format)
    )
    names = names.where(cells.n_grid == usual.n_grid, cells.n_grid.map("own, grid {}".format))
    cells = cells.assign(name=names, digits=digits_of(cells.relative_mse))
    means = cells.groupby(["name", "train", "part"], sort=False).digits.mean().reset_index()
    means["shade"] = (means.digits * _SHADES).round().astype(int)
    return {str(name): row.to_dict("records") for name, row in means.groupby("name", sort=False)}
