"""Run a trained model over spaces, amplitudes and grids, and say where it fails."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from spanbench.core.datasets import Dataset
from spanbench.core.errors import InputError, describe
from spanbench.core.predictors import Predict, as_predictor
from spanbench.problems.direct import Problem
from spanbench.problems.own_solver import Solver
from spanbench.problems.spaces import PAPER_SPACES
from spanbench.scoring.cross_validation import draw_tests, listed, name_of, warn_under_floor
from spanbench.scoring.green import percent
from spanbench.scoring.table import errors_of
from spanbench.scoring.transfer import answer
from spanbench.span.coverage import as_samples
from spanbench.span.guard import Guard

FAILS = 0.01  # a relative MSE, which is an error of 10%
FALSE_ALARMS = 0.01
_NAMED = 6


def stress_test(
    predict: Any,
    spaces: Sequence[str] = PAPER_SPACES,
    *,
    equation: str | Solver = "poisson",
    trained_on: Any = None,
    amplitudes: Sequence[float] | None = None,
    grids: Sequence[int] | None = None,
    n_grid: int | None = None,
    count: int | None = None,
) -> pd.DataFrame:
    """A row for each space, at each of `amplitudes` and on each of `grids`.

    `predict` is a function of rows, a fitted estimator or a torch module, trained on `n_grid`
    intervals: by default those of `trained_on`, or else 22. With `trained_on`, the training inputs,
    `accepted` is the share of each test set that the guard of `coverage` accepts.
    `table.attrs["summary"]` says in a few sentences where the model fails.
    """
    predict, guard = as_predictor(predict), None
    dimension = Problem.of(equation, 22).equation.dimension
    if trained_on is not None:
        trained_on = as_samples(trained_on, "trained_on")
        n_grid = n_grid or round(trained_on.shape[1] ** (1 / dimension)) - 1
        if trained_on.shape[1] != (n_grid + 1) ** dimension:
            raise InputError(f"trained_on has {trained_on.shape[1]} points a row, unlike the grid")
        guard = Guard.fit(trained_on)
        threshold = guard.threshold(FALSE_ALARMS)
    problem, names = Problem.of(equation, n_grid or 22), listed(spaces)
    if not names:
        raise InputError("need a space or more")
    like, rows = problem.draw(names[0], "test", 0, 7), []
    _try(predict, like)
    for about, test in draw_tests(problem, names, amplitudes, grids, count):
        u, is_interpolated = answer(predict, test, like)
        row = about | errors_of(u, test.u) | {"interpolated": is_interpolated}
        if guard:
            f = (
                test.f
                if test.shares_grids(like)
                else test.form_f.grid.resample(test.f, like.form_f.grid)
            )
            accepted = guard.novelty(f) <= threshold
            failed = ~(np.mean((u - test.u) ** 2, axis=1) <= FAILS * np.mean(test.u**2))
            row |= {"accepted": accepted.mean(), "failed": failed.mean()}
            row |= {"missed": (failed & accepted).mean(), "wasted": (~failed & ~accepted).mean()}
        rows.append(row)
    found = pd.DataFrame(rows)
    warn_under_floor(found)
    more = ["accepted"] * bool(guard) + ["interpolated"] * (grids is not None)
    table = found[["test", "amplitude", "n_grid", "mse", "relative_mse", *more]].copy()
    table.attrs = {"equation": name_of(equation), "n_grid": problem.recipe.n_grid}
    table.attrs["summary"] = " ".join(_sentences(found, problem.recipe.n_grid))
    return table


def _try(predict: Predict, like: Dataset) -> None:
    task = f"the model must map shape {like.f.shape} to {like.u.shape}"
    try:
        shape = predict(like.f).shape
    except Exception as error:
        raise InputError(f"{task}, but raised {describe(error)}; is n_grid right?") from error
    if shape != like.u.shape:
        raise InputError(f"{task}, but gave {shape}")


def _sentences(table: pd.DataFrame, n_grid: int) -> list[str]:
    table = table.assign(fails=~(table.relative_mse <= FAILS))
    amplitude = table.amplitude.iloc[np.abs(np.log(table.amplitude)).argmin()]
    grid = table.n_grid.iloc[(table.n_grid - n_grid).abs().argmin()]
    usual = table[(table.amplitude == amplitude) & (table.n_grid == grid)]
    works, worst = usual.test[~usual.fails], usual.loc[usual.relative_mse.idxmax()]
    said = [
        f"At amplitude {amplitude:g} on {grid} intervals, the model is within 10% on {len(works)} "
        f"of {len(usual)} spaces{': ' + _names(works) if 0 < len(works) < len(usual) else ''}.",
        f"It is worst on {worst.test}, where it is {_percent(worst.relative_mse)} off.",
    ]
    elsewhere = table[table.test.isin(works)].drop(usual.index, errors="ignore")
    for (size, mesh), rows in elsewhere.groupby(["amplitude", "n_grid"]):
        if size == amplitude or mesh == grid:
            where = f"At amplitude {size:g}" if mesh == grid else f"On {mesh} intervals"
            how = ", by interpolation," if rows.interpolated.any() else ""
            said.append(
                f"{where}{how} it fails on {rows.fails.sum()} of those {len(rows)}, with a median "
                f"error of {_percent(rows.relative_mse.median())}."
            )
    if "accepted" in table and table.failed.any():
        missed = table.groupby("test").missed.sum()
        said.append(
            f"The guard would have refused {1 - missed.sum() / table.failed.sum():.1%} of the "
            "answers that are over 10% off"
            + (f"; most of the rest are on {missed.idxmax()}." if missed.any() else ".")
        )
    if "accepted" in table and (good := (1 - table.failed).sum()):
        said.append(f"It refuses {table.wasted.sum() / good:.1%} of the good answers.")
    return said


def _names(spaces: pd.Series) -> str:
    more = f" and {len(spaces) - _NAMED} more" if len(spaces) > _NAMED else ""
    return ", ".join(spaces.iloc[:_NAMED]) + more


def _percent(relative_mse: float) -> str:
    return percent(np.sqrt(relative_mse))
