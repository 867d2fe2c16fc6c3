"""Reduce a model's results to its row of the scorecard."""

from pathlib import Path

from spanbench.core.storage import read_json
from spanbench.core.tables import write_table
from spanbench.reports.labels import Labels
from spanbench.reports.results import Results
from spanbench.reports.scores import score


def main(results: list[Path], schedule: Path, output: Path, root: Path, labels: Labels) -> None:
    found, stored = Results(root, results, labels=labels), read_json(schedule)["schedule"]
    write_table(output, score(found, output.stem, stored, experiment=schedule.parent.name))
