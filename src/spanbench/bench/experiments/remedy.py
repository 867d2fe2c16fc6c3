"""A better train set from a poor one, and what it does for a model."""

from dataclasses import replace

import numpy as np
import pandas as pd

from spanbench.data.datasets import Dataset
from spanbench.problems.equation import LinearEquation
from spanbench.problems.generate import generate
from spanbench.problems.recipe import Case, Recipe, equation_of
from spanbench.span.coverage import span_of
from spanbench.span.superposition import mix_in

MIX = "fem+grf0.1+grf0.3"
AMPLITUDES = (0.5, 1, 2)


def remedied(data: Dataset, recipe: Recipe, seed: int) -> Dataset:
    """For a linear equation, the missing directions are solved once each and superposed.

    For any other, half as many inputs again, from mixed spaces and amplitudes, are solved.
    """
    equation = equation_of(recipe)
    if isinstance(equation, LinearEquation):
        hats = equation.solve_basis(recipe.space("fem"), recipe.nodes)
        more_f = span_of(data.f).suggest(data.f.shape[1])
        f, u, solves = data.f, data.u, len(more_f)
        if solves:
            f, u = mix_in(f, u, more_f, more_f @ hats.u, seed)
    else:
        count = max(1, len(data.f) // (2 * len(AMPLITUDES)))
        more = [
            generate(recipe, Case(MIX, a), role=f"{data.space}/{a}", seed=seed, count=count)
            for a in AMPLITUDES
        ]
        f, u = (np.vstack([getattr(each, side) for each in [data, *more]]) for side in "fu")
        solves = len(f) - len(data.f)
    meta = data.meta | {"extra_solves": solves}
    return replace(data, f=f, u=u, basis=None, coefficients=None, meta=meta)


def before_and_after(
    before: pd.DataFrame, after: pd.DataFrame, solves: dict[str, int]
) -> pd.DataFrame:
    """From two cross-evaluation tables of one seed: a row for each train set."""
    columns = {}
    for stage, table in (("before", before), ("after", after)):
        errors = table.relative_mse.fillna(np.inf)  # a run that diverged
        columns[f"worst_{stage}"] = errors.groupby(table.train, sort=False).max()
        columns[f"own_{stage}"] = errors.set_axis(table.train)[
            (table.train == table.test).to_numpy()
        ]
    found = pd.DataFrame(columns).rename_axis("train").reset_index()
    about = before[["model", "train", "seed", "steps"]].drop_duplicates()
    return about.merge(found).assign(
        extra_solves=found.train.map(solves), spaces=before.test.nunique()
    )
