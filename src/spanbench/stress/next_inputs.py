"""`spanbench.next_inputs`: the inputs that are worth solving next, for any equation."""

from numbers import Integral
from typing import Any

import numpy as np

from spanbench.core.datasets import Dataset
from spanbench.core.errors import InputError, tell
from spanbench.core.predictors import adapt
from spanbench.core.streams import stream
from spanbench.span.guard import InputGuard
from spanbench.span.quantities import values_of
from spanbench.stress.candidates import Kinds, draw, shifted
from spanbench.stress.channels import channels_of
from spanbench.stress.guard import read_inputs
from spanbench.stress.make_guard import training_set
from spanbench.stress.subsets import is_in_training
from spanbench.stress.symmetries import disagreement, symmetries_of

MOST_VALUES = 2**26  # in all the candidates
NEW_SHARE = 1 / 3  # of the training rows, once the new samples are repeated
_CANDIDATES = 5  # for each input that is asked for
_FAMILIAR = 1e-6  # the weight of an input that the guard accepts, beside one that it refuses


def next_inputs(
    train: Any,
    count: int,
    *,
    model: Any = None,
    symmetries: Any = None,
    pool: Any = None,
    kinds: Kinds = None,
    seed: int = 0,
) -> np.ndarray | Dataset:
    """`count` valid inputs near those of `train` but unlike them, as a batch in its own axes.

    They are random combined shifts of the training inputs, or else they are picked from `pool`.
    With `model` and `symmetries`, those are preferred on which the model disagrees with itself.
    For data with parameters the result is a dataset, with `.inputs` and `.parameters`.
    """
    data = training_set(train)
    chosen = choose_next(
        data, count, model=model, symmetries=symmetries, pool=pool, kinds=kinds, seed=seed
    )
    for line in chosen.meta.get("read", []):
        tell(line)
    return chosen if data.parameters else chosen.inputs


def choose_next(
    train: Dataset,
    count: int,
    *,
    model: Any = None,
    symmetries: Any = None,
    pool: Any = None,
    kinds: Kinds = None,
    seed: int = 0,
) -> Dataset:
    """`next_inputs` as an unsolved dataset. It prints nothing, and warns of nothing."""
    most = MOST_VALUES // (_CANDIDATES * train.form_f.size)
    if not isinstance(count, Integral) or not 1 <= count <= most:
        raise InputError(f"count must be a whole number from 1 to {most:,}, not {count!r}")
    if symmetries and model is None:
        raise InputError("symmetries show where a model is wrong, so give model= too")
    inputs, rng = InputGuard.fit(train), stream("next inputs", seed)
    usual = inputs.usual(train)
    if pool is None:
        candidates = draw(shifted, usual, inputs, _CANDIDATES * count, rng, kinds)
    else:
        candidates = _pool(pool, train, count)
    weights = np.where(inputs.is_familiar(candidates), _FAMILIAR, 1.0)
    is_solved = is_in_training([candidates], train, inputs)
    if symmetries:
        predictor = adapt(model, usual)
        candidates = read_inputs(candidates, predictor.like)
        known = symmetries_of(symmetries, predictor.like, channels_of(usual, kinds))
        gaps = disagreement(known, predictor.predict, candidates, predictor.predict(candidates))
        weights = gaps + 1e-4 * weights  # which decide for a model that never disagrees
    weights[is_solved] *= _FAMILIAR**2
    rows = values_of(candidates, inputs.parameters) / inputs.units
    return candidates.subset(_drawn(rows, weights, count, rng))


def repeats(train_count: int, new_count: int) -> int:
    """How often to repeat each new sample in training, where a few would drown."""
    return max(1, round(NEW_SHARE / (1 - NEW_SHARE) * train_count / new_count))


def _pool(pool: Any, train: Dataset, count: int) -> Dataset:
    candidates = read_inputs(pool, train, name="inputs of the pool")
    is_finite = np.isfinite(values_of(candidates, list(train.parameters))).all(axis=1)
    if is_finite.sum() < count:
        raise InputError(f"the pool has {is_finite.sum()} finite inputs, and count is {count}")
    return candidates.subset(is_finite)


def _drawn(
    rows: np.ndarray, weights: np.ndarray, count: int, rng: np.random.Generator
) -> list[int]:
    """At random by weight. The nearer a row is to one already drawn, the less it counts."""
    shadows = (rows - np.median(rows, axis=0)) @ rng.normal(size=(rows.shape[1], 16))
    sizes = np.linalg.norm(shadows, axis=1) + 1e-300
    chosen, chances = [], weights.copy()
    for _ in range(count):
        chosen.append(int(rng.choice(len(rows), p=chances / chances.sum())))
        apart = np.linalg.norm(shadows - shadows[chosen[-1]], axis=1) / sizes
        chances = np.minimum(chances, weights * np.clip(apart, 1e-6, 1) ** 2)
        chances[chosen[-1]] = 0
    return chosen
