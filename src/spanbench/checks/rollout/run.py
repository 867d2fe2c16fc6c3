"""A whole check by rollouts: plan, solve, measure, and summarise."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from spanbench.checks.rollout.measuring import Run, Stepper, measure_rollouts
from spanbench.checks.rollout.starts import Plan, Stepping, plan_rollouts, solve_rollouts
from spanbench.checks.subjects import Measures, Model, Problem, adapt_models
from spanbench.data.datasets import Dataset
from spanbench.data.trajectories import Trajectories
from spanbench.errors import tell
from spanbench.measures.criteria import Criteria
from spanbench.measures.reference import Reference
from spanbench.progress import progress_bar
from spanbench.solves.solver import ReferenceSolver, SolverUse, Solving


@dataclass(frozen=True, eq=False)
class Rollouts:
    problem: Problem
    models: list[Model]
    criteria: Criteria
    stepping: Stepping
    plan: Plan
    solver: SolverUse | None
    runs: list[Run]
    table: pd.DataFrame


def run_rollouts(
    models: Any, problem: Problem, stepping: Stepping, solving: Solving, measures: Measures
) -> Rollouts:
    plan, history = plan_rollouts(problem, solving, stepping), stepping.history
    first = plan.starts[0].trajectories
    adapted = adapt_models(models, _first_inputs(problem, first, history))
    criteria = measures.criteria_for(first.pairs_at(1))
    reference = _stepping_reference(problem, first, criteria)
    for line in plan.notes + reference.notes:
        tell(line)

    use = None
    if plan.twins:
        solver = ReferenceSolver(solving, first.data, criteria.strictest)
        with solver.working():
            plan = solve_rollouts(plan, solver, history)
        use = solver.use()

    runs, doubts = [], list(plan.doubts)
    total = stepping.steps * len(plan.starts) * len(adapted)
    with progress_bar("rollouts", solving.progress, total=total) as bar:
        for model in adapted:
            stepper = Stepper(model)
            for start in plan.starts:
                run = measure_rollouts(
                    stepper, start, problem, criteria, reference, stepping, bar.update
                )
                runs.append(run)
                if _is_interpolated(run, history):
                    run.table["interpolated"] = True
                    doubts.append(f"{run.label} is interpolated to the model's grid at every step.")
            if stepper.raised:
                subject = f"The model {model.label}".strip()
                doubts.append(f"{subject} raised {stepper.raised}, which counts as a blow-up.")
    plan = replace(plan, notes=plan.notes + reference.notes, doubts=doubts)
    table = pd.concat(map(_named_table, runs), ignore_index=True)
    return Rollouts(problem, adapted, criteria, stepping, plan, use, runs, table)


def _is_interpolated(run: Run, history: int) -> bool:
    """A shifted start has the grid of the set that it comes from, so it is not asked."""
    if not np.isnan(run.start.size):
        return False
    some = run.start.trajectories.start(history).subset(slice(2))
    return run.model.predictor.answer(some).is_interpolated


def _named_table(run: Run) -> pd.DataFrame:
    names = run.model.columns | {"test": run.start.name, "size": run.start.size}
    return pd.DataFrame(names, run.table.index).join(run.table)


def _first_inputs(problem: Problem, held_out: Trajectories, history: int) -> Dataset:
    """To try a model on: inputs on the grid that it was trained on, if that is known."""
    train, start = problem.train, held_out.start(history)
    if (
        isinstance(train, Dataset)
        and train.trajectory is not None
        and not train.shares_grids(held_out.data)
    ):
        start = Trajectories(train, held_out.given).start(history)
    if start.count > 1:
        return start
    twice = start.subset([0, 0])  # copies of one could not show that the model mixes its samples
    twice.f[1] *= 0.9
    return twice


def _stepping_reference(problem: Problem, held_out: Trajectories, criteria: Criteria) -> Reference:
    """From the training states, or without those from the held-out ones."""
    train = problem.train
    if not (isinstance(train, Dataset) and train.u.shape == train.f.shape):
        train = held_out.data
    return Reference.of(held_out.only_predicted(train), criteria)
