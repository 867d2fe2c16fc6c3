"""Stress a model on the built-in spaces of functions, amplitudes and grids."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from spanbench.calling.predictors import Predictor, adapt
from spanbench.calling.solvers import Solver
from spanbench.data.datasets import Dataset
from spanbench.data.layouts import as_array
from spanbench.errors import InputError
from spanbench.guards.calibration import FALSE_ALARMS
from spanbench.guards.novelty import InputGuard
from spanbench.measures.cross_validation import draw_tests, listed, name_of, warn_under_floor
from spanbench.measures.errors import TOLERANCE, case_columns, score_on
from spanbench.problems.direct import draw, recipe_for, spaces_for
from spanbench.problems.recipe import Case, equation_of
from spanbench.span.coverage import as_samples
from spanbench.words import percent

_NAMED = 6


def stress_on_spaces(
    predict: Any,
    spaces: Sequence[str],
    equation: str | Solver,
    trained_on: Any,
    amplitudes: Sequence[float] | None,
    grids: Sequence[int] | None,
    n_grid: int | None,
    count: int | None,
) -> pd.DataFrame:
    """A row for each space, at each amplitude and on each grid. `trained_on` is rows of inputs."""
    guard, usual = None, equation_of(recipe_for(equation))
    if trained_on is not None:
        trained_on = as_samples(as_array(trained_on), "trained_on")
        ends = len(usual.nodes()) - usual.n_grid  # a periodic grid leaves out its end point
        n_grid = n_grid or round(trained_on.shape[1] ** (1 / usual.dimension)) - ends
        if trained_on.shape[1] != (n_grid + ends) ** usual.dimension:
            raise InputError(f"trained_on has {trained_on.shape[1]} points a row, unlike the grid")
        guard = InputGuard.fit(trained_on)
        guard.warn()
        threshold = guard.threshold(FALSE_ALARMS)
    recipe = recipe_for(equation, n_grid or None)
    names = listed(spaces_for(recipe, spaces))
    if not names:
        raise InputError("need a space or more")
    predictor, rows = _adapted(predict, draw(recipe, Case(names[0]), "test", 0, 7)), []
    for test in draw_tests(recipe, names, amplitudes, grids, count):
        scored = score_on(predictor, test)
        row = case_columns(test.meta) | scored.row() | {"why": scored.answer.why}
        if guard:
            grid = predictor.like.layout_f.grid
            f = (
                test.f
                if test.layout_f.grid.matches(grid)
                else test.layout_f.grid.resample(test.f, grid)
            )
            accepted, failed = guard.novelty(f) <= threshold, scored.errors > TOLERANCE
            row |= {"accepted": accepted.mean(), "failed": failed.mean()}
            row |= {"missed": (failed & accepted).mean(), "wasted": (~failed & ~accepted).mean()}
        rows.append(row)
    found, columns = pd.DataFrame(rows), ["test", "amplitude", "n_grid", "mse", "relative_mse"]
    warn_under_floor(found)
    if guard:
        columns.append("accepted")
    if grids is not None:
        columns.append("interpolated")
    table = found[columns].copy()
    table.attrs = {"equation": name_of(equation), "n_grid": recipe.n_grid}
    said = [_tested_against(equation), *_sentences(found, recipe.n_grid), *_caveats(found)]
    table.attrs["summary"] = " ".join(said)
    return table


def _adapted(model: Any, like: Dataset) -> Predictor:
    try:
        predictor = adapt(model, like)
    except InputError as refusal:
        if refusal.__cause__ is None or isinstance(refusal.__cause__, InputError):
            raise
        raise InputError(f"{refusal}; is n_grid right?") from refusal
    if np.isnan(predictor(like.f)).any(axis=1).all():
        raise InputError(
            f"the model gave NaN for every one of {len(like.f)} inputs of {like.space}"
        )
    return predictor


def _tested_against(equation: str | Solver) -> str:
    if callable(equation):
        return f"The model was tested against your solver, {name_of(equation)}."
    if equation == "poisson":
        return "The model was tested against Poisson's equation, -u'' = f with zero ends."
    return f"The model was tested against the built-in equation {equation}."


def _caveats(table: pd.DataFrame) -> list[str]:
    said, broken = [], table.test[np.isinf(table.mse)].drop_duplicates()
    if len(broken):
        said.append(f"It gave NaN or infinity on {_names(broken)}.")
    if table.interpolated.any():
        why = table.why[table.interpolated].iloc[0]
        said.append(f"It was interpolated because it cannot take the grid ({why}).")
    return said


def _sentences(table: pd.DataFrame, n_grid: int) -> list[str]:
    table = table.assign(fails=~(table.relative_mse <= TOLERANCE**2))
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
