"""Solve a user's equation, once for all its datasets."""

from pathlib import Path

from spanbench.data.storage import write_arrays
from spanbench.problems.two_point import TwoPointProblem


def main(output: Path, problem: TwoPointProblem, n_grid: int) -> None:
    from spanbench.problems.operator import solve_equation  # it starts MPI, so not in the worker

    operator, error = solve_equation(problem, n_grid)
    write_arrays(output, vars(operator), {"relative_error": error, "problem": problem.model_dump()})
    print(f"{len(operator.points)} unknowns, relative error {error:.1e}")
