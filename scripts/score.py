"""Reduce a model's results to its four numbers."""

from pathlib import Path

from spanbench.benchmark.labels import Labels
from spanbench.benchmark.results import Results
from spanbench.benchmark.scores import score
from spanbench.core.storage import read_json
from spanbench.core.tables import write_table


def main(results: list[Path], schedule: Path, output: Path, root: Path, labels: Labels) -> None:
    samples = read_json(schedule)["schedule"].get("train_count") or 0
    write_table(
        output,
        score(Results(root, results, labels=labels), output.stem, samples, schedule.parent.name),
    )
