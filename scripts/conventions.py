"""Judge the claims again under other readings of the paper."""

from pathlib import Path

from spanbench.benchmark.schedules import by_model
from spanbench.core.tables import write_table
from spanbench.paper.claims.trials import Evidence, Schedules
from spanbench.paper.claims.verdicts import conventions_table
from spanbench.reports.labels import Labels


def main(
    results: list[Path],
    schedules: list[Path],
    output: Path,
    root: Path,
    labels: Labels,
    papers: Schedules,
    readings: list[str],
) -> None:
    def evidence(files: list[Path], experiment: str) -> Evidence:
        return Evidence(root, files, experiment, labels, by_model(schedules), papers)

    write_table(output, conventions_table(evidence, results, readings))
