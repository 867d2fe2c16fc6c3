"""Valid inputs near a training set, and those of them from which a forecast learns most."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from spanbench.calling.predictors import Predictor
from spanbench.data.datasets import Dataset, joined
from spanbench.guards.features import Features, answers_to
from spanbench.guards.forecast import spread_out
from spanbench.guards.guard import Guard
from spanbench.guards.novelty import InputGuard, as_inputs
from spanbench.inputs.fields import Source, source_of
from spanbench.inputs.parameters import Within

_CANDIDATES = 5  # for each solve


class Candidates:
    """In flat rows, each group of columns that the guard has told apart is moved by itself."""

    def __init__(
        self,
        train: Dataset,
        guard: Guard,
        kinds: Mapping[Any, str] | None,
        within: Within | None,
        source: Source | None = None,
    ) -> None:
        """`source` is the training data's, if that has been made already."""
        self.train = guard.inputs.usual(train)
        is_same = source is not None and self.train is train
        self.source = source if source and is_same else source_of(self.train, kinds, within)
        self._groups = []
        if isinstance(guard.inputs, InputGuard) and not kinds:
            self._groups = [
                (each.columns, source_of(as_inputs(each.of(self.train.f))))
                for each in guard.inputs.quantities
                if each.is_guessed
            ]

    def like_training(self, count: int, rng: np.random.Generator) -> Dataset:
        made = self.source.like_training(count, rng)
        for columns, source in self._groups:
            made.f[:, columns] = source.like_training(count, rng).f
        return made

    def varied(self, count: int, rng: np.random.Generator) -> Dataset:
        made = self.source.varied(count, rng)
        for columns, source in self._groups:
            made.f[:, columns] = source.varied(count, rng).f
        return made

    def to_learn_from(
        self, guard: Guard, predictor: Predictor, count: int, rng: np.random.Generator
    ) -> list[Dataset]:
        """A quarter are like the training inputs. The rest are spread over the features."""
        train, usual = self.train, count // 4
        alike = self.like_training(usual, rng)
        if train.trajectory is not None and train.u.shape == train.f.shape:
            # A mix of states lies off their attractor, and no trajectory's last state was an input.
            ends = np.flatnonzero(np.diff(train.trajectory, append=-1))
            last = train.subset(rng.permutation(ends)[: usual // 2])
            last_states = train.with_inputs(last.u, **last.parameters)
            alike = joined([alike.subset(slice(usual - last.count)), last_states])
        varied = self.varied(_CANDIDATES * count, rng)
        features = Features.fit(train, guard.inputs, predictor)
        points = features.of(varied, answers_to(predictor, varied))
        rows = np.flatnonzero(np.isfinite(points).all(axis=1))
        return [alike, varied.subset(rows[spread_out(points[rows], count - usual)])]
