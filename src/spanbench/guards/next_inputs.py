"""The one picker of the inputs that are worth solving next."""

from collections.abc import Callable
from numbers import Integral

import numpy as np

from spanbench.calling.predictors import Predictor
from spanbench.data.datasets import Dataset
from spanbench.data.groups import is_among, is_repeat
from spanbench.data.streams import stream
from spanbench.errors import InputError
from spanbench.guards.candidates import Candidates
from spanbench.guards.designs import DesignGuard
from spanbench.guards.guard import Guard
from spanbench.guards.interpolant import Interpolant
from spanbench.guards.make_guard import guard_of_inputs
from spanbench.guards.quantities import values_of
from spanbench.inputs.parameters import Within
from spanbench.inputs.symmetries import Symmetries, disagreement

MOST_VALUES = 2**26  # in all the candidates
NEW_SHARE = 1 / 3  # of the training rows, once the new samples are repeated
_FEWEST_CANDIDATES, _MOST_CANDIDATES = 3, 30  # for each input that is asked for
_CANDIDATE_VALUES = 2**22  # within those, as many as have this many values
_FAMILIAR = 1e-6  # the weight of an input that the guard accepts, beside one that it refuses
_TIE_BREAK = 1e-4  # what the guard counts for beside a disagreement, in case there is none
Aim = Callable[[Dataset], np.ndarray]  # how wrong the model is thought to be on each input


def choose_next(
    train: Dataset,
    count: int,
    *,
    guard: Guard | None = None,
    candidates: Candidates | None = None,
    aim: Aim | None = None,
    pool: Dataset | None = None,
    within: Within | None = None,
    seed: int = 0,
) -> Dataset:
    """`count` valid inputs on which the model is likely to be worst, and which differ.

    They are picked from `pool`, or else from `candidates`. With no `aim`, those count most that
    are least like the training inputs.
    """
    most = most_next_inputs(train)
    if not isinstance(count, Integral) or not 1 <= count <= most:
        raise InputError(f"count must be a whole number from 1 to {most:,}, not {count!r}")
    guard, rng = guard or guard_of_inputs(train, within=within), stream("next inputs", seed)
    if pool is None:
        each = np.clip(
            _CANDIDATE_VALUES // (count * max(train.layout_f.size, 1)),
            _FEWEST_CANDIDATES,
            _MOST_CANDIDATES,
        )
        offered = (candidates or Candidates(train, guard, None, within)).varied(
            int(each) * count, rng
        )
    else:
        offered = _usable(pool, guard, count)
    (is_seen,) = is_among([offered], train)
    weights = np.where(is_seen | is_repeat(offered), _FAMILIAR**3, 1.0)
    if isinstance(guard.inputs, DesignGuard):
        weights *= aim(offered) + _FAMILIAR if aim else 1
        return offered.subset(_far_apart(guard.inputs, offered, weights, count))
    strange = np.where(guard.inputs.is_familiar(offered), _FAMILIAR, 1.0)
    weights *= aim(offered) + _TIE_BREAK * strange if aim else strange
    rows = values_of(offered, guard.inputs.parameters) / guard.inputs.units
    return offered.subset(_drawn(rows, weights, count, rng))


def aim_for(
    train: Dataset, guard: Guard, predictor: Predictor | None, symmetries: Symmetries = ()
) -> Aim | None:
    """From the best evidence of where the model is wrong. None if there is none."""
    if guard.forecast:
        return guard.expected_excess
    if predictor and symmetries:
        return lambda inputs: disagreement(
            symmetries, predictor.predict, inputs, predictor.predict(inputs)
        )
    if predictor and isinstance(guard.inputs, DesignGuard) and train.is_solved:
        interpolant = Interpolant(guard.inputs.designs, train)
        return lambda inputs: interpolant.disagreement(inputs, predictor.predict(inputs))
    return None


def most_next_inputs(train: Dataset) -> int:
    return max(1, MOST_VALUES // (5 * max(train.layout_f.size, 1000 * train.is_table)))


def repeats(train_count: int, new_count: int) -> int:
    """How often to repeat each new sample in training, where a few would drown."""
    return max(1, round(NEW_SHARE / (1 - NEW_SHARE) * train_count / new_count))


def _usable(pool: Dataset, guard: Guard, count: int) -> Dataset:
    is_usable = np.isfinite(guard.inputs.novelty(pool)) & guard.is_possible(pool)
    if is_usable.sum() < count:
        raise InputError(
            f"the pool has {is_usable.sum()} finite inputs within the limits, and count is {count}"
        )
    return pool.subset(is_usable)


def _far_apart(inputs: DesignGuard, designs: Dataset, weights: np.ndarray, count: int) -> list[int]:
    """Each time the design whose distance from all known ones, times its weight's root, is largest.

    The root keeps one bad corner from taking all the solves.
    """
    points, distances = inputs.designs.coordinates(designs), inputs.novelty(designs)
    chosen: list[int] = []
    for _ in range(count):
        chosen.append(int(np.argmax(np.sqrt(weights) * distances)))
        distances = np.minimum(distances, np.linalg.norm(points - points[chosen[-1]], axis=1))
        distances[chosen[-1]] = -1
    return chosen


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
