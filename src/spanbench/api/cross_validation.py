"""`spanbench.cross_validate`."""

import warnings
from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd

from spanbench.calling.solvers import Solver
from spanbench.checks.cross_validation import (
    INSIDE,
    folds_across,
    folds_within,
    on_folds,
    on_spaces,
)
from spanbench.checks.stress.spaces import Spaces
from spanbench.checks.subjects import Measures, check_counts
from spanbench.data.datasets import Dataset
from spanbench.data.meshes import Meshes
from spanbench.errors import InputError
from spanbench.measures.criteria import Limits
from spanbench.measures.errors import TOLERANCE
from spanbench.measures.quantities import Quantity
from spanbench.pages.stress.spaces import caveats
from spanbench.words import listed, percent


def cross_validate(
    fit: Any,
    spaces: Any = None,
    *,
    seeds: int = 1,
    tolerance: Limits = TOLERANCE,
    atol: Limits | None = None,
    quantities: Mapping[str, Quantity] | None = None,
    metrics: Sequence[str] | None = None,
    equation: str | Solver | None = None,
    n_grid: int | None = None,
    count: int | None = None,
    amplitudes: Sequence[float] | None = None,
    grids: Sequence[int] | None = None,
    progress: bool = True,
) -> pd.DataFrame:
    """Train a model on each of some sets, and test it on held-out samples of every one.

    Args:
        fit: A scikit-learn estimator, of which each training gets a copy. Or a function
            `fit(f, u)` that returns the trained model, and may also name `x` and `seed`.
        spaces: What to train on. Loaded sets by name give the paper's heatmap for your own data.
            One loaded set has a random fifth held out, and then each end of each parameter's
            range in turn. Names of built-in spaces give the paper's own test, which is the default.
        seeds: How many times each training is repeated.
        tolerance, atol, quantities, metrics: For loaded data, as for `stress_test`.
        equation: For built-in spaces, whose data it makes. By default the paper's, Poisson's.
        n_grid: The intervals that it is trained on there. By default the equation's own.
        count: The training samples of each space. By default 10,000.
        amplitudes: At which each space is tested. Training is at 1.
        grids: The numbers of intervals on which each space is tested.
        progress: Whether to show a progress bar.

    Returns:
        A row for each train set, test set and seed, which `spanbench.plot` draws. For loaded data
        it has the columns of a stress test, and for built-in spaces those of the workflow's tables.

    Example:
        >>> import spanbench
        >>> from sklearn.linear_model import LinearRegression
        >>> table = spanbench.cross_validate(LinearRegression(), ["sin2", "sin4"], count=100)
        >>> print((table.relative_mse < 1e-20).tolist())
        [True, False, True, True]
    """
    check_counts(seeds=seeds, count=count)
    measures = Measures(tolerance, atol, quantities, metrics)
    if isinstance(spaces, Mapping | Dataset | Meshes):
        if any(each is not None for each in (equation, n_grid, count, amplitudes, grids)):
            raise InputError(
                "equation, n_grid, count, amplitudes and grids are for the built-in spaces, and "
                "this is loaded data"
            )
        if isinstance(spaces, Mapping) and not spaces:
            raise InputError("there is no set to train on")
        table = on_folds(
            fit,
            folds_across(spaces) if isinstance(spaces, Mapping) else folds_within(spaces),
            seeds,
            measures,
            progress,
        )
        table.attrs["summary"] = _across(table) if "train" in table else _within(table)
        return table

    if tolerance != TOLERANCE or atol or quantities or metrics:
        raise InputError("tolerance, atol, quantities and metrics are for data from spanbench.load")
    if isinstance(spaces, list | tuple) and not all(isinstance(each, str) for each in spaces):
        raise InputError('give loaded sets by name, as in {"calm": calm, "rough": rough}')
    chosen = Spaces.of(
        spaces, "poisson" if equation is None else equation, amplitudes, grids, n_grid
    )
    table = on_spaces(fit, chosen, seeds, count or 10_000, progress)
    for doubt in caveats(table):
        warnings.warn(doubt, stacklevel=2)
    unused = (
        ["floor"]
        + ["amplitude"] * (amplitudes is None)
        + ["n_grid", "interpolated"] * (grids is None)
    )
    return table.drop(columns=unused)


def _across(table: pd.DataFrame) -> str:
    errors, said = table.groupby(["train", "test"], sort=False).error.mean(), []
    for train in table.train.unique():
        others = errors[train].drop(train)
        worst = (
            f", and worst on {others.idxmax()}, at {percent(others.max())}" if len(others) else ""
        )
        said.append(
            f"Trained on {train}, it is {percent(errors[train][train])} off on held-out samples "
            f"of that{worst}."
        )
    return " ".join(said)


def _within(table: pd.DataFrame) -> str:
    errors = table.groupby("test", sort=False).error.mean()
    said = f"With a random fifth held out, it is {percent(errors[INSIDE])} off."
    ends = errors.drop(INSIDE).sort_values(ascending=False)
    if len(ends):
        each = listed([f"{percent(error)} for {name}" for name, error in ends.items()], 6)
        said += (
            " With the fifth at one end of a parameter's range held out, so that it must "
            f"extrapolate, it is off by {each}."
        )
    return said
