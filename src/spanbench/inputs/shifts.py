"""New inputs, made by moving given ones one way at a time, or several ways at once.

Each stays one that the user could solve (channels.py, ties.py). Sizes are in units of the training
inputs' spread, which is their RMS distance from their mean field, in each channel apart.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from spanbench.data.datasets import Dataset
from spanbench.data.grids import Grid, points_of
from spanbench.data.samples import evenly
from spanbench.errors import InputError
from spanbench.inputs.channels import Channel, Restore, as_levels, channels_of, in_pieces
from spanbench.inputs.parameters import Within, parameters_of
from spanbench.inputs.ties import Ties
from spanbench.measures.scales import scales_of

SIZES = {
    "amplitude": (0.3, 0.6, 1.3, 1.6, 2.0, 2.5),
    "offset": (-1.5, -0.5, -0.15, 0.15, 0.5, 1.5),
    "smoother": (0.25, 0.5, 0.75),
    "finer": (0.03, 0.1, 0.3, 1.0),
    "bump": (0.5, 1.0, 2.0, 4.0),
    "grid": (0.5, 2.0),
}
MEANINGS = {
    "amplitude": "factor on the distance from the mean",
    "offset": "constant added, in spreads",
    "smoother": "share of the wavenumbers cut off",
    "finer": "fine noise added, in spreads",
    "bump": "height of a narrow bump, in spreads",
    "grid": "factor on the points along each axis",
}
IN_SPREADS = ("offset", "finer", "bump")
BUMP_WIDTH = 0.04  # of the domain
_TAPER = 0.1  # of the domain: what is added dies away over this distance from a fixed value
_MEASURED_ON, _MEASURED_VALUES = 200, 2**20  # the most samples, and values of a channel
_FEWEST_CELLS, _MOST_POINTS = 8, 2**18  # along an axis of a coarser grid, and on a finer one


@dataclass(frozen=True, eq=False)
class _Field:
    """What the training inputs say of one channel, in the terms in which it is moved."""

    channel: Channel
    mean: np.ndarray
    spread: float
    band: tuple[float, float]
    taper: np.ndarray  # for each point, from 0 at a fixed value to 1
    share: float  # of an offset or a bump that it gets, which a tie may change


class Shifts:
    def __init__(
        self, train: Dataset, kinds: Mapping[Any, str] | None = None, within: Within | None = None
    ) -> None:
        self.train, self.grid = train, train.layout_f.grid
        self.channels, self.scales = channels_of(train, kinds), scales_of(self.grid)
        self.ties = Ties(train, self.channels)
        self._fields = [self._measured(channel) for channel in self.channels if channel.is_field]
        # A parameter, or a channel that is constant in space, is one number for each sample.
        self._uniform = {f"channel {c.number}": c for c in self.channels if c.kind == "uniform"}
        self.parameters = parameters_of(self.numbers_of(train), within, kinds)
        self.numbers = {n: each for n, each in self.parameters.items() if not each.is_category}
        if taken := set(self.numbers) & set(SIZES):
            raise InputError(f"a parameter may not be called {min(taken)}, which names a shift")

    def numbers_of(self, data: Dataset) -> dict[str, np.ndarray]:
        numbers = {name: channel.of(data)[:, 0] for name, channel in self._uniform.items()}
        return data.parameters | {
            n: v if (v % 1).any() else v.astype(int) for n, v in numbers.items()
        }

    def set_number(self, data: Dataset, name: str, values: np.ndarray) -> None:
        """Gives each sample of `data` the nearest valid value. NaN leaves a sample as it is."""
        values = np.where(np.isnan(values), self.numbers_of(data)[name], values)
        values = self.numbers[name].valid(values)
        if name in self._uniform:
            self._uniform[name].of(data)[:] = values[:, None]
        else:
            data.parameters[name] = values

    @property
    def sizes(self) -> dict[str, list[float]]:
        """The shifts that apply to these inputs. The size of a parameter is its new value."""
        shaped = [field for field in self._fields if field.channel.kind != "pieces"]
        applies = {"offset": bool(self._fields), "finer": bool(shaped), "bump": bool(shaped)}
        applies["amplitude"] = any(field.channel.kind != "levels" for field in self._fields)
        applies["smoother"] = any(field.band[0] < field.band[1] for field in shaped)
        found = {name: list(SIZES[name]) for name in SIZES if applies.get(name)}
        found["grid"] = [factor for factor in SIZES["grid"] if self._can_regrid(factor)]
        found |= {name: each.untried() for name, each in self.numbers.items()}
        return {name: sizes for name, sizes in found.items() if sizes}

    def usual(self, name: str) -> tuple[float, float]:
        """The least and the largest size that training has."""
        if name in self.numbers:
            return self.numbers[name].low, self.numbers[name].high
        return (1, 1) if name in ("amplitude", "grid") else (0, 0)

    def unit(self, name: str) -> float:
        """What a size of 1 is in the data's own unit. NaN unless one plain channel is moved."""
        is_plain = [f.channel.is_continuous and not f.channel.is_logarithmic for f in self._fields]
        return self._fields[0].spread if name in IN_SPREADS and is_plain == [True] else np.nan

    def notes(self) -> list[str]:
        """What was inferred, in a line for each channel, tie and parameter."""
        said = [f"When shifted, channel {c.number} {c.described()}." for c in self.channels]
        if len(self.channels) == 1:
            said = [f"A shifted input {self.channels[0].described()}."]
        return (
            said
            + self.ties.notes()
            + [line for each in self.numbers.values() for line in each.notes]
        )

    def move(
        self, inputs: Dataset, sizes: Mapping[str, float | np.ndarray], rng: np.random.Generator
    ) -> Dataset:
        """`sizes` has a number for each shift, or one for each sample, where NaN is no shift."""
        if "grid" in sizes:
            return self._regridded(inputs, float(sizes["grid"]))
        each = {name: np.broadcast_to(size, inputs.count)[:, None] for name, size in sizes.items()}
        moved = inputs.with_inputs(inputs.f.astype(float), **inputs.parameters)
        if each.keys() & SIZES.keys():
            bumps = self._bumps(inputs.count, rng) if "bump" in each else np.zeros(1)
            for field in self._fields:
                values = field.channel.of(moved)
                values[:] = self._moved(field, values, each, bumps, rng)
            moved.f[:] = self.ties.kept(moved.f, inputs.f)
        for name in each.keys() & self.numbers.keys():
            self.set_number(moved, name, each[name][:, 0].astype(float))
        return moved

    def has_moved(self, before: Dataset, after: Dataset) -> np.ndarray:
        """For each input. A small shift may leave one with a few levels as it was."""
        if after.f.shape != before.f.shape:
            return np.ones(after.count, bool)
        moved = [after.parameters[name] != values for name, values in before.parameters.items()]
        for channel in self.channels:
            change = np.abs(channel.of(after) - channel.of(before)).max(axis=1)
            moved.append(change > 1e-6 * (channel.high - channel.low))
        return np.any(moved, axis=0)

    def move_at_random(self, inputs: Dataset, rng: np.random.Generator) -> Dataset:
        """Each shift but that of the grid moves half of the inputs, by a random size."""
        count, sizes = inputs.count, {}
        for name, known in self.sizes.items():
            if name == "grid":
                continue
            steps = sorted([*known, *self.usual(name)])
            drawn = np.interp(rng.uniform(0, len(steps) - 1, count), range(len(steps)), steps)
            drawn = rng.choice(known, count) if name == "smoother" else drawn
            sizes[name] = np.where(rng.random(count) < 0.5, drawn, np.nan)
        return self.move(inputs, sizes, rng)

    def _can_regrid(self, factor: float) -> bool:
        """Interpolation would break a tie, blur a few levels, and spread over missing points."""
        train, grid = self.train, self.grid
        is_smooth = all(
            len(np.unique(c.of(train)[0])) > 8 or c.kind == "uniform" for c in self.channels
        )
        has_one_grid = grid.can_resample(grid) and grid.matches(train.layout_u.grid)
        if self.ties or train.mask is not None or not (is_smooth and has_one_grid):
            return False
        is_plain = grid.stated_weights is None or not np.ptp(grid.stated_weights)
        fits = (
            factor * min(grid.shape) >= _FEWEST_CELLS
            and grid.size * factor**grid.dimension <= _MOST_POINTS
        )
        return is_plain and fits

    def _regridded(self, inputs: Dataset, factor: float) -> Dataset:
        old = replace(self.grid, is_located=True)
        assert old.axes is not None
        axes = []
        for nodes, wraps in zip(old.axes, old.periodic, strict=True):
            cells = len(nodes) - (0 if wraps else 1)
            end = nodes[0] + cells * (nodes[1] - nodes[0]) if wraps else nodes[-1]
            axes.append(np.linspace(nodes[0], end, round(factor * cells) + (not wraps), not wraps))
        grid = Grid(points_of(*axes), old.periods, self.grid.is_located, names=old.names)
        moved = inputs.with_inputs(old.resample(inputs.f, grid), **inputs.parameters)
        layouts = {
            name: replace(getattr(inputs, name), grid=grid) for name in ("layout_f", "layout_u")
        }
        moved = replace(moved, **layouts)
        for channel in self.channels:
            channel.of(moved)[:] = channel.bounded(channel.of(moved))
        return moved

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
        added = (size("offset") + size("bump") * bumps) * field.share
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
        rows = evenly(len(values), np.clip(_MEASURED_VALUES // self.grid.size, 30, _MEASURED_ON))
        smooth = self.continuous(channel, values[rows])[0]
        is_plain = channel.kind != "levels" and not channel.is_logarithmic
        mean = (values if is_plain else smooth).mean(axis=0)
        taper = np.ones(self.grid.size)
        if channel.is_fixed.any():
            points = self.grid.coordinates / np.where(self.grid.lengths > 0, self.grid.lengths, 1)
            distances = KDTree(points[channel.is_fixed]).query(points)[0]
            taper = np.sin(np.pi / 2 * np.minimum(distances / min(_TAPER, distances.max()), 1))
        change = smooth - mean
        spread, share = np.sqrt(np.mean(change**2)), self.ties.direction()[channel.number]
        return _Field(channel, mean, float(spread), self.scales.band(change), taper, share)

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


def _rms(values: np.ndarray) -> np.ndarray:
    return np.sqrt(np.mean(values**2, axis=1, keepdims=True))


def _with_rms(values: np.ndarray, rms: np.ndarray) -> np.ndarray:
    return values * rms / np.where(_rms(values) > 0, _rms(values), 1)
