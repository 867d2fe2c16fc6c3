"""Add suggested forcings to poor train sets, one at a time."""

import pandas as pd

from spanbench.analysis.remedies import cure_table
from spanbench.analysis.tables import write_table
from spanbench.problems.datasets import read_dataset
from spanbench.workflow.job import Job


def main(job: Job) -> None:
    starts, tests = ([read_dataset(path) for path in job.files[key]] for key in ("data", "tests"))
    hats = read_dataset(job.file("hats")).basis
    assert hats is not None
    write_table(job.file("output"), pd.concat(cure_table(s, tests, hats.u.T) for s in starts))
