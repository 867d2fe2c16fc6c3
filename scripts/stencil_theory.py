"""Theorem 3.1, in sympy."""

from spanbench.analysis.tables import write_table
from spanbench.analysis.theory.stencils import stencil_table
from spanbench.workflow.job import Job


def main(job: Job) -> None:
    write_table(job.file("output"), stencil_table(job.settings["n_grid"]))
