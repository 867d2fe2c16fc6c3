"""`spanbench.rollout`."""

from collections.abc import Mapping, Sequence
from concurrent.futures import Executor
from pathlib import Path
from typing import Any

import pandas as pd

from spanbench.api.calls import described_call
from spanbench.api.reports import report, with_summary
from spanbench.calling.solvers import Solver
from spanbench.checks.rollout.run import run_rollouts
from spanbench.checks.rollout.starts import Stepping
from spanbench.checks.subjects import Measures, Problem
from spanbench.data.datasets import Dataset
from spanbench.data.folders import make_folder
from spanbench.data.trajectories import Given
from spanbench.inputs.parameters import Within
from spanbench.measures.criteria import Limits
from spanbench.measures.errors import TOLERANCE
from spanbench.measures.quantities import Quantity
from spanbench.solves.sets import given_sets
from spanbench.solves.solver import Folder, Solving


def rollout(
    step: Any,
    held_out: Mapping[str, Dataset] | Dataset,
    steps: int = 200,
    equation: str | Solver | None = None,
    trained_on: Dataset | None = None,
    *,
    history: int = 1,
    given: Given = (),
    tolerance: Limits = TOLERANCE,
    atol: Limits | None = None,
    quantities: Mapping[str, Quantity] | None = None,
    metrics: Sequence[str] | None = None,
    kinds: Mapping[Any, str] | None = None,
    within: Within | None = None,
    solves: int | None = None,
    count: int | None = None,
    store: Folder | None = None,
    executor: Executor | None = None,
    seed: int = 0,
    out: Folder | None = None,
    progress: bool = True,
) -> pd.DataFrame:
    """Apply a trained model to its own output, step after step, and see how long it stays right.

    Args:
        step: The model, from a batch of states to the next ones. Or several, as for `stress_test`.
        held_out: Trajectories from `spanbench.load`, or several sets of them by name.
        steps: How many to take. Past the end of the data, only statistics are judged.
        equation: Your solver for one step. It adds rollouts from shifted starts, and measures how
            fast nearby true trajectories part.
        trained_on: The training data. It gives the baseline, and the column `accepted`.
        history: How many states the model gets, along the data's axis of time.
        given: The channels that the model is told at every step, and does not predict, by number
            or name. To go past the end of the data, a dict of their values at all times.
        tolerance, atol, quantities, metrics: What is measured, as for `stress_test`.
        kinds, within: What a shifted start may be, as for `stress_test`.
        solves: The most steps of the solver. Without it, about 2,000 are planned.
        count: The trajectories that the solver follows from each kind of start. By default 8.
        store, executor: Where solves are kept and run, as for `stress_test`.
        seed: Of the shifted starts.
        out: A folder for the page, with its tables and figures.
        progress: Whether to show progress bars.

    Returns:
        A row for each `test` and `step`, from step 1. `spanbench.score` gives its valid steps.
        `table.attrs["summary"]` says how it went, and `table.attrs["blown_up"]` which
        trajectories of each test blew up, and at which step.

    Example:
        >>> import numpy as np, spanbench
        >>> first = np.random.default_rng(0).normal(size=(5, 16))
        >>> states = np.stack([np.roll(first, time, axis=1) for time in range(20)], axis=1)
        >>> held_out = spanbench.load(trajectories=states, axes="sample,time,x", periodic=True)
        >>> table = spanbench.rollout(lambda f: 0.98 * np.roll(f, 1, axis=1), held_out, steps=19)
        >>> print(spanbench.score(table).valid_steps.item())
        5
    """
    call = described_call(rollout, locals())
    if out is not None:
        make_folder(Path(out))
    problem = Problem.of(trained_on, given_sets(held_out, "held_out"), kinds, within)
    solving = Solving(equation, solves, store, executor, out, progress)
    measures = Measures(tolerance, atol, quantities, metrics)
    test = run_rollouts(
        step, problem, Stepping(steps, history, given, count, seed), solving, measures
    )
    table = with_summary(test.table, report(None, test, out, call, seed), test.solver)
    table.attrs["blown_up"] = {
        " ".join(filter(None, [run.model.label, run.start.name])): run.blown_up for run in test.runs
    }
    return table
