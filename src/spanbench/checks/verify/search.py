"""Search for the worst plausible input, a few solves at a time, with no gradients.

Each round proposes many candidates, which cost only a call of the model. A regression on the
errors so far picks the few that are solved.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from spanbench.calling.predictors import Predictor
from spanbench.checks.verify.stepping import solved_set
from spanbench.checks.verify.tally import Tally
from spanbench.data.datasets import Dataset, joined
from spanbench.data.groups import is_among, is_repeat
from spanbench.guards.features import Features, answers_to
from spanbench.guards.interpolant import Interpolant
from spanbench.guards.regression import Regression
from spanbench.inputs.designs import Designs
from spanbench.inputs.fields import Source
from spanbench.solves.sets import SEARCHED
from spanbench.solves.solver import ReferenceSolver

ROUNDS, FEWEST_A_ROUND = 9, 4
_DESIGNS, _FIELDS = 1500, 300  # candidates a round
_FIELD_VALUES = 2**22  # or fewer, if the fields are large
_PARENTS = 4  # the worst inputs so far, near which candidates are proposed
_MOST_KNOWN = 300  # inputs that the regression is fitted to
_APART = 0.25  # designs of one round lie at least this far apart, where each range counts 1


@dataclass(frozen=True, eq=False)
class Known:
    """Inputs that were solved, with the model's miss on each over the most that is allowed."""

    data: Dataset
    excess: np.ndarray


def search(
    tally: Tally, source: Source, solver: ReferenceSolver, budget: int, rng: np.random.Generator
) -> None:
    """Adds up to `budget` solved inputs to `tally`. It stops to wait for an outside solver."""
    known, guard = _known(tally, source.train), tally.problem.guard
    if known is None or guard is None or solver.pending or budget < 1:
        return
    predictor = tally.model.predictor
    features = Features.fit(source.train, guard.inputs, predictor)
    size, tried = max(FEWEST_A_ROUND, -(-budget // ROUNDS)), known.data
    for start in range(0, budget, size):
        candidates = _candidates(source, known, rng)
        candidates = candidates.subset(~(is_among([candidates], tried)[0] | is_repeat(candidates)))
        if not candidates.count:
            return
        rows = _best(candidates, min(size, budget - start), known, source, features, predictor)
        if not rows:
            return
        chosen = candidates.subset(rows)
        tally.add(solved_set(SEARCHED, chosen, solver, tally.steps), counts=False)
        if solver.pending:
            return
        known, tried = _known(tally, source.train) or known, joined([tried, chosen])


def _known(tally: Tally, train: Dataset) -> Known | None:
    """A miss of an unusually small solution counts less, or only such would be found."""
    frames = {test: frame for test, frame in tally.frames.items() if "excess" in frame}
    usual = [frame.mean_square for test, frame in frames.items() if test.kind != SEARCHED]
    if not usual:
        return None
    small, sets, excesses = pd.concat(usual).quantile(0.05), [], []
    for test, frame in frames.items():
        if not (isinstance(test.data, Dataset) and test.data.shares_grids(train)):
            continue
        excess = frame.excess
        if not train.is_table:
            size = np.sqrt(frame.mean_square / small)
            excess = excess * size.clip(upper=1).fillna(1)
        worst = excess.to_numpy().reshape(-1, tally.steps).max(axis=1)
        if len(rows := np.flatnonzero(~np.isnan(worst))):
            sets.append(test.data.subset(rows * tally.steps))
            excesses.append(worst[rows])
    return Known(joined(sets), np.concatenate(excesses)) if sets else None


def _candidates(source: Source, known: Known, rng: np.random.Generator) -> Dataset:
    worst = np.argsort(-known.excess, kind="stable")[:_PARENTS]
    if isinstance(source, Designs):
        near = source.near(known.data.subset(rng.choice(worst, _DESIGNS // 3)), rng)
        return joined([near, source.varied(_DESIGNS, rng)])
    count = int(np.clip(_FIELD_VALUES // known.data.layout_f.size, 40, _FIELDS))
    parents = [
        known.data.subset(rng.choice(worst, count - count // 3)),
        source.like_training(count // 3, rng),
    ]
    return source.near(joined(parents), rng)


def _best(
    candidates: Dataset,
    count: int,
    known: Known,
    source: Source,
    features: Features,
    predictor: Predictor,
) -> list[int]:
    from scipy.spatial.distance import cdist

    answers = answers_to(predictor, candidates)
    promise = _promise(features.of(candidates, answers), known, features, predictor)
    is_broken = ~np.isfinite(answers).all(axis=1)  # no input can be worse than these
    scores = [np.where(is_broken, np.inf, promise)]
    if not isinstance(source, Designs):
        return np.argsort(-scores[0], kind="stable")[:count].tolist()
    if source.train.is_solved:
        everything = joined([source.train, known.data])
        scores.append(Interpolant(source, everything).disagreement(candidates, answers))
    places, chosen = source.coordinates(candidates), list[int]()
    is_free = cdist(places, source.coordinates(known.data)).min(axis=1) > _APART / 10
    while len(chosen) < count and is_free.any():
        chosen.append(int(np.where(is_free, scores[len(chosen) % len(scores)], -np.inf).argmax()))
        is_free &= np.linalg.norm(places - places[chosen[-1]], axis=1) > _APART / count
    return chosen


def _promise(
    points: np.ndarray, known: Known, features: Features, predictor: Predictor
) -> np.ndarray:
    """A high estimate of the logarithm of each candidate's excess."""
    rows = np.argsort(-known.excess, kind="stable")[:_MOST_KNOWN]
    some = known.data.subset(rows)
    theirs = features.of(some, answers_to(predictor, some))
    is_usable = np.isfinite(theirs).all(axis=1) & np.isfinite(known.excess[rows])
    if is_usable.sum() < 5:
        return np.zeros(len(points))
    theirs, excess = theirs[is_usable], known.excess[rows][is_usable]
    centre, spread = theirs.mean(axis=0), np.maximum(theirs.std(axis=0), 0.05)
    # How small the small errors are says nothing of where the large ones lie.
    values = np.log(excess.clip(np.quantile(excess, 0.2) + 1e-12))
    regression = Regression.fit((theirs - centre) / spread, values)
    return regression.predict(np.nan_to_num((points - centre) / spread, posinf=0, neginf=0))[1]
