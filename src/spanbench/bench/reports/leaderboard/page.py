"""The leaderboard's page: its tables, a heatmap for each row, and what the names mean."""

import os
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
from spanbench.pages.rankings import BY_ROLLOUT
from spanbench.pages.style import ERROR_MAP
from spanbench.pages.tables import Column, Table

_TEMPLATE = Path(__file__).parents[1] / "templates" / "leaderboard.html"
_COSTS = [Column("parameters", ",d"), Column("seconds", ".1f")]
# The colours run over the relative L2 errors from 1e-4 to 10, with this many shades a decade.
_LOWEST, _HIGHEST, _SHADES = -4, 1, 5


def render_page(stem: Path, boards: list[Board], report: Path) -> str:
    """It embeds the figure `stem`.png, and links the files beside it and the paper's `report`."""
    shares = np.linspace(0, 1, (_HIGHEST - _LOWEST) * _SHADES + 1)
    built_in = {e.key[1] for board in boards for e in board.rows.stored if not e.about["is_own"]}
    return render(
        _TEMPLATE,
        stem=stem.stem,
        report=os.path.relpath(report, stem.parent),
        boards=[_section(board) for board in boards],
        built_in=built_in,
        picture_source=data_uri(stem.with_suffix(".png").read_bytes()),
        colours=[to_hex(colour) for colour in ERROR_MAP(shares)],
    )


def _section(board: Board) -> dict[str, Any]:
    rows = shown_rows(board)
    is_in_time = board.measure is BY_ROLLOUT
    if is_in_time:
        most = board.settings.get("trajectory_steps", 1)
        ticks = [f"{steps:g}" for steps in np.linspace(most, 0, 6)]
    else:
        ticks = [f"{10.0**power * 100:,g}%" for power in range(_LOWEST, _HIGHEST + 1)]
    return {
        "equation": board.equation,
        "is_built_in": board.settings["equation"] == board.equation,
        "budget": budget_in_words(board.settings),
        "protocol": in_words(board.settings),
        "ties": ties_in_words(board),
        "table": Table(rows, score_columns(board) + _COSTS),
        "is_in_time": is_in_time,
        "measure": board.measure,
        "ticks": ticks,
        "rows": rows.assign(cells=[_heatmap(row) for row in rows.stored]).to_dict("records"),
    }


def _heatmap(row: BoardRow) -> pd.DataFrame:
    """Train sets down and test sets across. A cell is a dict, or NaN where it does not count."""
    cells = row.cells
    names = cells.test.mask(
        cells.part == "amplitude", cells.amplitude.map("own, \u00d7{:g}".format)
    )
    names = names.mask(cells.part == "grid", cells.n_grid.map("own, grid {}".format))
    most = row.about["settings"].get("trajectory_steps", 1)
    found: dict[str, dict[str, Any]] = {}
    for (train, name, part), seeds in cells.groupby(["train", names, "part"], sort=False):
        cell = _steps_cell(seeds, most) if BY_ROLLOUT.score in seeds else _error_cell(seeds)
        found.setdefault(str(train), {})[str(name)] = cell | {"part": part}
    return pd.DataFrame(list(found.values()), index=list(found))[names.unique()]


def _steps_cell(seeds: pd.DataFrame, most: int) -> dict[str, Any]:
    """The mean of the valid steps over seeds."""
    steps = seeds.valid_steps.mean()
    shade = round((1 - steps / most) * (_HIGHEST - _LOWEST) * _SHADES)
    return {"text": f"{steps:.0f}" + ("!" if seeds.blown_up.any() else ""), "shade": shade}


def _error_cell(seeds: pd.DataFrame) -> dict[str, Any]:
    """The geometric mean of the relative L2 error over seeds."""
    powers = log_error(seeds.relative_mse) / 2
    if np.isnan(power := powers.mean()):
        return {"text": "div.", "shade": "none"}
    shade = round((np.clip(power, _LOWEST, _HIGHEST) - _LOWEST) * _SHADES)
    return {"text": _percent(10**power) + ("*" if powers.isna().any() else ""), "shade": shade}


def _percent(error: float) -> str:
    """Short enough for a cell."""
    if error < 1e-4:
        return "<.01%"
    if error < 0.0095:
        return f"{100 * error:.1g}%"
    return f"{error:.0%}" if error < 9.995 else ">999%"
