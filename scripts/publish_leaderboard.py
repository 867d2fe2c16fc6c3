"""Take this run's entries into results/leaderboard, and remake its table and page."""

from pathlib import Path
from typing import Any

from spanbench.core.errors import InputError
from spanbench.core.storage import write_json
from spanbench.reports.comparable import differences
from spanbench.reports.leaderboard.entries import read_entries, write_entry
from spanbench.reports.leaderboard.ranking import boards
from spanbench.reports.leaderboard.writing import write_leaderboard

FOLDER = Path("results", "leaderboard")


def main(entries: list[Path], protocol: dict[str, Any]) -> None:
    """`protocol` is the shipped one, by equation. Nothing changes unless all entries follow it."""
    ours = read_entries(entries, "published")
    kept = read_entries(sorted(FOLDER.glob("*/*.json")), "published")
    together = {entry.key: entry for entry in kept + ours}
    for (equation, model), entry in together.items():
        if entry.about["is_own"] or equation not in protocol:
            raise InputError(f"{model} on {equation} is your own; only built-in ones are published")
        if reason := differences(entry.about["settings"], protocol[equation]):
            raise InputError(f"{model} on {equation} is outside the protocol ({reason})")
    for entry in ours:
        write_entry(FOLDER.joinpath(*entry.key), entry)
    covered = {name: protocol[name] for name in protocol if name in dict(together.keys())}
    write_leaderboard(FOLDER / "leaderboard", boards([], [*together.values()], covered))
    made_by = {"/".join(key): entry.about["provenance"] for key, entry in sorted(together.items())}
    write_json(FOLDER / "provenance.json", {"protocol": covered, "entries": made_by})
