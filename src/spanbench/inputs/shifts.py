"""New inputs, made by moving a user's training inputs one way at a time, or several at once.

Each stays one that the user could solve (channels.py). Sizes are in units of the training inputs'
spread, which is their RMS distance from their mean field, in each channel apart.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from spanbench.data.datasets import Dataset
from spanbench.errors import InputError
from spanbench.inputs.channels import Channel, Restore, as_levels, channels_of, in_pieces
from spanbench.inputs.scales import scales_of
from spanbench.words import unknown

SIZES = {
    "amplitude": (0.3, 0.6, 1.3, 1.6, 2.0, 2.5),
    "offset": (-1.5, -0.5, -0.15, 0.15, 0.5, 1.5),
    "smoother": (0.25, 0.5, 0.75),
    "finer": (0.03, 0.1, 0.3, 1.0),
    "bump": (0.5, 1.0, 2.0, 4.0),
}
MEANINGS = {
    "amplitude": "factor on the distance from the mean",
    "offset": "constant added, in spreads",
    "smoother": "share of the wavenumbers cut off",
    "finer": "fine noise added, in spreads",
    "bump": "height of a narrow bump, in spreads",
}
BUMP_WIDTH = 0.04  # of the domain
_TAPER = 0.1  # of the domain: what is added dies away over this distance from a fixed value
_FACTORS = (1.25, 2.0, 4.0)  # by which a parameter goes past each end of its range
_GAP = 0.1  # of a parameter's range: it is also tried in the middle of a wider gap
_MEASURED_ON = 200  # samples


@dataclass(frozen=True, eq=False)
class _Field:
    """What the training inputs say of one channel, in the terms in which it is moved."""

    channel: Channel
    mean: np.ndarray
    spread: float
    band: tuple[float, float]
    taper: np.ndarray  # for each point, from 0 at a fixed value to 1


class Shifts:
    def __init__(self, train: Dataset, kinds: Mapping[int, str] | None = None) -> None:
        self.train, self.grid = train, train.layout_f.grid
        self.channels, self.scales = channels_of(train, kinds), scales_of(self.grid)
        self._fields = [self._measured(channel) for channel in self.channels if channel.is_field]
        # A parameter, or a channel that is constant in space, is one number for each sample.
        self._uniform = {f"channel {c.number}": c for c in self.channels if c.kind == "uniform"}
        self.numbers = self.numbers_of(train)
        if taken := set(self.numbers) & {"train", *SIZES}:
            raise InputError(f"a parameter may not be called {min(taken)}, which names a test")

    def numbers_of(self, data: Dataset) -> dict[str, np.ndarray]:
        return data.parameters | {name: c.of(data)[:, 0] for name, c in self._uniform.items()}

    @property
    def sizes(self) -> dict[str, list[float]]:
        """The shifts that apply to these inputs. The size of a parameter is its new value."""
        shaped = [field for field in self._fields if field.channel.kind != "pieces"]
        applies = {"offset": bool(self._fields), "finer": bool(shaped), "bump": bool(shaped)}
        applies["amplitude"] = any(field.channel.kind != "levels" for field in self._fields)
        applies["smoother"] = any(field.band[0] < field.band[1] for field in shaped)
        found = {name: list(sizes) for name, sizes in SIZES.items() if applies[name]}
        return found | {name: _untried(v) for name, v in self.numbers.items() if np.any(v)}

    def usual(self, name: str) -> tuple[float, float]:
        """The least and the largest size that training has."""
        if name in self.numbers:
            return float(self.numbers[name].min()), float(self.numbers[name].max())
        return (1, 1) if name == "amplitude" else (0, 0)

    def chosen(
        self, wanted: Sequence[str] | Mapping[str, Sequence[float]] | None
    ) -> dict[str, list[float]]:
        """Of `sizes`, those that a user names, perhaps with sizes of their own."""
        sizes = self.sizes
        wanted = [wanted] if isinstance(wanted, str) else sizes if wanted is None else wanted
        for name in wanted:
            if name not in sizes:
                raise InputError(f"for these inputs, {unknown('shift', name, list(sizes))}")
        if isinstance(wanted, Mapping):
            return {name: sorted(set(map(float, np.ravel(wanted[name])))) for name in wanted}
        return {name: sizes[name] for name in wanted}

    def notes(self) -> list[str]:
        """What was inferred, in a line for each channel."""
        if len(self.channels) == 1:
            return [f"A shifted input {self.channels[0].described()}."]
        return [f"When shifted, channel {c.number} {c.described()}." for c in self.channels]

    def move(
        self, inputs: Dataset, sizes: Mapping[str, float | np.ndarray], rng: np.random.Generator
    ) -> Dataset:
        """`sizes` has a number for each shift, or one for each sample, where NaN is no shift."""
        count, f = len(inputs.f), inputs.f.astype(float)
        each = {name: np.broadcast_to(size, count)[:, None] for name, size in sizes.items()}
        bumps = self._bumps(count, rng) if "bump" in each else np.zeros(1)
        moved = inputs.with_inputs(f, **inputs.parameters)
        for field in self._fields if set(each) & set(SIZES) else ():
            values = field.channel.of(moved)
            values[:] = self._moved(field, values, each, bumps, rng)
        for name in each.keys() & self._uniform.keys():
            values = self._uniform[name].of(moved)
            values[:] = np.where(np.isnan(each[name]), values, each[name])
        for name in each.keys() & inputs.parameters.keys():
            new = each[name][:, 0]
            moved.parameters[name] = np.where(np.isnan(new), inputs.parameters[name], new)
        return moved

    def has_moved(self, before: Dataset, after: Dataset) -> np.ndarray:
        """For each input. A small shift may leave one with a few levels as it was."""
        moved = [after.parameters[name] != values for name, values in before.parameters.items()]
        for channel in self.channels:
            change = np.abs(channel.of(after) - channel.of(before)).max(axis=1)
            moved.append(change > 1e-6 * (channel.high - channel.low))
        return np.any(moved, axis=0)

    def draw(self, count: int, rng: np.random.Generator) -> Dataset:
        """Random training inputs. Each shift moves half of them, by a random size of its range."""
        sizes = {}
        for name, known in self.sizes.items():
            if name == "smoother" or _is_whole(self.numbers.get(name, np.full(1, 0.5))):
                drawn = rng.choice(known, count)
            else:
                steps = sorted([*known, *self.usual(name)])
                drawn = np.interp(rng.uniform(0, len(steps) - 1, count), range(len(steps)), steps)
            sizes[name] = np.where(rng.random(count) < 0.5, drawn, np.nan)
        return self.move(self.train.subset(rng.integers(len(self.train.f), size=count)), sizes, rng)

    def _moved(
        self,
        field: _Field,
        values: np.ndarray,
        sizes: dict[str, np.ndarray],
        bumps: np.ndarray,
        rng: np.random.Generator,
    ) -> np.ndarray:
        if field.channel.kind == "pieces":
            sizes = {name: sizes[name] for name in sizes.keys() & {"amplitude", "offset"}}

        def size(name: str) -> np.ndarray:
            return np.nan_to_num(sizes.get(name, np.full((1, 1), np.nan)), nan=self.usual(name)[0])

        smooth, restore = self.continuous(field.channel, values)
        change = smooth - field.mean
        for cut in np.unique(size("smoother")[size("smoother") > 0]):
            rows = size("smoother")[:, 0] == cut
            kept = self.scales.below(change[rows], max(field.band[0], (1 - cut) * field.band[1]))
            change[rows] = _with_rms(kept * field.taper, _rms(change[rows]))
        if field.channel.kind != "levels":
            change *= size("amplitude")
        added = size("offset") + size("bump") * bumps
        if "finer" in sizes:
            noise = self.scales.noise(len(values), min(field.band[1], self.scales.finest / 2), rng)
            added = added + _with_rms(noise, size("finer"))
        moved = restore(field.mean + change + field.spread * field.taper * added)
        return np.where(field.channel.is_fixed, values, moved)

    def continuous(self, channel: Channel, values: np.ndarray) -> tuple[np.ndarray, Restore]:
        """The channel as a field that can be moved freely, and the way back to a valid one."""
        if channel.kind == "levels":
            return as_levels(values, self.scales.blurred(values, 3))
        if channel.kind == "pieces":
            return values, lambda moved: channel.bounded(in_pieces(moved, values, channel.is_fixed))
        if channel.is_logarithmic:
            return np.log(values.clip(channel.low / 2)), np.exp
        return values, channel.bounded

    def _measured(self, channel: Channel) -> _Field:
        from scipy.spatial import KDTree

        values = channel.of(self.train)
        rows = np.linspace(0, len(values) - 1, min(len(values), _MEASURED_ON)).astype(int)
        smooth = self.continuous(channel, values[rows])[0]
        is_plain = channel.kind != "levels" and not channel.is_logarithmic
        mean = (values if is_plain else smooth).mean(axis=0)
        taper = np.ones(self.grid.size)
        if channel.is_fixed.any():
            points = self.grid.coordinates / np.where(self.grid.lengths > 0, self.grid.lengths, 1)
            distances = KDTree(points[channel.is_fixed]).query(points)[0]
            taper = np.sin(np.pi / 2 * np.minimum(distances / min(_TAPER, distances.max()), 1))
        change = smooth - mean
        return _Field(
            channel, mean, float(np.sqrt(np.mean(change**2))), self.scales.band(change), taper
        )

    def _bumps(self, count: int, rng: np.random.Generator) -> np.ndarray:
        """Gaussians of height 1 or -1 at random points. None is narrower than the grid can show."""
        points = self.grid.coordinates / np.where(self.grid.lengths > 0, self.grid.lengths, 1)
        width = max(BUMP_WIDTH, 0.75 / self.grid.size ** (1 / self.grid.dimension))
        free = np.flatnonzero(np.max([field.taper for field in self._fields], axis=0) > 0.99)
        centres, squares = points[rng.choice(free, count)], np.zeros((count, len(points)))
        for axis, wraps in enumerate(self.grid.periodic):
            gaps = np.abs(points[:, axis] - centres[:, [axis]])
            squares += (np.minimum(gaps, 1 - gaps) if wraps else gaps) ** 2
        return rng.choice([-1, 1], (count, 1)) * np.exp(-squares / (2 * width**2))


def _untried(values: np.ndarray) -> list[float]:
    """Values past both ends of a parameter's range, and in its two widest gaps."""
    known, factors = np.unique(values), np.array(_FACTORS)
    low, high = known[0], known[-1]
    if low > 0 or high < 0:  # it keeps its sign, and moves by factors
        beyond = np.append(np.abs(known).min() / factors, np.abs(known).max() * factors)
        beyond, middles = beyond * np.sign(low), np.sqrt(known[1:] * known[:-1]) * np.sign(low)
        gaps = np.abs(np.diff(np.log(np.abs(known))))
    else:
        reach = (high - low) / 2 * (factors - 1)
        beyond = np.append(low - reach if low else [], high + reach if high else [])
        middles, gaps = (known[1:] + known[:-1]) / 2, np.diff(known)
    widest = np.argsort(gaps)[-2:]
    found = np.append(beyond, middles[widest[gaps[widest] > _GAP * gaps.sum()]])
    found = np.rint(found) if _is_whole(values) else found
    return sorted({float(f"{value:.3g}") for value in found} - {0, *known.tolist()})


def _is_whole(values: np.ndarray) -> bool:
    return bool(np.ptp(values) and (values == np.rint(values)).all())


def _rms(values: np.ndarray) -> np.ndarray:
    return np.sqrt(np.mean(values**2, axis=1, keepdims=True))


def _with_rms(values: np.ndarray, rms: np.ndarray) -> np.ndarray:
    return values * rms / np.where(_rms(values) > 0, _rms(values), 1)
