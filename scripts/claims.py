"""Judge every claim of the paper."""

from pathlib import Path

from spanbench.benchmark.schedules import by_model
from spanbench.core.tables import write_table
from spanbench.paper.claims.trials import Evidence, Schedules
from spanbench.paper.claims.verdicts import claims_table
from spanbench.reports.labels import Labels


def main(
    results: list[Path],
    schedules: list[Path],
    output: Path,
    root: Path,
    labels: Labels,
    papers: Schedules,
) -> None:
    evidence = Evidence(root, results, "poisson", labels, by_model(schedules), papers)
    write_table(output, claims_table(evidence))
