"""A whole stress test: plan, solve, measure, and summarise."""

from dataclasses import dataclass, replace
from typing import Any

import pandas as pd

from spanbench.checks.stress.measuring import Measured, measure_sets, reference_for
from spanbench.checks.stress.planning import Choices, Plan, plan_tests
from spanbench.checks.stress.solving import solve_plan
from spanbench.checks.subjects import Measures, Model, Problem, adapt_models
from spanbench.errors import tell
from spanbench.measures.criteria import Criteria
from spanbench.measures.tables import by_set
from spanbench.solves.solver import ReferenceSolver, SolverUse, Solving


@dataclass(frozen=True, eq=False)
class StressTest:
    problem: Problem
    models: list[Model]
    criteria: Criteria
    plan: Plan  # with its solutions
    solver: SolverUse | None
    measured: Measured
    table: pd.DataFrame


def run_stress_test(
    models: Any, problem: Problem, choices: Choices, solving: Solving, measures: Measures
) -> StressTest:
    adapted = adapt_models(models, problem.sample_data)
    if choices.spaces and solving.solves:
        solving = replace(solving, solves=max(solving.solves - choices.spaces.spent, 1))
    problem = problem.answered_by(adapted[0])
    criteria = measures.criteria_for(problem.template)
    reference = reference_for(problem, problem.tests, criteria)  # which tries the quantities

    plan, use = plan_tests(problem, choices, solving, criteria.strictest), None
    for line in plan.notes:
        tell(line)
    if solving.has_solver and plan.needs_solver:
        solver = ReferenceSolver(solving, problem.template, criteria.strictest)
        with solver.working():
            plan = solve_plan(plan, solver, problem.template)
        use = solver.use()

    reference = reference or reference_for(problem, plan.sets, criteria)
    measured = measure_sets(
        adapted, plan.sets, problem, criteria, reference, plan.symmetries, solving.progress
    )
    for line in measured.notes:
        tell(line)
    return StressTest(problem, adapted, criteria, plan, use, measured, by_set(measured.samples))
