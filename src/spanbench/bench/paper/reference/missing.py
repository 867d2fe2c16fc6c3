"""Which rows the published heatmaps still lack at the paper's full schedule."""

from pathlib import Path

from spanbench.bench.paper.reference.rows import read_records
from spanbench.bench.paper.reference.scope import Scope
from spanbench.data.storage import read_json


def missing_runs(reference: Path, paper: Scope) -> list[str]:
    """The files of seed 0, for each heatmap on a shorter schedule, less its published rows."""
    published, rows = read_json(reference / "provenance.json")["schedules"], read_records(reference)
    return [
        f"{paper.outputs.root}/runs/{key}/{space}/seed0.npz"
        for key, schedule in published.items()
        if schedule["steps"] < paper.schedules[key]["steps"]
        for space in paper.config["spaces"]
        if space not in rows.get(key, {})
    ]
