"""Rank this run's entries among the published ones."""

from pathlib import Path
from typing import Any

from spanbench.reports.leaderboard.entries import read_entries
from spanbench.reports.leaderboard.ranking import boards
from spanbench.reports.leaderboard.writing import write_leaderboard
from spanbench.workflow.home import LEADERBOARD


def main(entries: list[Path], output: Path, planned: dict[str, Any], published: list[str]) -> None:
    theirs = read_entries([LEADERBOARD / name for name in published], "published")
    write_leaderboard(output, boards(read_entries(entries, "this run"), theirs, planned))
