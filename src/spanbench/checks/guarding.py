"""Teach a guard a model's errors: plan inputs, solve them, and fit the forecast."""

from numbers import Integral
from typing import Any

from spanbench.checks.subjects import Measures, Problem, adapt_model
from spanbench.data.datasets import Dataset
from spanbench.data.streams import stream
from spanbench.errors import InputError, tell
from spanbench.guards.candidates import Candidates
from spanbench.guards.forecast import FEWEST, MOST
from spanbench.guards.guard import Guard
from spanbench.guards.make_guard import with_forecast
from spanbench.solves.probing import PROBES, probe
from spanbench.solves.sets import GIVEN
from spanbench.solves.solver import SPARE, ReferenceSolver, Solving

SOLVES, FEWEST_SOLVES = 100, FEWEST + PROBES + SPARE


def learned_guard(
    guard: Guard, model: Any, problem: Problem, solving: Solving, measures: Measures, seed: int
) -> Guard:
    """`guard` sees the inputs alone."""
    solves = solving.solves
    if not isinstance(solves, Integral) or not FEWEST_SOLVES <= solves <= MOST:
        raise InputError(
            f"solves must be a whole number from {FEWEST_SOLVES} to {MOST}, not {solves!r}"
        )
    predictor = adapt_model(model, guard.inputs.usual(problem.template))
    if not problem.template.is_solved:
        problem = problem.with_template(predictor.like)
    train, solved, notes = problem.train, list[Dataset](), list[str]()
    assert isinstance(train, Dataset)
    criteria = measures.criteria_for(train)
    for each in problem.tests:
        is_usable = (
            isinstance(each.data, Dataset) and each.data.is_solved and each.data.shares_grids(train)
        )
        if each.kind == GIVEN and not is_usable:
            raise InputError(
                "the tests must have solutions, and the grids and channels of the training data"
            )
        solved += each.solved.parts if is_usable else []

    if solving.equation is not None:
        solving.require_parameters(train)
        candidates = Candidates(train, guard, problem.kinds, problem.within)
        for line in candidates.source.notes():
            tell(line)
        if candidates.source.doubt:
            notes.append(
                "The new inputs that the guard learned from may flatter the model: "
                f"{candidates.source.doubt}. Add a held-out set to the tests."
            )
        solver = ReferenceSolver(solving, candidates.train, criteria.strictest)
        with solver.working():
            notes += probe(solver, candidates.train)
            results = solver.solve(
                candidates.to_learn_from(
                    guard, predictor, solves - PROBES - SPARE, stream("guard", seed)
                )
            )
        solved += [each.good for each in results]
        if problems := [problem for each in results for problem in each.problems if problem]:
            failed = f"{len(problems)} of the {solver.spent} solves failed. For one, {problems[0]}"
            if sum(each.count for each in solved) < FEWEST:
                raise InputError(failed)
            notes.append(f"{failed}.")
    return with_forecast(guard, train, predictor, solved, criteria, notes)
