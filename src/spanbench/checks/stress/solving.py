"""Step 2: solve the planned inputs, through the store."""

from dataclasses import replace

import numpy as np

from spanbench.checks.stress.planning import Plan
from spanbench.data.datasets import Dataset
from spanbench.solves.probing import distance_to, probe
from spanbench.solves.sets import SHIFT, TestSet
from spanbench.solves.solutions import Solved
from spanbench.solves.solver import ReferenceSolver
from spanbench.words import listed, percent


class _OneGrid(Exception):
    """The solver cannot be trusted on another grid. The message says how that showed."""


def solve_plan(plan: Plan, solver: ReferenceSolver, data: Dataset) -> Plan:
    """The same plan, with solutions. The solver is first checked on a few inputs of `data`."""
    doubts = plan.doubts + probe(solver, data, plan.symmetries)
    on_other_grids = [
        each
        for each in plan.unsolved
        if each.kind == SHIFT and not each.data.parts[0].shares_grids(data)
    ]
    usual = [each for each in plan.unsolved if each not in on_other_grids]
    results = solver.solve([each.data.parts[0] for each in usual])
    solved = {each: _with(each, result) for each, result in zip(usual, results, strict=True)}

    left_out: dict[TestSet, str] = {}
    for each in on_other_grids:
        origin = next(solved.get(test, test) for test in plan.sets if test.name == plan.origin)
        try:
            solved[each] = _on_other_grid(each, origin, solver)
        except _OneGrid as refusal:
            left_out[each] = str(refusal)
    if left_out:
        labels, why = listed(each.label for each in left_out), next(iter(left_out.values()))
        doubts.append(f"The model was not tried on {labels}, since {why}.")
    sets = [solved.get(each, each) for each in plan.sets if each not in left_out]
    return replace(plan, sets=sets, doubts=doubts)


def _on_other_grid(test: TestSet, origin: TestSet, solver: ReferenceSolver) -> TestSet:
    """The solved set.

    A solver with its spacing built in runs on any grid, and solves another problem there. So its
    solutions must agree with those on the training grid.
    """
    inputs, usual = test.data.parts[0], origin.data.parts[0]
    results = []
    for rows in (slice(1), slice(1, None)):  # one first, since most solvers take only one grid
        (result,) = solver.solve([inputs.subset(rows)], may_fail=True)
        results.append(result)
        if rows.stop and not result.is_solved.any():
            raise _OneGrid(f"on another grid {result.problems[0]}")
        is_known = result.is_solved & origin.is_solved[: inputs.count][rows]
        if is_known.any():
            known = usual.subset(slice(inputs.count)).subset(rows).subset(is_known)
            u = inputs.layout_u.grid.resample(result.data.u[is_known], usual.layout_u.grid)
            if (distance := distance_to(known, u, known)) > solver.tolerance / 2:
                raise _OneGrid(
                    f"the solver's own solutions change by {percent(distance)} on another grid"
                )
    u = np.vstack([result.data.u for result in results])
    return _with(test, Solved(replace(inputs, u=u), results[0].problems + results[1].problems))


def _with(test: TestSet, result: Solved) -> TestSet:
    return replace(test, data=result.data, problems=result.problems)
