"""Judge every claim of the paper."""

from pathlib import Path

from spanbench.benchmark.results import Results
from spanbench.core.storage import read_json
from spanbench.core.tables import write_table
from spanbench.paper.claims.verdicts import claims_table


def main(
    results: list[Path],
    schedules: list[Path],
    output: Path,
    root: Path,
    paper_steps: dict[str, int],
    paper_count: int,
) -> None:
    counts = [read_json(path)["schedule"]["train_count"] or 0 for path in schedules]
    full_data = min(counts, default=0) >= paper_count
    write_table(output, claims_table(Results(root, results), paper_steps, full_data))
