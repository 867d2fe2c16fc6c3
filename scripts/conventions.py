"""Judge the claims again under other readings of the paper."""

from pathlib import Path

from spanbench.analysis.claims.verdicts import conventions_table
from spanbench.analysis.tables import write_table
from spanbench.workflow.job import Job


def main(job: Job) -> None:
    root, readings = Path(job.settings["root"]), job.settings["readings"]
    write_table(job.file("output"), conventions_table(root, job.files["results"], readings))
