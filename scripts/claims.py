"""Judge every claim of the paper."""

from pathlib import Path

from spanbench.analysis.claims.verdicts import claims_table
from spanbench.analysis.results import Results
from spanbench.analysis.tables import write_table
from spanbench.workflow.job import Job


def main(job: Job) -> None:
    results = Results(Path(job.settings["root"]), job.files["results"])
    table = claims_table(results, job.settings["paper_steps"], job.settings["full_data"])
    write_table(job.file("output"), table)
