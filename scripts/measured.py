"""Split a user's file into a train and a test set."""

from spanbench.problems.datasets import write_dataset
from spanbench.problems.measured.pairs import read_pairs
from spanbench.problems.splits import split_pairs
from spanbench.workflow.job import Job


def main(job: Job) -> None:
    sets = split_pairs(read_pairs(job.file("file"), **job.settings["keys"]), job.settings["space"])
    for output, data in zip(job.files["output"], sets, strict=True):
        write_dataset(output, data)
