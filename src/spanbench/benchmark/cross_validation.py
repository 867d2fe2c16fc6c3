"""The paper's cross-set test as one function call."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from tqdm import tqdm

from spanbench.benchmark.table import COLUMNS, run_rows
from spanbench.core.errors import InputError
from spanbench.core.predictors import fit_users_model
from spanbench.problems.generate import check_sizes, generate
from spanbench.problems.recipe import Recipe
from spanbench.problems.spaces import PAPER_SPACES
from spanbench.training.runs import training_error

_TEST_COUNT = 1000


def cross_validate(
    fit: Any,
    spaces: Sequence[str] = PAPER_SPACES,
    *,
    seeds: int = 1,
    n_grid: int = 22,
    count: int = 10_000,
    progress: bool = True,
) -> pd.DataFrame:
    """Train on each space of 1D Poisson forcings, and test on held-out samples of every space.

    `fit(f, u)` gets `count` samples as rows, and returns `predict(f)` or an object with that
    method. It also gets the grid `x` and the `seed`, if it has parameters of those names.
    A scikit-learn estimator will do for `fit`: each train set gets a copy of it.
    `seeds` is a count. The data, and the columns returned, are those of the workflow's tables.
    """
    check_sizes(n_grid, count)
    names = list(dict.fromkeys([spaces] if isinstance(spaces, str) else spaces))
    if not names or not isinstance(seeds, int) or seeds < 1:
        raise InputError(f"need a space or more, and a count of seeds; got {names} and {seeds!r}")
    recipe = Recipe(n_grid=n_grid)
    tests = {s: generate(recipe, s, role="test", seed=0, count=_TEST_COUNT) for s in names}
    model = getattr(fit, "__name__", type(fit).__name__)

    def rows(space: str, seed: int) -> list[dict[str, Any]]:
        data = generate(recipe, space, role="train", seed=seed, count=count)
        predict = fit_users_model(fit, data, seed)
        status, train_mse = training_error(predict(data.f), data.u)
        run = {"model": model, "train": space, "seed": seed, "steps": np.nan}
        run |= {"status": status, "train_mse": train_mse}
        targets = {name: test.u for name, test in tests.items()}
        return run_rows(run, targets, (lambda s: predict(tests[s].f)) if status == "ok" else None)

    runs = [(space, seed) for seed in range(seeds) for space in names]
    bar = tqdm(runs, desc=model, unit="fit", disable=not progress)
    return pd.DataFrame([row for run in bar for row in rows(*run)], columns=COLUMNS)
