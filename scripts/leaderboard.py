"""The leaderboard's rows, its files, and publishing them."""

from pathlib import Path
from typing import Any

from spanbench.core.errors import InputError
from spanbench.core.storage import read_json, write_json
from spanbench.core.tables import read_table
from spanbench.problems.recipe import Recipe
from spanbench.reports.comparable import differences
from spanbench.reports.leaderboard.protocol import SCHEDULE
from spanbench.reports.leaderboard.ranking import boards
from spanbench.reports.leaderboard.rows import BoardRow, cost_of, read_rows, write_row
from spanbench.reports.leaderboard.writing import write_leaderboard
from spanbench.reports.scores import is_frozen
from spanbench.scoring.digits import SPANS, with_parts
from spanbench.span.containment import spans_by_name
from spanbench.workflow.home import LEADERBOARD, WORKFLOW
from spanbench.workflow.provenance import machine

FOLDER = Path("results", "leaderboard")


def row(
    table: Path,
    schedule: Path,
    runs: list[Path],
    output: Path,
    about: dict[str, Any],
    recipe: Recipe,
) -> None:
    """Gather one model's results on one equation into its entry for the leaderboard.

    `about` has the settings that were asked for. Those of the stored runs replace them.
    """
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
    write_row(output, BoardRow(about, cells))


def files(entries: list[Path], output: Path, planned: dict[str, Any], published: list[str]) -> None:
    """Rank this run's entries among the published ones."""
    theirs = read_rows([LEADERBOARD / name for name in published], "published")
    write_leaderboard(output, boards(read_rows(entries, "this run"), theirs, planned))


def publish(entries: list[Path], protocol: dict[str, Any]) -> None:
    """Take this run's entries into results/leaderboard, and remake its table and page.

    `protocol` is the shipped one, by equation. Nothing changes unless all entries follow it.
    """
    ours = read_rows(entries, "published")
    kept = read_rows(sorted(FOLDER.glob("*/*.json")), "published")
    together = {entry.key: entry for entry in kept + ours}
    for (equation, model), entry in together.items():
        if entry.about["is_own"] or equation not in protocol:
            raise InputError(f"{model} on {equation} is your own; only built-in ones are published")
        if reason := differences(entry.about["settings"], protocol[equation]):
            raise InputError(f"{model} on {equation} is outside the protocol ({reason})")
    for entry in ours:
        write_row(FOLDER.joinpath(*entry.key), entry)
    covered = {name: protocol[name] for name in protocol if name in dict(together.keys())}
    write_leaderboard(FOLDER / "leaderboard", boards([], [*together.values()], covered))
    made_by = {"/".join(key): entry.about["provenance"] for key, entry in sorted(together.items())}
    write_json(FOLDER / "provenance.json", {"protocol": covered, "entries": made_by})
