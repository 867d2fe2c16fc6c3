"""Before any job: can a user's equation be solved?"""

from spanbench.problems.two_point import TwoPointProblem


def main(problem: TwoPointProblem, n_grid: int) -> None:
    from spanbench.problems.operator import solve_equation  # it starts MPI, so not in the worker

    print(f"solved with a relative error of {solve_equation(problem, n_grid)[1]:.0e}")
