"""Take a run's rows into the published leaderboard, and remake its table and page."""

from pathlib import Path
from typing import Any

from spanbench.bench.reports.leaderboard.lessons import lessons
from spanbench.bench.reports.leaderboard.ranking import boards, why_apart
from spanbench.bench.reports.leaderboard.rows import read_rows, write_row
from spanbench.bench.reports.leaderboard.writing import write_leaderboard
from spanbench.data.storage import write_text
from spanbench.errors import InputError
from spanbench.pages.rankings import BY_ROLLOUT


def publish_rows(files: list[Path], folder: Path, protocol: dict[str, Any]) -> None:
    """`protocol` is the shipped one, by equation. Nothing changes unless all rows follow it."""
    ours = read_rows(files, "published")
    kept = read_rows(sorted(folder.glob("*/*.json")), "published")
    together = {row.key: row for row in kept + ours}
    for (equation, model), row in together.items():
        if row.about["is_own"] or equation not in protocol:
            raise InputError(f"{model} on {equation} is your own; only built-in ones are published")
        if reason := why_apart(row, protocol[equation]):
            raise InputError(f"{model} on {equation} is outside the protocol ({reason})")
    for row in ours:
        write_row(folder.joinpath(*row.key), row)
    covered = {name: protocol[name] for name in protocol if name in dict(together.keys())}
    ranked = boards([], [*together.values()], covered)
    write_leaderboard(folder / "leaderboard", ranked, folder.parent / "reference/report.html")
    if in_time := [board for board in ranked if board.measure is BY_ROLLOUT]:
        write_text(folder / "rollouts.md", lessons(in_time))
