"""The leaderboard's rows, its files, and publishing them."""

from pathlib import Path
from typing import Any

from spanbench.bench.reports.leaderboard.publishing import publish_rows
from spanbench.bench.reports.leaderboard.ranking import boards
from spanbench.bench.reports.leaderboard.rows import (
    board_row,
    cost_of,
    read_rows,
    with_rollouts,
    write_row,
)
from spanbench.bench.reports.leaderboard.writing import write_leaderboard
from spanbench.bench.workflow.home import LEADERBOARD, REFERENCE, WORKFLOW
from spanbench.bench.workflow.provenance import machine
from spanbench.data.storage import read_json
from spanbench.data.tables import read_table
from spanbench.problems.recipe import Recipe
from spanbench.span.containment import spans_by_name


def row(
    table: Path,
    schedule: Path,
    runs: list[Path],
    rollouts: list[Path],
    output: Path,
    about: dict[str, Any],
    recipe: Recipe,
) -> None:
    """Gather one model's results on one equation into its row of the leaderboard."""
    spans = spans_by_name(about["settings"]["spaces"], recipe)
    about = about | {"cost": cost_of(runs), "provenance": machine(WORKFLOW)}
    cells = with_rollouts(read_table(table), [read_table(path) for path in rollouts])
    write_row(output, board_row(cells, spans, read_json(schedule)["schedule"], about))


def files(entries: list[Path], output: Path, planned: dict[str, Any], published: list[str]) -> None:
    """Rank this run's rows among the published ones."""
    theirs = read_rows([LEADERBOARD / name for name in published], "published")
    ranked = boards(read_rows(entries, "this run"), theirs, planned)
    write_leaderboard(output, ranked, REFERENCE / "report.html")


def publish(entries: list[Path], protocol: dict[str, Any]) -> None:
    """Take this run's rows into results/leaderboard."""
    publish_rows(entries, Path("results", "leaderboard"), protocol)
