"""New fields like the training ones, and the check that they are as new as real ones would be.

A draw is a random mix of training inputs: of all of them, or of a few neighbours where they lie
on a curved surface. Mixes lie in the span of the training inputs, and a real new input does not
quite, so a remainder like that of a held-out input is added.
"""

from functools import cached_property

import numpy as np

from spanbench.data.datasets import Dataset
from spanbench.data.groups import groups_of
from spanbench.data.samples import HELD_OUT, evenly, first_of_each
from spanbench.inputs.channels import Channel, in_pieces
from spanbench.inputs.shifts import Shifts
from spanbench.words import percent

_MOST_ROWS, _MOST_VALUES, _FEWEST_ROWS = 1000, 2**23, 100  # of the training inputs that are mixed
_NEIGHBOURS = (8, 32, 128)  # the sizes of neighbourhood that are tried before the whole set
_TRIALS = 48  # draws, by which a way of mixing is checked
_NEGLIGIBLE = 1e-4  # of the spread: an input that is closer to the span lies in it
_RICH = 0.2  # of the spread: with more outside the span, a made-up remainder is too large a guess
_AS_FAR = 0.7  # draws must lie at least this share as far from the data as held-out inputs do


class Draws:
    """It works on `rows`: the varying channels side by side, less their mean, over their spread."""

    def __init__(self, shifts: Shifts) -> None:
        self.shifts, train = shifts, shifts.train
        self.channels = [channel for channel in shifts.channels if channel.is_field]
        most = int(np.clip(_MOST_VALUES // max(train.f.shape[1], 1), _FEWEST_ROWS, _MOST_ROWS))
        chosen = evenly(train.count, most)
        chosen = chosen[
            first_of_each(_with_numbers(train.subset(chosen))) == np.arange(len(chosen))
        ]
        self.train, self.groups = train.subset(chosen), groups_of(train).numbers[chosen]

        values = [_unbounded(channel, channel.of(self.train)) for channel in self.channels]
        self._means = [each.mean(axis=0) for each in values]
        self._spreads = [np.sqrt(each.var(axis=0).sum()) or 1.0 for each in values]
        self.rows = self.to_rows(self.train)
        self.gram = self.rows @ self.rows.T
        self.radii = np.sqrt(np.diag(self.gram))

    def draw(self, count: int, rng: np.random.Generator) -> Dataset:
        return self._mixed(count, rng, self._neighbours)

    @cached_property
    def doubt(self) -> str:
        """Why the draws flatter a model. It is empty if they do not."""
        if not self.channels:
            has_new = any(len(each.values) > 5 for each in self.shifts.numbers.values())
            return "" if has_new else "the training inputs take only a few distinct values"
        if len(np.unique(self.groups)) < HELD_OUT:
            return "there are too few independent training inputs to tell what a new one is like"
        trial = self.to_rows(self.draw(_TRIALS, np.random.default_rng(1)))
        theirs = _rms_norm(self._remainders) / _rms_norm(self.rows)
        ours = _rms_norm(self.outside_span(trial)) / _rms_norm(self.rows)
        if theirs > _RICH or (theirs > _NEGLIGIBLE and ours < _AS_FAR * theirs):
            return (
                f"{percent(theirs)} of a held-out input lies outside the span of the other "
                "training inputs, and mixes of those cannot show what lies there"
            )
        if (nearness := self._distance(trial)) < _AS_FAR:
            return (
                f"they lie only {percent(nearness)} as far from the training inputs as held-out "
                "ones do"
            )
        return ""

    def to_rows(self, inputs: Dataset) -> np.ndarray:
        parts = zip(self.channels, self._means, self._spreads, strict=True)
        columns = [(_unbounded(c, c.of(inputs)) - mean) / spread for c, mean, spread in parts]
        return np.hstack([np.empty((inputs.count, 0)), *columns])

    def from_rows(self, rows: np.ndarray, parents: Dataset) -> Dataset:
        """Valid inputs. What does not vary from point to point is taken from their `parents`."""
        made = parents.with_inputs(parents.f.astype(float), **parents.parameters)
        parts = np.split(rows, len(self.channels), axis=1) if self.channels else []
        for channel, part, mean, spread in zip(
            self.channels, parts, self._means, self._spreads, strict=True
        ):
            values = self._valid(channel, mean + spread * part, channel.of(parents))
            channel.of(made)[:] = np.where(channel.is_fixed, channel.of(parents), values)
        made.f[:] = self.shifts.ties.kept(made.f, parents.f)
        return made

    def outside_span(self, rows: np.ndarray) -> np.ndarray:
        return rows - (rows @ self.axes.T) @ self.axes

    @cached_property
    def axes(self) -> np.ndarray:
        """The principal axes of the training inputs, as orthonormal rows, the widest first."""
        return _principal_axes(self.rows, self.gram)

    def _mixed(self, count: int, rng: np.random.Generator, neighbours: int) -> Dataset:
        size = self.train.count
        parents = rng.integers(size, size=count)
        near = self._by_distance[parents, :neighbours]
        factors = rng.normal(size=near.shape) / np.sqrt(max(near.shape[1] - 1, 1))
        mix = np.zeros((count, size))
        np.put_along_axis(
            mix, near, factors - factors.mean(axis=1, keepdims=True) + 1 / near.shape[1], 1
        )
        rows = mix @ self.rows
        if self.channels:
            # Each is as far from the mean as a training input is, so none has a Gaussian's tails.
            radii = _near_in_rank(self.radii, parents, rng)
            rows *= (radii / np.maximum(np.linalg.norm(rows, axis=1), 1e-300))[:, None]
            rows += self._new_remainders(count, rng)
        made = self.from_rows(rows, self.train.subset(parents))
        for name, values in self.shifts.numbers_of(self.train).items():
            if name in self.shifts.numbers:
                is_continuous = len(self.shifts.numbers[name].values) > 5
                new = _near_in_rank(values, parents, rng) if is_continuous else values[parents]
                self.shifts.set_number(made, name, new)
        return made

    @cached_property
    def _neighbours(self) -> int:
        """The smallest neighbourhood whose mixes are about as new as held-out inputs."""
        if self.channels and len(np.unique(self.groups)) >= HELD_OUT:
            for count in (count for count in _NEIGHBOURS if count < self.train.count):
                trial = self._mixed(_TRIALS, np.random.default_rng(0), count)
                if self._distance(self.to_rows(trial)) >= 0.95:
                    return count
        return self.train.count

    @cached_property
    def _squared_distances(self) -> np.ndarray:
        return (self.radii[:, None] ** 2 + self.radii**2 - 2 * self.gram).clip(0)

    @cached_property
    def _by_distance(self) -> np.ndarray:
        return np.argsort(self._squared_distances.round(9), axis=1, kind="stable")

    def _distance(self, rows: np.ndarray) -> float:
        """From `rows` to the nearest training input, over that from a held-out input. Medians."""
        held_out = np.where(self.groups[:, None] == self.groups, np.inf, self._squared_distances)
        squares = np.vecdot(rows, rows)[:, None] + self.radii**2 - 2 * rows @ self.rows.T
        usual = np.median(held_out.min(axis=1))
        return float(np.sqrt(np.median(squares.min(axis=1).clip(0)) / usual)) if usual else np.inf

    @cached_property
    def _remainders(self) -> np.ndarray:
        """What the span of four fifths of the inputs leaves of the others."""
        is_held = np.unique(self.groups, return_inverse=True)[1] % HELD_OUT == 0
        if is_held.all():
            return self.rows[:1] * 0
        mean = self.rows[~is_held].mean(axis=0)
        rest, held = self.rows[~is_held] - mean, self.rows[is_held] - mean
        axes = _principal_axes(rest, rest @ rest.T)
        return held - (held @ axes.T) @ axes

    def _new_remainders(self, count: int, rng: np.random.Generator) -> np.ndarray | float:
        """Random fields outside the span, with the spectrum and size of the held-out ones."""
        is_missed = _rms_norm(self._remainders) > _NEGLIGIBLE * _rms_norm(self.rows)
        if not is_missed or not all(channel.is_continuous for channel in self.channels):
            return 0.0
        known = np.split(self._remainders, len(self.channels), axis=1)
        noise = np.hstack([self.shifts.scales.noise_like(each, count, rng) for each in known])
        made = self.outside_span(noise)
        if _rms_norm(made) < 1e-3 * _rms_norm(noise):  # the training inputs span everything
            return 0.0
        sizes = rng.choice(np.linalg.norm(self._remainders, axis=1), count)
        return made * (sizes / np.linalg.norm(made, axis=1))[:, None]

    def _valid(self, channel: Channel, values: np.ndarray, parents: np.ndarray) -> np.ndarray:
        if channel.kind == "pieces":
            return in_pieces(values, parents, channel.is_fixed).clip(channel.low, channel.high)
        if channel.kind == "levels":
            return self._as_levels(channel, values, parents)
        values = np.exp(values) if channel.is_logarithmic else values
        return values.clip(channel.low, channel.high) if channel.is_signed else values

    def _as_levels(self, channel: Channel, values: np.ndarray, parents: np.ndarray) -> np.ndarray:
        """The parents' levels, laid along the contours of `values`.

        Those are blurred until they have no more borders than the training inputs have.
        """
        usual, cutoff = np.mean(np.diff(channel.of(self.train)) != 0), 4 * self.shifts.scales.finest
        while True:
            ranks = self.shifts.scales.blurred(values, cutoff).argsort(axis=1).argsort(axis=1)
            made, cutoff = np.take_along_axis(np.sort(parents, axis=1), ranks, axis=1), cutoff / 1.3
            if np.mean(np.diff(made) != 0) <= 1.05 * usual or cutoff < 1:
                return made


def _unbounded(channel: Channel, values: np.ndarray) -> np.ndarray:
    return np.log(values.clip(channel.low / 2)) if channel.is_logarithmic else values


def _with_numbers(data: Dataset) -> np.ndarray:
    ranks = [np.unique(values, return_inverse=True)[1] for values in data.parameters.values()]
    return np.column_stack([data.f / (np.abs(data.f).max() or 1), *ranks]) if ranks else data.f


def _near_in_rank(values: np.ndarray, parents: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """New values with the distribution of `values`, each a few places from its parent's."""
    last = len(values) - 1
    places = np.argsort(np.argsort(values, kind="stable"))[parents] + rng.uniform(
        -3, 3, len(parents)
    )
    reflected = last - np.abs(last - np.abs(places))
    return np.interp(reflected, np.arange(len(values)), np.sort(values))


def _principal_axes(rows: np.ndarray, gram: np.ndarray) -> np.ndarray:
    if rows.shape[1] < len(rows):
        squares, vectors = np.linalg.eigh(rows.T @ rows)
        return vectors[:, squares > 1e-12 * squares[-1]].T[::-1]
    squares, vectors = np.linalg.eigh(gram)
    is_kept = squares > 1e-12 * squares[-1]
    return (vectors[:, is_kept] / np.sqrt(squares[is_kept])).T[::-1] @ rows


def _rms_norm(rows: np.ndarray) -> float:
    return float(np.sqrt(np.mean(np.vecdot(rows, rows))))
