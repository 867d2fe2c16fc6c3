"""Gather one model's results on one equation into its entry for the leaderboard."""

from pathlib import Path
from typing import Any

from spanbench.core.storage import read_json
from spanbench.core.tables import read_table
from spanbench.problems.recipe import Recipe
from spanbench.reports.leaderboard.entries import Entry, cost_of, write_entry
from spanbench.reports.leaderboard.protocol import SCHEDULE
from spanbench.reports.scores import is_frozen
from spanbench.scoring.digits import SPANS, with_parts
from spanbench.span.containment import spans_by_name
from spanbench.workflow.home import WORKFLOW
from spanbench.workflow.provenance import machine


def main(
    table: Path,
    schedule: Path,
    runs: list[Path],
    output: Path,
    about: dict[str, Any],
    recipe: Recipe,
) -> None:
    """`about` has the settings that were asked for. Those of the stored runs replace them."""
    found, stored = read_table(table), read_json(schedule)["schedule"]
    if "rates" not in stored:  # it trains itself, so the protocol's schedule is not its own
        stored = {key: value for key, value in stored.items() if key not in SCHEDULE}
    settings = {key: stored.get(key, value) for key, value in about["settings"].items()}
    cells = with_parts(found, spans_by_name(settings["spaces"], recipe), settings["n_grid"])
    steps = found.steps.max()
    about = about | {
        "settings": settings,
        "steps": int(steps) if steps > 1 else None,
        "is_frozen": is_frozen(cells[cells.part.isin(SPANS)]),
        "cost": cost_of(runs),
        "provenance": machine(WORKFLOW),
    }
    write_entry(output, Entry(about, cells))
