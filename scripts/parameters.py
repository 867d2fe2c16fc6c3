"""Collect the parameter w from a model's runs."""

from spanbench.analysis.evaluation import parameter_table
from spanbench.analysis.tables import write_table
from spanbench.training.runs import read_run
from spanbench.workflow.job import Job


def main(job: Job) -> None:
    runs = [read_run(path) for path in job.files["runs"]]
    write_table(job.file("output"), parameter_table(runs, job.settings["k"]))
