"""Reduce a model's results to its four numbers."""

from pathlib import Path

from spanbench.analysis.results import Results
from spanbench.analysis.scores import score
from spanbench.analysis.tables import write_table
from spanbench.workflow.job import Job


def main(job: Job) -> None:
    results = Results(Path(job.settings["root"]), job.files["results"])
    write_table(job.file("output"), score(results, job.settings["model"], job.settings["samples"]))
