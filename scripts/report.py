"""Write report.html."""

from spanbench.analysis.tables import read_table
from spanbench.report.scorecard import gather
from spanbench.report.study import render_report
from spanbench.storage import read_json, write_text
from spanbench.workflow.home import REFERENCE, published_scores
from spanbench.workflow.job import Job


def main(job: Job) -> None:
    conventions = REFERENCE / "conventions.csv"
    page = render_report(
        claims=read_table(job.file("claims")),
        pictures=[path for path in job.files["figures"] if path.suffix == ".png"],
        scores=gather(job.files["scores"], published_scores()) if job.files["scores"] else None,
        conventions=read_table(conventions) if conventions.exists() else None,
        provenance=read_json(job.file("provenance")),
    )
    write_text(job.file("output"), page)
