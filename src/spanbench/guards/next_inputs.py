"""`spanbench.next_inputs`: the inputs that are worth solving next, for any equation."""

from collections.abc import Sequence
from numbers import Integral
from typing import Any

import numpy as np

from spanbench.calling.predictors import Predictor, adapt
from spanbench.data.datasets import Dataset
from spanbench.data.streams import stream
from spanbench.errors import InputError, tell
from spanbench.guards.candidates import Kinds, draw, shifted
from spanbench.guards.guard import read_inputs
from spanbench.guards.make_guard import training_set
from spanbench.guards.novelty import InputGuard
from spanbench.guards.quantities import values_of
from spanbench.guards.subsets import is_in_training
from spanbench.inputs.channels import channels_of
from spanbench.inputs.symmetries import Linearity, Symmetry, disagreement, symmetries_of

MOST_VALUES = 2**26  # in all the candidates
NEW_SHARE = 1 / 3  # of the training rows, once the new samples are repeated
_CANDIDATES = 5  # for each input that is asked for
_FAMILIAR = 1e-6  # the weight of an input that the guard accepts, beside one that it refuses
_TIE_BREAK = 1e-4  # what the guard counts for beside a disagreement, in case there is none
_BLOCK_VALUES = 2**22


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
    if symmetries and model is None:
        raise InputError("symmetries show where a model is wrong, so give model= too")
    inputs, predictor, known = InputGuard.fit(data), None, []
    if symmetries:
        usual = inputs.usual(data)
        predictor = adapt(model, usual)
        known = symmetries_of(symmetries, predictor.like, channels_of(usual, kinds))
    elif model is not None:
        tell("With no symmetries, nothing shows where the model is wrong, so it is not used.")
    chosen = choose_next(
        data,
        count,
        inputs=inputs,
        predictor=predictor,
        symmetries=known,
        pool=pool,
        kinds=kinds,
        seed=seed,
    )
    for line in chosen.meta.get("read", []):
        tell(line)
    return chosen if data.parameters else chosen.inputs


def choose_next(
    train: Dataset,
    count: int,
    *,
    inputs: InputGuard | None = None,
    predictor: Predictor | None = None,
    symmetries: Sequence[Symmetry | Linearity] = (),
    pool: Any = None,
    kinds: Kinds = None,
    seed: int = 0,
) -> Dataset:
    """`next_inputs` as an unsolved dataset, in silence. `inputs` is the guard of `train`."""
    most = most_next_inputs(train)
    if not isinstance(count, Integral) or not 1 <= count <= most:
        raise InputError(f"count must be a whole number from 1 to {most:,}, not {count!r}")
    inputs, rng = inputs or InputGuard.fit(train), stream("next inputs", seed)
    if pool is None:
        candidates = draw(shifted, inputs.usual(train), inputs, _CANDIDATES * count, rng, kinds)
    else:
        candidates = _pool(pool, train, count)
    weights = np.where(inputs.is_familiar(candidates), _FAMILIAR, 1.0)
    if predictor and symmetries:
        weights = _disagreements(candidates, predictor, symmetries) + _TIE_BREAK * weights
    weights[is_in_training([candidates], train, inputs)] *= _FAMILIAR**2
    rows = values_of(candidates, inputs.parameters) / inputs.units
    return candidates.subset(_drawn(rows, weights, count, rng))


def most_next_inputs(train: Dataset) -> int:
    return max(1, MOST_VALUES // (_CANDIDATES * train.layout_f.size))


def repeats(train_count: int, new_count: int) -> int:
    """How often to repeat each new sample in training, where a few would drown."""
    return max(1, round(NEW_SHARE / (1 - NEW_SHARE) * train_count / new_count))


def _disagreements(
    candidates: Dataset, predictor: Predictor, symmetries: Sequence[Symmetry | Linearity]
) -> np.ndarray:
    found, asked = [], read_inputs(candidates, predictor.like)
    for rows in np.array_split(
        np.arange(len(asked.f)), min(len(asked.f), 1 + asked.f.size // _BLOCK_VALUES)
    ):
        some = asked.subset(rows)
        found.append(disagreement([*symmetries], predictor.predict, some, predictor.predict(some)))
    return np.concatenate(found)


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
