"""`spanbench.stress_test`."""

from collections.abc import Mapping, Sequence
from concurrent.futures import Executor
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from spanbench.api.calls import described_call
from spanbench.api.reports import report, with_summary
from spanbench.calling.solvers import Solver
from spanbench.checks.stress.planning import Choices
from spanbench.checks.stress.run import run_stress_test
from spanbench.checks.stress.spaces import Spaces, intervals_of, on_grid_of, rows_as_inputs
from spanbench.checks.subjects import Measures, Problem
from spanbench.data.datasets import Dataset
from spanbench.data.folders import make_folder
from spanbench.data.meshes import Meshes
from spanbench.errors import InputError
from spanbench.guards.queries import read_inputs
from spanbench.inputs.parameters import Within
from spanbench.measures.criteria import Limits
from spanbench.measures.errors import TOLERANCE
from spanbench.measures.quantities import Quantity
from spanbench.solves.sets import TestSet, given_sets
from spanbench.solves.solver import Folder, Solving


def stress_test(
    predict: Any,
    spaces: Sequence[str] | None = None,
    *,
    trained_on: Any = None,
    tests: Any = None,
    equation: str | Solver | None = None,
    symmetries: Any = None,
    tolerance: Limits = TOLERANCE,
    atol: Limits | None = None,
    quantities: Mapping[str, Quantity] | None = None,
    metrics: Sequence[str] | None = None,
    shifts: Sequence[str] | Mapping[str, Sequence[float]] | None = None,
    kinds: Mapping[Any, str] | None = None,
    within: Within | None = None,
    amplitudes: Sequence[float] | None = None,
    grids: Sequence[int] | None = None,
    n_grid: int | None = None,
    solves: int | None = None,
    count: int | None = None,
    store: Folder | None = None,
    executor: Executor | None = None,
    per_sample: bool = False,
    seed: int = 0,
    out: Folder | None = None,
    progress: bool = True,
) -> pd.DataFrame:
    """Find where a trained model fails. Nothing is trained, and no equation is assumed.

    The truth comes from any of `tests`, `equation` and `symmetries`.

    Args:
        predict: The model: a function, a fitted estimator or a torch module. To compare several
            on the same inputs, a dict of them by name, in which each may be a list of seeds.
        spaces: Built-in spaces of functions on the unit interval or square, to test on as well.
            With an `equation` and no loaded data, they are the paper's by default.
        trained_on: The training data, from `spanbench.load`. New inputs are made from it. Plain
            rows of inputs will do on the built-in spaces.
        tests: Your own test set, or several by name. Or an earlier call's `out`, to test on the
            same sets again with no solver.
        equation: Your solver, such as `solve(f)`, or the name of a built-in equation.
        symmetries: Some of translate, reflect, reflect-odd, transpose and linear, or pairs of
            functions for f and for u. They bound the error from below, with no solves.
        tolerance: The relative L2 error that is allowed, or a dict by channel and quantity.
        atol: By channel or quantity, a miss in its own unit that is allowed too.
        quantities: By name, functions from one sample's solution to a number, which are judged
            too. Each may also name `f`, `x`, `weights` or a parameter.
        metrics: More columns, which judge nothing: rmse, nrmse, vrmse, h1, max_error and acc.
        shifts: The names of those to try, or for each name its sizes. By default all that apply.
        kinds: In place of what is inferred, by a channel's number or a parameter's name.
        within: By a parameter's name, the (lowest, highest) value that any input may have.
        amplitudes: At which each space is tested. By default 1.
        grids: The numbers of intervals on which each space is tested. By default the model's.
        n_grid: The intervals that the model was trained on. By default those of `trained_on`.
        solves: The most samples that the solver is given. Without it, about 500 are planned.
        count: The samples of each set, in place of a share of the solves.
        store: A folder that keeps every solve, and from which they are reused. With no `equation`,
            the inputs that are needed are written there for you to solve.
        executor: Any `concurrent.futures.Executor`, to run many solves at once.
        per_sample: Whether to return a row for each sample, and not for each set.
        seed: Of the new inputs.
        out: A folder for the page, with its tables, figures, sets and solves.
        progress: Whether to show progress bars.

    Returns:
        A row for each model and set, with its `verdict`, `error` and `baseline`.
        `table.attrs["summary"]` says it in a few sentences. docs/measures.md has every column.

    Example:
        >>> import numpy as np, spanbench
        >>> waves = np.sin(np.outer([1, 2, 3], np.linspace(0, 3, 32)))
        >>> f = np.random.default_rng(0).normal(size=(200, 3)) @ waves
        >>> train = spanbench.load(f=f, u=2 * f, axes="sample,x")
        >>> model, solve = (lambda f: 2.1 * f), (lambda f: 2 * f)
        >>> table = spanbench.stress_test(model, trained_on=train, equation=solve, solves=60)
        >>> print(table.test[0], table.verdict[0], round(table.error[0], 3))
        drawn holds 0.05
    """
    call = described_call(stress_test, locals())
    if out is not None:
        make_folder(Path(out))
    problem, choices = problem_and_choices(
        trained_on,
        tests,
        equation,
        kinds,
        within,
        Choices(shifts, symmetries, count=count, seed=seed),
        spaces,
        amplitudes,
        grids,
        n_grid,
    )
    solving = Solving(equation, solves, store, executor, out, progress)
    measures = Measures(tolerance, atol, quantities, metrics)
    test = run_stress_test(predict, problem, choices, solving, measures)
    summary = report(test, None, out, call, seed)
    return with_summary(test.measured.samples if per_sample else test.table, summary, test.solver)


def problem_and_choices(
    trained_on: Any,
    tests: Any,
    equation: str | Solver | None,
    kinds: Mapping[Any, str] | None,
    within: Within | None,
    choices: Choices,
    spaces: Sequence[str] | None,
    amplitudes: Sequence[float] | None,
    grids: Sequence[int] | None,
    n_grid: int | None,
) -> tuple[Problem, Choices]:
    """The user's data and what to test on, with the built-in spaces if they are asked for."""
    given, is_loaded = given_sets(tests), isinstance(trained_on, Dataset | Meshes)
    is_asked = any(each is not None for each in (spaces, amplitudes, grids, n_grid))
    if not is_asked and (is_loaded or given or (choices.symmetries and equation is None)):
        train = trained_on if is_loaded or trained_on is None else _rows_like(trained_on, given)
        return Problem.of(train, given, kinds, within), choices
    if equation is None:
        raise InputError(
            "no equation is assumed. To test on the built-in spaces, name one, as in "
            'equation="poisson", '
            "or give your solver. To test on your own data, give `tests` from spanbench.load"
        )
    train = trained_on if is_loaded or trained_on is None else rows_as_inputs(trained_on)
    if n_grid is None and isinstance(train, Dataset):
        n_grid = intervals_of(train.layout_f.grid.size, equation)
    chosen = Spaces.of(spaces, equation, amplitudes, grids, n_grid)
    if train is not None and not is_loaded:
        train = on_grid_of(train, chosen.template())
    problem = (
        Problem.of(train, given, kinds, within)
        if train or given
        else Problem(None, [], chosen.template())
    )
    return problem, replace(
        choices, spaces=chosen, makes_inputs=is_loaded or choices.shifts is not None
    )


def _rows_like(rows: Any, tests: list[TestSet]) -> Dataset:
    """Plain training inputs beside loaded tests have the tests' axes."""
    if not tests:
        raise InputError(
            "with symmetries, trained_on must come from spanbench.load, which says what its "
            "axes are"
        )
    template = tests[0].data.parts[0]
    return read_inputs(rows, template, name="inputs of trained_on")
