"""Measure each test set's energy outside each train set's span."""

from spanbench.analysis.remedies import outside_table
from spanbench.analysis.tables import write_table
from spanbench.problems.datasets import read_dataset
from spanbench.workflow.job import Job


def main(job: Job) -> None:
    trains, tests = ([read_dataset(path) for path in job.files[key]] for key in ("data", "tests"))
    write_table(job.file("output"), outside_table(trains, tests))
