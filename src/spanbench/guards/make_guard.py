"""`spanbench.guard`: make a guard from training inputs, and perhaps from a model's errors."""

import warnings
from collections.abc import Iterable, Mapping
from dataclasses import replace
from numbers import Integral
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from spanbench.calling.predictors import Predictor, adapt
from spanbench.calling.solvers import Solver
from spanbench.data.datasets import Dataset
from spanbench.data.streams import stream
from spanbench.errors import InputError
from spanbench.guards.features import Features
from spanbench.guards.forecast import MOST, Forecast
from spanbench.guards.guard import Guard, read_inputs
from spanbench.guards.novelty import InputGuard, as_inputs
from spanbench.guards.subsets import joined, spaced
from spanbench.measures.errors import Scored, score_on
from spanbench.span.coverage import as_samples

SOLVES, FEWEST_SOLVES = 100, 25
_PROBES = 8


def guard(
    train: Any,
    *,
    model: Any = None,
    equation: str | Solver | None = None,
    tests: Dataset | Mapping[str, Dataset] | Iterable[Dataset] | None = None,
    solves: int = SOLVES,
    kinds: Mapping[int, str] | None = None,
    seed: int = 0,
) -> Guard:
    """A guard for a model that was trained on `train`: loaded data, or a row for each input.

    From the inputs alone, it refuses queries that are unlike them. Given the `model`, it forecasts
    that model's error instead. It learns this from `solves` calls of `equation`, from solved
    `tests`, or from both. `train` may also be the file that `Guard.save` wrote.
    """
    has_truth = equation is not None or tests is not None
    if isinstance(train, str | PathLike):
        if has_truth:
            raise InputError("a saved guard takes no equation or tests: make a new one")
        return Guard.load(Path(train), model)
    if has_truth != (model is not None):
        raise InputError("to forecast a model's error, give model= and also equation= or tests=")
    data = training_set(train)
    if model is None:
        made = guard_from_scores(data)
    else:
        made = _with_model(data, model, equation, _listed(tests), solves, kinds, seed)
    for note in made.notes:
        warnings.warn(note, stacklevel=2)
    return made


def guard_from_scores(
    train: Dataset,
    predictor: Predictor | None = None,
    scored: Iterable[Scored] = (),
    inputs: InputGuard | None = None,
) -> Guard:
    """With no solves, from sets that have their true solutions. It warns of nothing: see `notes`.

    Sets on other grids are passed over. If too little is left, it has no forecast. `inputs` is
    the guard of the inputs alone, if that has been fitted already.
    """
    inputs = inputs or InputGuard.fit(train)
    alone = Guard(inputs, joined([train.subset(slice(0))]))
    if predictor is None:
        return alone
    usable = [each for each in scored if _is_like(each.test, predictor.like, train)]
    if not usable:
        return alone
    try:
        return _fitted(train, Features.fit(train, inputs, predictor), predictor, usable, [])
    except InputError as error:
        notes = [*inputs.notes, f"The guard goes by the inputs alone, since {error}."]
        return replace(alone, inputs=replace(inputs, notes=notes))


def training_set(train: Any) -> Dataset:
    return train if isinstance(train, Dataset) else as_inputs(as_samples(train, "train"))


def _with_model(
    train: Dataset,
    model: Any,
    equation: str | Solver | None,
    tests: list[Dataset],
    solves: int,
    kinds: Mapping[int, str] | None,
    seed: int,
) -> Guard:
    if not isinstance(solves, Integral) or not FEWEST_SOLVES <= solves <= MOST:
        raise InputError(
            f"solves must be a whole number from {FEWEST_SOLVES} to {MOST}, not {solves!r}"
        )
    if tests and not train.is_solved:
        train = replace(train, layout_u=tests[0].layout_u)
    inputs = InputGuard.fit(train)
    predictor = adapt(model, inputs.usual(train))
    train = replace(train, layout_u=predictor.like.layout_u)
    for test in tests:
        if not test.shares_grids(train):
            raise InputError("the tests must have the grids and channels of the training data")
    scored = [
        score_on(predictor, replace(read_inputs(test, train, name="tests"), u=test.u))
        for test in tests
    ]
    features, notes = Features.fit(train, inputs, predictor), list[str]()
    if equation is not None:
        # Imported here, so that a saved guard runs with only NumPy and pandas.
        from spanbench.guards.candidates import solve_for_forecast

        rng = stream("guard", seed)
        solved, notes = solve_for_forecast(train, features, predictor, equation, solves, rng, kinds)
        scored.append(solved)
    return _fitted(train, features, predictor, scored, notes)


def _fitted(
    train: Dataset, features: Features, predictor: Predictor, scored: list[Scored], notes: list[str]
) -> Guard:
    forecast = Forecast.fit(train, features, predictor, scored)
    # Two trainings of one network differ most where it is worst, so the probes come from there.
    worst = max(scored, key=lambda each: np.nan_to_num(np.median(each.errors), posinf=0))
    answered = replace(read_inputs(worst.test, predictor.like), u=worst.answer.u)
    probes = spaced(answered.subset(np.isfinite(answered.u).all(axis=1)), _PROBES)
    forecast = replace(forecast, notes=notes + forecast.notes)
    return Guard(features.inputs, probes, forecast, predictor)


def _listed(tests: Any) -> list[Dataset]:
    if isinstance(tests, Mapping):
        tests = list(tests.values())
    found = [] if tests is None else list(tests) if isinstance(tests, list | tuple) else [tests]
    if tests is not None and not (
        found and all(isinstance(test, Dataset) and test.is_solved for test in found)
    ):
        raise InputError("tests must be data with solutions, as from spanbench.load(f=..., u=...)")
    return found


def _is_like(test: Dataset, like: Dataset, train: Dataset) -> bool:
    has_parameters = test.parameters.keys() >= train.parameters.keys()
    return bool(len(test.f)) and test.is_solved and test.shares_grids(like) and has_parameters
