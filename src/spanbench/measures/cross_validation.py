"""The paper's cross-set test as one function call."""

import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from tqdm import tqdm

from spanbench.calling.predictors import fit_users_model
from spanbench.calling.solvers import Solver
from spanbench.data.datasets import Dataset
from spanbench.errors import InputError
from spanbench.measures.divergence import training_error
from spanbench.measures.errors import score_table
from spanbench.measures.table import COLUMNS
from spanbench.problems.direct import draw, recipe_for, spaces_for
from spanbench.problems.recipe import Case, Recipe, equation_of
from spanbench.problems.spaces import PAPER_SPACES

_TEST_COUNTS = {1: 1000, 2: 100}  # by dimension


def cross_validate(
    fit: Any,
    spaces: Sequence[str] = PAPER_SPACES,
    *,
    seeds: int = 1,
    n_grid: int | None = None,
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
    which add the columns `amplitude`, and `n_grid` and `interpolated`. By default `n_grid` is the
    equation's own, and for `ks` and `vorticity` so are `spaces`, from which single steps are taken.
    """
    recipe = recipe_for(equation, n_grid)
    names = listed(spaces_for(recipe, spaces))
    if not names or not isinstance(seeds, int) or seeds < 1:
        raise InputError(f"need a space or more, and a count of seeds; got {names} and {seeds!r}")
    tests = draw_tests(recipe, names, amplitudes, grids)
    model, tables = getattr(fit, "__name__", type(fit).__name__), []
    runs = [(space, seed) for seed in range(seeds) for space in names]
    for space, seed in tqdm(runs, desc=model, unit="fit", disable=not progress):
        data = draw(recipe, Case(space), "train", seed, count)
        predictor = fit_users_model(fit, data, seed)
        status, train_mse = training_error(predictor(data.f), data.u)
        run = {"model": model, "train": space, "seed": seed, "steps": np.nan}
        run |= {"status": status, "train_mse": train_mse}
        tables.append(score_table(predictor if status == "ok" else None, tests).assign(**run))
    table, columns = pd.concat(tables, ignore_index=True), list(COLUMNS)
    warn_under_floor(table)
    if amplitudes is not None:
        columns += ["amplitude"]
    if grids is not None:
        columns += ["n_grid", "interpolated"]
    table = table[columns].copy()
    table.attrs = {"equation": name_of(equation), "n_grid": recipe.n_grid, "samples": count}
    return table


def draw_tests(
    recipe: Recipe,
    spaces: list[str],
    amplitudes: Sequence[float] | None,
    grids: Sequence[int] | None,
    count: int | None = None,
) -> list[Dataset]:
    """A set for every combination."""
    count = _TEST_COUNTS[equation_of(recipe).dimension] if count is None else count
    sizes = [1.0] if amplitudes is None else listed(amplitudes)
    meshes = [recipe.n_grid] if grids is None else listed(grids)
    if not sizes or not meshes or 0 in meshes:
        raise InputError(f"need an amplitude and a grid or more; got {sizes} and {meshes}")
    cases = [Case(space, size, mesh) for mesh in meshes for size in sizes for space in spaces]
    return [draw(recipe, case, "test", 0, count) for case in cases]


def warn_under_floor(table: pd.DataFrame) -> None:
    if count := int((table.relative_mse < table.floor).sum()):
        floor = f"the solver's own error, a relative MSE of up to {table.floor.max():.0e}"
        warnings.warn(f"{count} score(s) lie under {floor}", stacklevel=3)


def name_of(equation: str | Solver) -> str:
    return equation if isinstance(equation, str) else getattr(equation, "__name__", "own")


def listed(values: Any) -> list[Any]:
    """One value or several, without repeats."""
    return list(dict.fromkeys([values] if np.isscalar(values) else values))
