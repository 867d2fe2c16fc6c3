"""New inputs for data with a field: like the training ones, shifted, or near a given one."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any

import numpy as np

from spanbench.data.datasets import Dataset
from spanbench.inputs.designs import Designs
from spanbench.inputs.draws import Draws
from spanbench.inputs.parameters import Within
from spanbench.inputs.shifts import Shifts

_OUTWARDS = 1.1  # a step of the search moves an input this much further from the mean


class Fields(Shifts):
    """Shifts, and the draws that they start from. `Designs` does the same for a design table."""

    @cached_property
    def draws(self) -> Draws:
        return Draws(self)

    @property
    def doubt(self) -> str:
        """Why inputs from `like_training` flatter a model. It is empty if they do not."""
        return self.draws.doubt

    def like_training(
        self, count: int, rng: np.random.Generator, *, independent: bool = True
    ) -> Dataset:
        """They are always independent."""
        return self.draws.draw(count, rng)

    def varied(self, count: int, rng: np.random.Generator) -> Dataset:
        """Candidates for a guard to learn from, or to train on: draws under several shifts."""
        return self.move_at_random(self.like_training(count, rng), rng)

    def near(self, inputs: Dataset, rng: np.random.Generator) -> Dataset:
        """Each input moved outwards and at random, and then pulled back to a plausible one.

        An input is plausible if each of its principal coordinates, its norm and its peak lie
        within those of the training inputs, and its Mahalanobis distance under their 99% quantile.
        """
        reach = 10 ** rng.uniform(-1, 0, (inputs.count, 1))
        moved = inputs.with_inputs(inputs.f.astype(float), **inputs.parameters)
        if self.draws.channels:
            known, here = self._principal(self.draws.train), self._principal(inputs)
            noise = reach * known.std(axis=0) * rng.normal(size=here.shape)
            rows = self._pulled_back(_OUTWARDS * here + noise, known) @ self.draws.axes
            moved = self.draws.from_rows(rows * self._room(rows), inputs)
        for name, each in self.numbers.items():
            unit = (
                each.to_unit(self.numbers_of(inputs)[name])
                + reach[:, 0] * rng.normal(size=inputs.count) / 2
            )
            self.set_number(moved, name, each.from_unit(unit).clip(*each.allowed))
        return moved

    def _principal(self, inputs: Dataset) -> np.ndarray:
        return self.draws.to_rows(inputs) @ self.draws.axes.T

    def _pulled_back(self, points: np.ndarray, known: np.ndarray) -> np.ndarray:
        points = points.clip(known.min(axis=0), known.max(axis=0))
        limit = np.quantile(np.linalg.norm(known / known.std(axis=0), axis=1), 0.99)
        distances = np.linalg.norm(points / known.std(axis=0), axis=1, keepdims=True)
        return points * np.minimum(1, limit / distances)

    def _room(self, rows: np.ndarray) -> np.ndarray:
        """The factor for each row that brings its norm and each channel's peak into range."""
        norms, radii = np.linalg.norm(rows, axis=1), self.draws.radii
        factors = norms.clip(radii.min(), radii.max()) / norms
        parts = (
            np.split(each, len(self.draws.channels), axis=1) for each in (rows, self.draws.rows)
        )
        for ours, theirs in zip(*parts, strict=True):
            factors = np.minimum(factors, np.abs(theirs).max() / np.abs(ours).max(axis=1))
        return factors[:, None]


Source = Fields | Designs  # of new inputs


def source_of(
    train: Dataset, kinds: Mapping[Any, str] | None = None, within: Within | None = None
) -> Source:
    return (Designs if train.is_table else Fields)(train, kinds, within)
