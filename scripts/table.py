"""Join a model's seeds into its long table."""

import pandas as pd

from spanbench.analysis.cross import read_cross_table
from spanbench.analysis.tables import write_table
from spanbench.workflow.job import Job


def main(job: Job) -> None:
    write_table(job.file("output"), pd.concat(map(read_cross_table, job.files["seeds"])))
