"""Work out which space contains which."""

from spanbench.analysis.spans import span_table
from spanbench.analysis.tables import write_table
from spanbench.problems.datasets import read_dataset
from spanbench.workflow.job import Job


def main(job: Job) -> None:
    sets = map(read_dataset, job.files["tests"])
    bases = {data.meta["space"]: data.basis.f for data in sets if data.basis}
    write_table(job.file("output"), span_table(bases))
