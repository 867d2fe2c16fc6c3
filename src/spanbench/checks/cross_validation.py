"""Train a user's model on one set and test it on others: the paper's cross-set test."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from spanbench.calling.predictors import fit_users_model
from spanbench.calling.solvers import name_of
from spanbench.checks.stress.measuring import measure_sets
from spanbench.checks.stress.spaces import Spaces
from spanbench.checks.subjects import Measures, Model, Problem
from spanbench.data.datasets import Dataset, joined
from spanbench.data.groups import groups_of
from spanbench.data.holding_out import split
from spanbench.data.samples import HELD_OUT
from spanbench.errors import InputError
from spanbench.measures.criteria import Criteria
from spanbench.measures.divergence import training_error
from spanbench.measures.errors import score_table
from spanbench.measures.reference import Reference
from spanbench.measures.table import COLUMNS
from spanbench.measures.tables import by_set
from spanbench.problems.direct import draw
from spanbench.problems.recipe import Case
from spanbench.progress import progress_bar
from spanbench.solves.sets import GIVEN, TestSet, aligned_sets

INSIDE = "inside"  # the name of the fold that holds out a random fifth
_FEWEST = 2 * HELD_OUT  # samples of a set


@dataclass(frozen=True, eq=False)
class Fold:
    name: str  # of the train set; empty where there is one set of data
    train: Dataset
    tests: list[TestSet]


def on_spaces(fit: Any, spaces: Spaces, seeds: int, count: int, progress: bool) -> pd.DataFrame:
    """The data and the numbers are those of the workflow, which counts all nodes alike."""
    tests, tables = spaces.draw(), []
    names = dict.fromkeys(case.space for case in spaces.cases)
    runs = [(space, seed) for seed in range(seeds) for space in names]
    for space, seed in progress_bar(name_of_fit(fit), progress, iterable=runs):
        data = draw(spaces.recipe, Case(space), "train", seed, count)
        predictor = fit_users_model(fit, data, seed)
        status, train_mse = training_error(predictor.predict(data), data.u)
        run = {
            "model": name_of_fit(fit),
            "train": space,
            "seed": seed,
            "steps": np.nan,
            "status": status,
            "train_mse": train_mse,
        }
        tables.append(score_table(predictor if status == "ok" else None, tests).assign(**run))
    table = pd.concat(tables, ignore_index=True)
    about = {
        "equation": name_of(spaces.equation),
        "train_grid": spaces.recipe.n_grid,
        "samples": count,
    }
    return table[[*COLUMNS, "amplitude", "n_grid", "interpolated", "floor"]].assign(**about)


def on_folds(
    fit: Any, folds: list[Fold], seeds: int, measures: Measures, progress: bool
) -> pd.DataFrame:
    """A row for each fold, seed and test set, with the columns of a stress test."""
    criteria, frames = measures.criteria_for(folds[0].train), []
    runs = [(fold, seed) for seed in range(seeds) for fold in folds]
    for fold, seed in progress_bar(name_of_fit(fit), progress, iterable=runs):
        model = Model(fit_users_model(fit, fold.train, seed), name_of_fit(fit), seed)
        tests, no_guard = aligned_sets(fold.tests, fold.train), Problem(None, [], fold.train)
        samples = measure_sets(
            [model], tests, no_guard, criteria, _reference(fold, criteria)
        ).samples
        frames.append(samples.assign(train=fold.name) if fold.name else samples)
    return by_set(pd.concat(frames, ignore_index=True))


def folds_across(sets: Mapping[str, Any]) -> list[Fold]:
    """Four fifths of each set are trained on, and the last fifth of every set is tested on."""
    parts = {str(name): _split(str(name), data) for name, data in sets.items()}
    tests = [TestSet(name, GIVEN, test) for name, (_, test) in parts.items()]
    return [Fold(name, train, tests) for name, (train, _) in parts.items()]


def folds_within(data: Any) -> list[Fold]:
    """A random fifth of one set, and then the fifth at each end of each parameter's range."""
    train, test = _split("the data", data)
    return [Fold("", train, [TestSet(INSIDE, GIVEN, test)]), *_ends(data)]


def name_of_fit(fit: Any) -> str:
    return getattr(fit, "__name__", type(fit).__name__)


def _reference(fold: Fold, criteria: Criteria) -> Reference:
    """An output that crosses zero anywhere in a table is measured as such in every fold."""
    reference = Reference.of(fold.train, criteria)
    if fold.train.layout_u.grid.size > 1:
        return reference
    everything = joined([fold.train, *(each.data.parts[0] for each in fold.tests)])
    return replace(reference, floors=Reference.of(everything, criteria).floors)


def _split(name: str, data: Any) -> tuple[Dataset, Dataset]:
    if not isinstance(data, Dataset) or not data.is_solved:
        raise InputError(f"{name} must be data on one grid with solutions, from spanbench.load")
    if data.count < _FEWEST:
        raise InputError(f"{name} has {data.count} samples, and holding some out takes {_FEWEST}")
    groups = groups_of(data)
    train, test, _ = split(
        data
        if groups.are_single or data.trajectory is not None
        else replace(data, trajectory=groups.numbers)
    )
    return data.subset(train), data.subset(test)


def _ends(data: Dataset) -> Iterator[Fold]:
    """Samples that share a value are held out together, so that the rest never reach it."""
    for name, values in data.parameters.items():
        known: Sequence[float] = np.unique(values).tolist()
        if values.dtype.kind == "U" or len(known) < 3:
            continue
        for end, signed in (("low", values), ("high", -values)):
            is_held = signed <= np.quantile(signed, 1 / HELD_OUT, method="lower")
            if len(np.unique(values[~is_held])) > 1:
                columns = {
                    "usual_low": values[~is_held].min(),
                    "usual_high": values[~is_held].max(),
                }
                yield Fold(
                    "",
                    data.subset(~is_held),
                    [TestSet(f"{name} {end}", GIVEN, data.subset(is_held), columns=columns)],
                )
