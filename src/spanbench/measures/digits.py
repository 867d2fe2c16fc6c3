"""Scores in digits, by which models are ranked. Higher is better."""

import warnings
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from spanbench.errors import InputError
from spanbench.measures.rollouts import rollout_scores
from spanbench.measures.tables import upgraded
from spanbench.problems.direct import recipe_for
from spanbench.problems.equation import is_stepped
from spanbench.problems.recipe import Recipe
from spanbench.span.containment import spans_by_name

MOST = 4
SPANS = ["own", "inside", "outside"]
PARTS = [*SPANS, "amplitude", "grid"]
COLUMNS = ["model", "equation", "digits", *PARTS, "digits_low", "digits_high"]
COLUMNS += ["parameters", "steps", "samples", "seconds", "seeds", "diverged"]
MEANINGS = {
    "digits": "the mean of own, inside and outside",
    "own": "on new samples of the training space",
    "inside": "on other spaces that the training space contains",
    "outside": "on all the remaining spaces",
    "amplitude": "on the training space, at other amplitudes",
    "grid": "on the training space, sampled on other grids",
}
DEFINITION = (
    f"Digits are -log10 of the relative L2 error, kept between 0 and {MOST}. Predicting zero, or "
    "diverging, earns 0. A score is a mean over pairs of train and test set, and then over seeds."
)


def digits_of(relative_mse: pd.Series) -> pd.Series:
    """A run that diverged has no error, and earns 0."""
    with np.errstate(divide="ignore"):
        return (0 - np.log10(relative_mse) / 2).clip(0, MOST).fillna(0)


def with_parts(table: pd.DataFrame, spans: pd.DataFrame, n_grid: int) -> pd.DataFrame:
    """The cells that count, each with the one of `PARTS` that it counts towards, as `part`."""
    table = table.merge(spans[["train", "test", "contains"]], how="left")
    is_usual_size = table.get("amplitude", pd.Series(1, table.index)) == 1
    is_usual_grid = table.get("n_grid", pd.Series(n_grid, table.index)) == n_grid
    is_usual, is_own = is_usual_size & is_usual_grid, table.train == table.test
    # A grid that lacks some training nodes misses kinks of a `fem` input: no model could know u.
    misses_nodes = table.get("n_grid", 0) % max(n_grid, 1) != 0
    is_unknowable = table.test.str.contains(r"\bfem\b") & misses_nodes
    cases = [
        is_usual & is_own,
        is_usual & table.contains.eq(True),
        is_usual,
        is_own & is_usual_grid,
        is_own & is_usual_size & ~is_unknowable,
    ]
    table["part"] = np.select(cases, PARTS, "")
    return table[table.part != ""].drop(columns="contains")


def summarise(cells: pd.DataFrame) -> dict[str, float]:
    """One model's scores, from `with_parts`. A part that has no cells is NaN, and is left out."""
    digits = digits_of(cells.relative_mse)
    by_seed = digits.groupby([cells.seed, cells.part]).mean().unstack().reindex(columns=PARTS)
    overall = by_seed[SPANS].mean(axis=1)
    diverged = cells[cells.relative_mse.isna()].drop_duplicates(["train", "seed"])
    scores = {"digits": overall.mean(), **by_seed.mean()}
    scores |= {"digits_low": overall.min(), "digits_high": overall.max()}
    return scores | {"seeds": len(by_seed), "diverged": len(diverged)}


def score(
    table: pd.DataFrame | Sequence[pd.DataFrame], *, n_grid: int | None = None
) -> pd.DataFrame:
    """Boil a table down to a row for each model.

    Args:
        table: From `cross_validate`, `rollout`, the workflow, or a `stress_test` on the built-in
            spaces. Or a list of such tables. It may have been saved and read back.
        n_grid: The training grid, for a table of the workflow, which does not have it. By default
            the equation's own.

    Returns:
        The leaderboard's columns: `digits` is the number of correct digits, from 0 to 4. A model
        from `stress_test` has no own space, so its digits are the mean over all test spaces. For
        rollouts, a row for each test with its `valid_steps`. It warns if the models were tested
        differently.

    Example:
        >>> import spanbench
        >>> model = lambda f: 0.99 * spanbench.solve(f)
        >>> table = spanbench.stress_test(model, ["fem"], equation="poisson")
        >>> print(round(spanbench.score(table).digits.item(), 2))
        2.0
    """
    rows, trials = [], []
    tables: Sequence[pd.DataFrame] = table if isinstance(table, list | tuple) else [table]
    if tables and all("step" in getattr(each, "columns", []) for each in tables):
        return pd.concat([rollout_scores(upgraded(each)) for each in tables], ignore_index=True)
    for each in tables:
        if not {"test", "relative_mse"} <= set(getattr(each, "columns", [])) or each.empty:
            raise InputError("score takes tables from cross_validate, stress_test or rollout")
        each = upgraded(each)
        each = each[each.kind == "space"] if "kind" in each else each
        if each.empty or {"step", "sample"} & set(each.columns):
            raise InputError(
                "only tests on the built-in spaces have a score in digits; for your own data, see "
                "the columns `error` and `verdict`. Rollouts are scored apart from other tables"
            )
        usual = {"model": "model", "equation": "", "seed": 0, "samples": None}
        each = each.assign(**{key: usual[key] for key in usual if key not in each})
        for (model, equation), cells in each.groupby(["model", "equation"], sort=False):
            recipe = recipe_for(str(equation)) if is_stepped(str(equation)) else Recipe()
            grid = n_grid or int(cells.iloc[0].get("train_grid", recipe.n_grid))
            about = {"model": model, "equation": equation, "samples": cells.samples.iloc[0]}
            about["steps"] = cells.steps.max() if "steps" in cells else np.nan
            rows.append(about | _scores(cells, str(model), replace(recipe, n_grid=grid)))
            trials.append(_trial(cells, str(equation), grid, about["samples"]))
    if unlike := [name for name, values in pd.DataFrame(trials).items() if values.nunique() > 1]:
        message = f"these models had different {' and '.join(unlike)}: do not rank them together"
        warnings.warn(message, stacklevel=2)
    return pd.DataFrame(rows).reindex(columns=COLUMNS)


def _trial(cells: pd.DataFrame, equation: str, n_grid: int, samples: int | None) -> dict[str, Any]:
    """What a model was put through, under the words that a warning has for each part."""
    return {
        "equations (see that column)": equation,
        "spaces or grids": (frozenset(cells.test), n_grid),
        "train sets": frozenset(cells.get("train", [])),
        "numbers of training samples": samples,
    }


def _scores(cells: pd.DataFrame, model: str, recipe: Recipe) -> dict[str, float]:
    n_grid = recipe.n_grid
    keys = [key for key in ("train", "test", "seed", "amplitude", "n_grid") if key in cells]
    if cells.duplicated(keys).any():
        raise InputError(
            f"the table has the same cell twice for {model!r}: pass the tables as a list, or name "
            "each with table.assign(model=...)"
        )
    if "n_grid" in cells and n_grid not in set(cells.n_grid):
        raise InputError(f"no cell is on the training grid of {n_grid} intervals; is n_grid right?")
    if "train" not in cells:
        no_spans = pd.DataFrame(columns=["train", "test", "contains"])
        found = summarise(with_parts(cells.assign(train=cells.test), no_spans, n_grid))
        return found | {"own": np.nan}
    spans = spans_by_name(dict.fromkeys([*cells.train, *cells.test]), recipe)
    return summarise(with_parts(cells, spans, n_grid))
