"""What to measure next: missing directions if the map is linear, and otherwise likely inputs."""

from dataclasses import dataclass, replace

import numpy as np

from spanbench.checks.audit.diagnose import UNSEEN_GAIN
from spanbench.checks.audit.places import without_masked, wrapped
from spanbench.checks.audit.queries import MAX_UNSEEN, as_points
from spanbench.checks.audit.uncertainty import Uncertainty
from spanbench.data.datasets import Dataset, joined
from spanbench.guards.next_inputs import choose_next
from spanbench.inputs.parameters import Within
from spanbench.readers.pairs import missing_inputs

USUAL_COUNT = 4
MOST_DIRECTIONS = 32  # unless more inputs are asked for
LARGEST_SIZE = 100  # times a usual input
SECOND_OF_PAIR = -0.5  # another size and sign, so that both odd and even nonlinearities show


@dataclass(frozen=True, eq=False)
class Suggestions:
    inputs: Dataset  # in the file's units
    for_queries: int = 0  # how many of them, from the first, are there for the queries
    still_lacking: int = 0  # how many more the queries would need
    are_directions: bool = False  # for a linear map, where any multiple of an input will do
    size: float = 1.0  # of those for the queries, over a usual input. Larger ones come in pairs.
    repeats: int = 1  # how often each of those must be measured to average out the noise


@dataclass(frozen=True, eq=False)
class _Needs:
    """What some queries need of the data, in the audit's units."""

    determined: int  # how many of the best-measured directions are good enough already
    queries: np.ndarray  # about the centre
    allowed: np.ndarray  # the share of each one's norm that may stay unmeasured
    noise_over_budget: np.ndarray  # the size at which to measure each unit of its norm
    least_size: float  # of an input that tests linearity as far as they reach


def directions_to_add(
    known: Uncertainty, data: Dataset, count: int | None, uncovered: np.ndarray, tolerance: float
) -> Suggestions:
    """For a linear map: first what the `uncovered` queries need, and then the smoothest inputs."""
    needs = _needs(known, uncovered * known.fit.units.f, tolerance)
    span, kept = without_masked(
        replace(known.fit.span, basis=known.basis[: needs.determined]), data
    )
    span = replace(span, x=wrapped(span.x, data.layout_f.grid))
    lacking, wanted, size = 0, None, known.typical_input
    if len(needs.queries):
        lacking, wanted = span.lacking(needs.queries[:, kept], needs.allowed)
        size = max(
            size, needs.least_size, *np.linalg.norm(wanted, axis=1) * needs.noise_over_budget
        )
    largest = max(LARGEST_SIZE * known.typical_input, needs.least_size)
    repeats, size = int(np.ceil((size / largest) ** 2)), min(size, largest)
    is_large = size > 1.5 * known.typical_input or needs.least_size > 0
    factors = [size, SECOND_OF_PAIR * size] if is_large else [size]
    needed = len(factors) * lacking
    count = count or max(USUAL_COUNT, len(factors) * min(lacking, MOST_DIRECTIONS))

    directions = span.suggest(max(count - needed + lacking, min(count, lacking)), wanted)
    first = np.kron(directions[:lacking], np.c_[factors])
    found = np.vstack([first, known.typical_input * directions[lacking:]])[:count]
    rows = np.tile(known.centre, (len(found), 1))
    rows[:, kept] += found
    rows[:, missing_inputs(data)] = 0
    parameters = data.subset(np.zeros(len(rows), int)).parameters
    inputs = data.with_inputs(rows / known.fit.units.f, **parameters)
    size = size / known.typical_input if needed and is_large else 1.0
    return Suggestions(
        inputs, min(needed, len(rows)), max(needed - len(rows), 0), True, size, repeats
    )


def inputs_to_add(
    data: Dataset, count: int | None, doubtful: Dataset | None, within: Within | None = None
) -> Suggestions:
    """For any map: the `doubtful` queries first, and then new inputs of the data's own kind."""
    count, parts = count or USUAL_COUNT, []
    distinct = 0
    if doubtful is not None and doubtful.count:
        pool = doubtful.subset(np.sort(np.unique(as_points(doubtful, doubtful), True, axis=0)[1]))
        distinct = pool.count
        parts.append(
            pool if distinct <= count else choose_next(data, count, pool=pool, within=within)
        )
    if distinct < count:
        # Another seed once the data has grown, so that no earlier suggestion comes again.
        parts.append(choose_next(data, count - distinct, within=within, seed=data.count))
    inputs = joined(parts)
    whole = [name for name, values in data.parameters.items() if values.dtype.kind == "i"]
    parameters = {
        name: values.astype(int) if name in whole and not (values % 1).any() else values
        for name, values in inputs.parameters.items()
    }
    inputs = data.with_inputs(inputs.f * ~missing_inputs(data), **parameters)
    return Suggestions(inputs, min(distinct, count), max(distinct - count, 0))


def _needs(known: Uncertainty, queries: np.ndarray, tolerance: float) -> _Needs:
    """Plans for half the error that `tolerance` leaves, since the answers' sizes are not known."""
    doubts, rows = known.doubts(queries), queries - known.centre
    norms = np.linalg.norm(rows, axis=1)
    # Where the answer is not determined, guess that it is well below the weakest response seen.
    weakest = np.maximum(known.least_gain / np.maximum(known.gain, 1e-300), 1e-3)
    guess = weakest / 10 * doubts.unseen / UNSEEN_GAIN + doubts.noise / 5
    allowed = tolerance * np.maximum(doubts.answer, guess)
    misfit = doubts.misfit * (doubts.answer >= guess)
    budget = np.sqrt(np.maximum(allowed**2 - misfit**2, 0)) / 2
    can_help = (budget > 0).all(axis=1) & (norms > 0)  # no input mends a map that fits too loosely
    can_help &= (doubts.bend <= np.maximum(doubts.noise, doubts.unseen)).all(axis=1)
    is_too_large = (doubts.misfit * (doubts.growth - 1) > budget).any(axis=1)[can_help]
    rows, norms, budget = rows[can_help], norms[can_help, None], budget[can_help]

    along, is_enough = (rows @ known.basis.T) ** 2, np.ones(len(known.basis), bool)
    for variances, most in zip(known.variances.T, budget.T, strict=True):
        is_enough &= (np.cumsum(along * variances, axis=1) <= most[:, None] ** 2).all(axis=0)
    unseen = budget / np.maximum(UNSEEN_GAIN * known.gain * norms, 1e-300)
    return _Needs(
        determined=0 if is_too_large.any() else int(is_enough.sum()),
        queries=rows,
        allowed=np.minimum(unseen.min(axis=1), MAX_UNSEEN / 2),
        noise_over_budget=np.max(known.noise * norms / budget, axis=1),
        least_size=float(norms[is_too_large].max(initial=0)),
    )
