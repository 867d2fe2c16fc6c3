"""The leaderboard's page: its tables, a heatmap for each row, and what the names mean."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.colors import to_hex

from spanbench.bench.reports.leaderboard.protocol import budget_in_words, in_words
from spanbench.bench.reports.leaderboard.ranking import Board
from spanbench.bench.reports.leaderboard.rows import BoardRow
from spanbench.bench.reports.leaderboard.tables import score_columns, shown_rows, ties_in_words
from spanbench.measures.blocks import log_error
from spanbench.pages.page import data_uri, render
from spanbench.pages.rankings import BY_DIGITS, BY_ROLLOUT
from spanbench.pages.style import ERROR_MAP
from spanbench.pages.tables import Column, Table

_TEMPLATE = Path(__file__).parents[1] / "templates" / "leaderboard.html"
_CELL = ["train", "name", "part"]
_COSTS = [Column("parameters", ",d"), Column("seconds", ".1f")]
# The colours run over the relative L2 errors from 1e-4 to 10, with this many shades a decade.
_LOWEST, _HIGHEST, _SHADES = -4, 1, 5


def render_page(stem: Path, boards: list[Board]) -> str:
    """It embeds the figure `stem`.png, and links the other files that lie beside it."""
    shares = np.linspace(0, 1, (_HIGHEST - _LOWEST) * _SHADES + 1)
    built_in = {e.key[1] for board in boards for e in board.rows.stored if not e.about["is_own"]}
    return render(
        _TEMPLATE,
        stem=stem.stem,
        boards=[_section(board) for board in boards],
        built_in=built_in,
        picture_source=data_uri(stem.with_suffix(".png").read_bytes()),
        by_digits=BY_DIGITS,
        by_rollout=BY_ROLLOUT if any(board.measure is BY_ROLLOUT for board in boards) else None,
        colours=[to_hex(colour) for colour in ERROR_MAP(shares)],
        ticks=[f"{10.0**power * 100:,g}%" for power in range(_LOWEST, _HIGHEST + 1)],
    )


def _section(board: Board) -> dict[str, Any]:
    rows = shown_rows(board)
    heatmap = _steps_heatmap if board.measure is BY_ROLLOUT else _heatmap
    return {
        "equation": board.equation,
        "is_built_in": board.settings["equation"] == board.equation,
        "budget": budget_in_words(board.settings),
        "protocol": in_words(board.settings),
        "ties": ties_in_words(board),
        "table": Table(rows, score_columns(board) + _COSTS),
        "is_in_time": board.measure is BY_ROLLOUT,
        "rows": rows.assign(cells=[heatmap(e) for e in rows.stored]).to_dict("records"),
    }


def _named(cells: pd.DataFrame) -> pd.DataFrame:
    """With the `name` of each cell's column."""
    usual = cells[cells.part == "own"].iloc[0]
    names = cells.test.mask(
        cells.part == "amplitude", cells.amplitude.map("own, \u00d7{:g}".format)
    )
    names = names.mask(cells.n_grid != usual.n_grid, cells.n_grid.map("own, grid {}".format))
    return cells.assign(name=names)


def _steps_heatmap(row: BoardRow) -> dict[str, list[dict[str, Any]]]:
    """By train set, a cell for each test set, with the mean of its valid steps over seeds."""
    most = row.about["settings"].get("trajectory_steps", 1)
    rows: dict[str, list[dict[str, Any]]] = {}
    for (train, name, part), seeds in _named(row.cells).groupby(_CELL, sort=False):
        steps = seeds.valid_steps.mean()
        text = f"{steps:.0f}" + ("!" if seeds.blown_up.any() else "")
        shade = round((1 - steps / most) * (_HIGHEST - _LOWEST) * _SHADES)
        cell = {"name": name, "part": part, "text": text, "shade": shade}
        rows.setdefault(str(train), []).append(cell)
    return rows


def _heatmap(row: BoardRow) -> dict[str, list[dict[str, Any]]]:
    """By train set, a cell for each test set, with the geometric mean of its errors over seeds."""
    cells = _named(row.cells).assign(power=log_error(row.cells.relative_mse) / 2)
    rows: dict[str, list[dict[str, Any]]] = {}
    for (train, name, part), seeds in cells.groupby(_CELL, sort=False).power:
        cell = {"name": name, "part": part, "text": "div.", "shade": "none"}
        if not np.isnan(power := seeds.mean()):
            cell["text"] = _percent(10**power) + ("*" if seeds.isna().any() else "")
            cell["shade"] = round((np.clip(power, _LOWEST, _HIGHEST) - _LOWEST) * _SHADES)
        rows.setdefault(str(train), []).append(cell)
    return rows


def _percent(error: float) -> str:
    """Short enough for a cell."""
    if error < 1e-4:
        return "<.01%"
    if error < 0.0095:
        return f"{100 * error:.1g}%"
    return f"{error:.0%}" if error < 9.995 else ">999%"
