"""Write report.html."""

from pathlib import Path

from spanbench.bench.paper.report import render_report
from spanbench.bench.reports.labels import Labels
from spanbench.bench.reports.results import Results
from spanbench.bench.reports.scorecard import gather
from spanbench.bench.workflow.home import REFERENCE, published_scores
from spanbench.data.storage import read_json, write_text


def main(
    claims: Path,
    figures: list[Path],
    scores: list[Path],
    provenance: Path,
    output: Path,
    tables: list[Path],
    root: Path,
    labels: Labels,
) -> None:
    page = render_report(
        claims=claims,
        pictures=[path for path in figures if path.suffix == ".png"],
        scores=gather(scores, published_scores()) if scores else None,
        tables=Results(root, tables, labels=labels),
        provenance=read_json(provenance),
        reference=REFERENCE,
    )
    write_text(output, page)
