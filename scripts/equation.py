"""Solve a user's equation, once for all its datasets."""

from spanbench.problems.operator import solve_equation
from spanbench.storage import write_arrays
from spanbench.workflow.job import Job


def main(job: Job) -> None:
    operator, error = solve_equation(job.settings["equation"], job.settings["n_grid"])
    write_arrays(job.file("output"), vars(operator), {"relative_error": error})
    print(f"{len(operator.points)} unknowns, relative error {error:.1e}")
