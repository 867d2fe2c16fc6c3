"""Write report.html."""

from pathlib import Path

from spanbench.benchmark.scorecard import gather
from spanbench.core.storage import read_json, write_text
from spanbench.core.tables import read_table
from spanbench.paper.report import render_report
from spanbench.workflow.home import REFERENCE, published_scores


def main(
    claims: Path,
    figures: list[Path],
    scores: list[Path],
    provenance: Path,
    output: Path,
    titles: dict[str, str],
) -> None:
    conventions = REFERENCE / "conventions.csv"
    page = render_report(
        claims=read_table(claims),
        pictures=[path for path in figures if path.suffix == ".png"],
        scores=gather(scores, published_scores()) if scores else None,
        conventions=read_table(conventions) if conventions.exists() else None,
        provenance=read_json(provenance),
        titles=titles,
    )
    write_text(output, page)
