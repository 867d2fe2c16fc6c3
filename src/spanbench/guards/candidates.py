"""New inputs near a training set, and the solves from which a forecast learns."""

from collections.abc import Callable, Mapping
from dataclasses import replace

import numpy as np

from spanbench.calling.predictors import Predictor
from spanbench.calling.solvers import Solver
from spanbench.data.datasets import Dataset
from spanbench.errors import InputError, tell
from spanbench.guards.features import Features
from spanbench.guards.forecast import FEWEST
from spanbench.guards.novelty import InputGuard, as_inputs
from spanbench.guards.subsets import is_in_training, joined, spaced, spread_out
from spanbench.inputs.shifts import Shifts
from spanbench.measures.errors import TOLERANCE, Scored, score_on
from spanbench.stress.truth import Truth

Kinds = Mapping[int, str] | None  # what a user states of each channel (channels.py)
_CANDIDATES = 5  # for each solve


def shifted(train: Dataset, count: int, rng: np.random.Generator, kinds: Kinds = None) -> Dataset:
    """Random combined shifts. `meta["read"]` says what was inferred about the channels."""
    shifts = Shifts(train, kinds)
    return replace(shifts.draw(count, rng), meta={"read": shifts.notes()})


def blends(train: Dataset, count: int, rng: np.random.Generator, kinds: Kinds = None) -> Dataset:
    """Inputs like the training ones that the model has never seen, each made from two of them.

    They have the training set's mean and covariance, and stay valid as a shifted input does.
    """
    shifts = Shifts(train, kinds)
    first, second = (train.subset(rng.integers(len(train.f), size=count)) for _ in range(2))
    blended = train.with_inputs(first.f.astype(float), **first.parameters)
    for channel in shifts.channels:
        if channel.is_field:
            one, restore = shifts.continuous(channel, channel.of(first))
            other, _ = shifts.continuous(channel, channel.of(second))
            mean = (one + other).mean(axis=0) / 2
            values = restore(mean + (one + other - 2 * mean) / np.sqrt(2))
            channel.of(blended)[:] = np.where(channel.is_fixed, channel.of(first), values)
    return blended


def unseen(
    train: Dataset, inputs: InputGuard, count: int, rng: np.random.Generator, kinds: Kinds
) -> Dataset:
    """New inputs from the training source, as nearly as can be had.

    A blend of two states lies off their attractor, so trajectories give their last states.
    """
    if train.trajectory is not None and train.u.shape == train.f.shape:
        ends = np.flatnonzero(np.diff(train.trajectory, append=-1))
        if len(ends) >= count:
            last = train.subset(rng.choice(ends, count, replace=False))
            return train.with_inputs(last.u, **last.parameters)
    return draw(blends, train, inputs, count, rng, kinds)


def draw(
    make: Callable[..., Dataset],
    train: Dataset,
    inputs: InputGuard,
    count: int,
    rng: np.random.Generator,
    kinds: Kinds,
) -> Dataset:
    """By `shifted` or `blends`. In flat rows, each quantity that was told apart goes by itself."""
    guessed = [each for each in inputs.quantities if each.is_guessed]
    if kinds or not guessed:
        return make(train, count, rng, kinds)
    drawn = train.subset(rng.integers(len(train.f), size=count))
    f = drawn.f.astype(float)
    for quantity in guessed:
        f[:, quantity.columns] = make(as_inputs(quantity.of(train.f)), count, rng).f
    return train.with_inputs(f, **drawn.parameters)


def solve_for_forecast(
    train: Dataset,
    features: Features,
    predictor: Predictor,
    equation: str | Solver,
    solves: int,
    rng: np.random.Generator,
    kinds: Kinds,
) -> tuple[Scored, list[str]]:
    """Spend the solves where they teach most. Also gives any notes on the solver.

    Two check the solver, and a tenth go to new inputs like the training ones. The rest go to
    shifts, which are chosen from many so as to spread over the features.
    """
    truth, inputs = Truth(equation), features.inputs
    for name in train.parameters:
        if not truth.takes(name):
            raise InputError(f"the solver must take the data's parameter, as in solve(f, {name})")
    usual, fresh = inputs.usual(train), solves // 10
    _, notes = truth.checked(usual, TOLERANCE)
    blended = draw(blends, usual, inputs, max(4 * solves, 200), rng, kinds)
    starts = joined([blended, spaced(usual, len(blended.f))])
    candidates = draw(shifted, starts, inputs, _CANDIDATES * solves, rng, kinds)
    for line in candidates.meta.get("read", []):
        tell(line)
    points = features.of(candidates, predictor.predict(candidates))
    is_seen = is_in_training([candidates], train, inputs)
    rows = np.flatnonzero(np.isfinite(points).all(axis=1) & ~is_seen)
    chosen = candidates.subset(rows[spread_out(points[rows], solves - truth.solves - fresh)])
    solved = solved_by(truth, joined([unseen(usual, inputs, fresh, rng, kinds), chosen]))
    if truth.failures:
        failed = (
            f"{len(truth.failures)} of the {solves} solves failed. For one, {truth.failures[0]}"
        )
        if len(solved.f) < FEWEST:
            raise InputError(failed)
        notes.append(f"{failed}.")
    return score_on(predictor, solved), notes


def solved_by(truth: Truth, inputs: Dataset) -> Dataset:
    """Those of the inputs on which the solver does not fail."""
    u = truth(inputs)
    return replace(inputs, u=u).subset(~np.isnan(u[:, 0]))
