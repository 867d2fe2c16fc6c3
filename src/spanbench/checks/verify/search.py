"""Search for the worst plausible input, a few solves at a time, with no gradients.

Each round proposes many candidates, which cost only a call of the model. A regression on the
errors so far picks the few that are solved.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from spanbench.calling.predictors import Predictor
from spanbench.data.datasets import Dataset, joined
from spanbench.data.groups import is_among, is_repeat
from spanbench.guards.features import Features, answers_to
from spanbench.guards.interpolant import Interpolant
from spanbench.guards.regression import Regression
from spanbench.inputs.designs import Designs
from spanbench.inputs.fields import Source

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

    def joined(self, other: "Known") -> "Known":
        return Known(joined([self.data, other.data]), np.concatenate([self.excess, other.excess]))


class Search:
    def __init__(self, source: Source, features: Features, predictor: Predictor) -> None:
        self.source, self.features, self.predictor = source, features, predictor

    def run(
        self,
        known: Known,
        budget: int,
        rng: np.random.Generator,
        solve: Callable[[Dataset], Known | None],
    ) -> None:
        """Has `budget` inputs solved. It stops early if `solve` gives None."""
        size, tried = (
            max(FEWEST_A_ROUND, -(-budget // ROUNDS)),
            known.data.with_inputs(known.data.f, **known.data.parameters),
        )
        for start in range(0, budget, size):
            candidates = self._candidates(known, rng)
            candidates = candidates.subset(
                ~(is_among([candidates], tried)[0] | is_repeat(candidates))
            )
            if not candidates.count:
                return
            chosen = candidates.subset(self._best(candidates, known, min(size, budget - start)))
            if not chosen.count or (found := solve(chosen)) is None:
                return
            known, tried = known.joined(found), joined([tried, chosen])

    def _candidates(self, known: Known, rng: np.random.Generator) -> Dataset:
        worst, source = np.argsort(-known.excess, kind="stable")[:_PARENTS], self.source
        if isinstance(source, Designs):
            near = source.near(known.data.subset(rng.choice(worst, _DESIGNS // 3)), rng)
            return joined([near, source.varied(_DESIGNS, rng)])
        count = int(np.clip(_FIELD_VALUES // known.data.layout_f.size, 40, _FIELDS))
        parents = [
            known.data.subset(rng.choice(worst, count - count // 3)),
            source.like_training(count // 3, rng),
        ]
        return source.near(joined(parents), rng)

    def _best(self, candidates: Dataset, known: Known, count: int) -> list[int]:
        from scipy.spatial.distance import cdist

        answers = answers_to(self.predictor, candidates)
        points = self.features.of(candidates, answers)
        is_broken = ~np.isfinite(answers).all(axis=1)  # no input can be worse than these
        scores = [np.where(is_broken, np.inf, self._promise(points, known))]
        if not isinstance(self.source, Designs):
            return np.argsort(-scores[0], kind="stable")[:count].tolist()
        if self.source.train.is_solved:
            everything = joined([self.source.train, known.data])
            scores.append(Interpolant(self.source, everything).disagreement(candidates, answers))
        places, chosen = self.source.coordinates(candidates), list[int]()
        is_free = cdist(places, self.source.coordinates(known.data)).min(axis=1) > _APART / 10
        while len(chosen) < count and is_free.any():
            chosen.append(
                int(np.where(is_free, scores[len(chosen) % len(scores)], -np.inf).argmax())
            )
            is_free &= np.linalg.norm(places - places[chosen[-1]], axis=1) > _APART / count
        return chosen

    def _promise(self, points: np.ndarray, known: Known) -> np.ndarray:
        """A high estimate of the logarithm of each candidate's excess."""
        rows = np.argsort(-known.excess, kind="stable")[:_MOST_KNOWN]
        some = known.data.subset(rows)
        theirs = self.features.of(some, answers_to(self.predictor, some))
        is_usable = np.isfinite(theirs).all(axis=1) & np.isfinite(known.excess[rows])
        if is_usable.sum() < 5:
            return np.zeros(len(points))
        theirs, excess = theirs[is_usable], known.excess[rows][is_usable]
        centre, spread = theirs.mean(axis=0), np.maximum(theirs.std(axis=0), 0.05)
        # How small the small errors are says nothing of where the large ones lie.
        values = np.log(excess.clip(np.quantile(excess, 0.2) + 1e-12))
        regression = Regression.fit((theirs - centre) / spread, values)
        return regression.predict(np.nan_to_num((points - centre) / spread, posinf=0, neginf=0))[1]
