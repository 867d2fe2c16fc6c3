"""The paper's cross-set test as one function call."""

import itertools
import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from tqdm import tqdm

from spanbench.core.datasets import Dataset
from spanbench.core.errors import InputError
from spanbench.core.predictors import fit_users_model
from spanbench.problems.direct import Problem
from spanbench.problems.own_solver import Solver
from spanbench.problems.spaces import PAPER_SPACES
from spanbench.scoring.table import COLUMNS, errors_of
from spanbench.scoring.transfer import answer
from spanbench.training.runs import training_error

_TEST_COUNTS = {1: 1000, 2: 100}  # by dimension


def cross_validate(
    fit: Any,
    spaces: Sequence[str] = PAPER_SPACES,
    *,
    seeds: int = 1,
    n_grid: int = 22,
    count: int = 10_000,
    progress: bool = True,
    equation: str | Solver = "poisson",
    amplitudes: Sequence[float] | None = None,
    grids: Sequence[int] | None = None,
) -> pd.DataFrame:
    """Train on each space of inputs, and test on held-out samples of every space.

    `fit(f, u)` gets `count` samples as rows, and returns `predict(f)` or an object with that
    method. It also gets the grid `x` and the `seed`, if it has parameters of those names.
    A scikit-learn estimator will do for `fit`: each train set gets a copy of it.
    `seeds` is a count. The data, and the columns returned, are those of the workflow's tables.

    Training is at amplitude 1 on `n_grid`. Testing is at each of `amplitudes` on each of `grids`,
    which add the columns `amplitude`, and `n_grid` and `interpolated`.
    """
    problem = Problem.of(equation, n_grid)
    names = listed(spaces)
    if not names or not isinstance(seeds, int) or seeds < 1:
        raise InputError(f"need a space or more, and a count of seeds; got {names} and {seeds!r}")
    tests = draw_tests(problem, names, amplitudes, grids)
    model, rows = getattr(fit, "__name__", type(fit).__name__), []
    runs = [(space, seed) for seed in range(seeds) for space in names]
    for space, seed in tqdm(runs, desc=model, unit="fit", disable=not progress):
        data = problem.draw(space, "train", seed, count)
        predict = fit_users_model(fit, data, seed)
        status, train_mse = training_error(predict(data.f), data.u)
        run = {"model": model, "train": space, "seed": seed, "steps": np.nan}
        run |= {"status": status, "train_mse": train_mse}
        for about, test in tests:
            u, is_interpolated = answer(predict, test, data) if status == "ok" else (None, False)
            rows.append(run | about | errors_of(u, test.u) | {"interpolated": is_interpolated})
    table = pd.DataFrame(rows)
    warn_under_floor(table)
    more = ["amplitude"] * (amplitudes is not None) + ["n_grid", "interpolated"] * (
        grids is not None
    )
    table = table[COLUMNS + more].copy()
    table.attrs = {"equation": name_of(equation), "n_grid": n_grid, "samples": count}
    return table


def draw_tests(
    problem: Problem,
    spaces: list[str],
    amplitudes: Sequence[float] | None,
    grids: Sequence[int] | None,
    count: int | None = None,
) -> list[tuple[dict[str, Any], Dataset]]:
    """Every combination, each with the columns that name it."""
    count = _TEST_COUNTS[problem.equation.dimension] if count is None else count
    sizes = [1.0] if amplitudes is None else listed(amplitudes)
    meshes = [problem.recipe.n_grid] if grids is None else listed(grids)
    if not sizes or not meshes or 0 in meshes:
        raise InputError(f"need an amplitude and a grid or more; got {sizes} and {meshes}")
    sets = []
    for n_grid, amplitude, space in itertools.product(meshes, sizes, spaces):
        data = problem.draw(space, "test", 0, count, amplitude, n_grid)
        about = {"test": space, "amplitude": float(amplitude), "n_grid": n_grid}
        sets.append((about | {"floor": data.meta.get("solver_error", 0) ** 2}, data))
    return sets


def warn_under_floor(table: pd.DataFrame) -> None:
    if count := int((table.relative_mse < table.floor).sum()):
        floor = f"the solver's own error, a relative MSE of up to {table.floor.max():.0e}"
        warnings.warn(f"{count} score(s) lie under {floor}", stacklevel=3)


def name_of(equation: str | Solver) -> str:
    return equation if isinstance(equation, str) else getattr(equation, "__name__", "own")


def listed(values: Any) -> list[Any]:
    """One value or several, without repeats."""
    return list(dict.fromkeys([values] if np.isscalar(values) else values))
