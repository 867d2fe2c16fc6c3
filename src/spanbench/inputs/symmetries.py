"""A lower bound on a model's error that takes no solve.

If T is a symmetry of the equation that keeps distances, the errors of a model M on f and on Tf add
up to at least |M(Tf) - T M(f)|. So one of the two is at least half that gap. The reverse does not
hold: a model that is built with a symmetry never disagrees under it, however wrong it is.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from spanbench.data.datasets import Dataset
from spanbench.data.layouts import Layout
from spanbench.errors import InputError
from spanbench.inputs.channels import Channel
from spanbench.measures.errors import ratio
from spanbench.measures.weights import Weights
from spanbench.words import unknown

NAMES = ("translate", "reflect", "reflect-odd", "transpose", "linear")
_ROUNDING = 1e-7  # of the largest channel: a smaller one may be noise, which bounds nothing
Apply = Callable[[Dataset], np.ndarray]  # a model or a solver: rows of u for a set's inputs
Move = Callable[[np.ndarray, Layout], np.ndarray]  # of rows


@dataclass(frozen=True, eq=False)
class Comparison:
    expected: Dataset  # the moved inputs, with the answers that the symmetry expects
    given: np.ndarray  # the answers that were given for them
    terms: int = 2  # the answers that share the blame for a gap

    def bound(self) -> np.ndarray:
        """On the relative L2 error of the worst of those answers, in its worst channel.

        The solution is not known, and may be larger than the answer by as much as the error.
        """
        weights = Weights.of(self.expected)
        share = weights.rms(self.given, less=self.expected.u) / self.terms
        sizes = weights.rms(self.expected.u)
        sizes = np.maximum(sizes, _ROUNDING * sizes.max(axis=1, keepdims=True))
        return np.nan_to_num(ratio(share, share + sizes), nan=1).max(axis=1)


@dataclass(frozen=True, eq=False)
class Symmetry:
    name: str
    move_f: Move
    move_u: Move
    solves = 1  # for each input that it is checked on

    def compare(self, apply: Apply, inputs: Dataset, u: np.ndarray) -> Comparison:
        """`u` is what `apply` gave for `inputs`."""
        moved = inputs.with_inputs(self.move_f(inputs.f, inputs.layout_f), **inputs.parameters)
        expected = replace(moved, u=self.move_u(u, inputs.layout_u))
        return Comparison(expected, apply(moved))


@dataclass(frozen=True, eq=False)
class Linearity:
    """The solution for a sum of two inputs is the sum of their solutions."""

    channels: list[Channel]
    name = "linear"
    solves = 2

    def compare(self, apply: Apply, inputs: Dataset, u: np.ndarray) -> Comparison:
        other, both = (inputs.with_inputs(inputs.f.copy(), **inputs.parameters) for _ in range(2))
        for channel in self.channels:
            if channel.is_field:  # any other is a coefficient of the equation, and stays
                channel.of(other)[:] = np.roll(channel.of(inputs), 1, axis=0)
                channel.of(both)[:] += channel.of(other)
        return Comparison(replace(both, u=u + apply(other)), apply(both), terms=3)


Symmetries = Sequence[Symmetry | Linearity]


def symmetries_of(given: Any, data: Dataset, channels: list[Channel]) -> Symmetries:
    """From names and pairs of functions. One name may stand for several moves."""
    is_one = isinstance(given, str) or (len(given or ()) == 2 and all(map(callable, given)))
    found: list[Symmetry | Linearity] = []
    for each in [given] if is_one else given or ():
        if each == "linear":
            found.append(Linearity(channels))
        elif isinstance(each, str):
            found += _named(each, data, channels)
        else:
            found.append(_users(each, data))
    return found


def disagreement(
    symmetries: Symmetries, apply: Apply, inputs: Dataset, u: np.ndarray
) -> np.ndarray:
    """For each input, the highest of the symmetries' lower bounds."""
    return np.max([each.compare(apply, inputs, u).bound() for each in symmetries], axis=0)


def doubt_from_data(symmetry: Symmetry | Linearity, train: Dataset) -> float:
    """With no solver to ask: how far the mean solution moves, if the mean input stays. Else 0.

    Inputs that are drawn symmetrically have a symmetric mean solution, up to chance.
    """
    if isinstance(symmetry, Linearity) or not train.is_solved:
        return 0
    samples = len(train.f) if train.trajectory is None else len(np.unique(train.trajectory))

    def over_chance(rows: np.ndarray, move: Move, layout: Layout) -> tuple[float, float]:
        mean, some = rows.mean(axis=0, keepdims=True), rows[:: 1 + len(rows) // 100]
        change = np.linalg.norm(move(mean, layout) - mean)
        chance = np.sqrt(np.sum((move(some, layout) - some).var(axis=0)) / samples)
        return float(ratio(change, chance)), float(ratio(change, np.linalg.norm(mean)))

    in_f, _ = over_chance(train.f, symmetry.move_f, train.layout_f)
    in_u, share = over_chance(train.u, symmetry.move_u, train.layout_u)
    return share if samples >= 20 and in_f < 3 and in_u > 6 else 0


def _named(name: str, data: Dataset, channels: list[Channel]) -> Iterator[Symmetry]:
    grid, grid_u = data.layout_f.grid, data.layout_u.grid
    if name not in NAMES:
        raise InputError(f"{unknown('symmetry', name, list(NAMES))}, or a pair of functions")
    if not (grid.is_even and grid.matches(grid_u)):
        raise InputError(
            f"the symmetry {name} needs f and u on one even grid; or give two functions"
        )
    if data.mask is not None:
        raise InputError(f"the symmetry {name} would move the missing points; give two functions")
    if name == "translate" and not any(grid.periodic):
        raise InputError("the symmetry translate needs a periodic axis: load the data as periodic")
    if name == "transpose" and not (grid.dimension > 1 and _is_square(data)):
        raise InputError("the symmetry transpose needs x and y with the same points")
    # A model's coordinates are no part of the physics, so they stay. Nor does a coefficient flip.
    stays = [channel.number for channel in channels if _is_coordinate(channel, data)]
    signs_f = np.array([-1 if channel.kind == "free" else 1 for channel in channels])
    if name == "reflect-odd" and signs_f.min() > 0:
        raise InputError("reflect-odd changes the inputs' sign, and no channel has both signs")
    for move in _moves(name, data):
        is_odd = name == "reflect-odd"
        yield Symmetry(
            name,
            _of_rows(move, signs_f if is_odd else 1, stays),
            _of_rows(move, -1 if is_odd else 1, []),
        )


def _moves(name: str, data: Dataset) -> Iterator[Callable[[np.ndarray], np.ndarray]]:
    """Of fields, which are (samples, *grid, channels)."""
    grid = data.layout_f.grid
    axes = np.arange(1, 1 + grid.dimension)
    if name == "transpose":
        yield lambda fields: fields.swapaxes(1, 2)
    elif name == "translate":
        for share in (0.14, 0.38):  # by odd numbers of cells, which no stride of a network divides
            cells = (np.array(grid.shape) * share // 2 * 2 + 1).astype(int) * grid.periodic
            yield partial(np.roll, shift=tuple(cells), axis=tuple(axes))
    else:
        for axis, wraps in zip(axes, grid.periodic, strict=True):
            order = -np.arange(grid.shape[axis - 1]) - (0 if wraps else 1)
            yield partial(np.take, indices=order, axis=axis)


def _of_rows(move: Callable[[np.ndarray], np.ndarray], signs: Any, stays: list[int]) -> Move:
    def moved(rows: np.ndarray, layout: Layout) -> np.ndarray:
        fields = move(layout.fields(rows)) * signs
        fields[..., stays] = layout.fields(rows)[..., stays]
        return fields.reshape(len(rows), -1)

    return moved


def _users(pair: Any, data: Dataset) -> Symmetry:
    """Two functions of a batch in the user's axes: one moves inputs, and the other solutions."""
    if not (isinstance(pair, tuple | list) and len(pair) == 2 and all(map(callable, pair))):
        raise InputError(f"a symmetry is one of {', '.join(NAMES)}, or a pair of functions")
    name = getattr(pair[0], "__name__", "own").strip("<>")

    def of_rows(function: Callable[[np.ndarray], Any]) -> Move:
        def moved(rows: np.ndarray, layout: Layout) -> np.ndarray:
            given = function(layout.arrange(rows).copy())
            return layout.read(given, f"the result of the symmetry {name}").astype(float)

        return moved

    symmetry = Symmetry(name, *map(of_rows, pair))
    before = np.random.default_rng(0).normal(size=(2, data.layout_u.size))
    distances = [
        np.linalg.norm(u[0] - u[1]) for u in (before, symmetry.move_u(before, data.layout_u))
    ]
    if distances[1] > 1.01 * distances[0]:
        raise InputError(f"the symmetry {name} stretches solutions, so it bounds no error")
    return symmetry


def _is_square(data: Dataset) -> bool:
    grid = data.layout_f.grid
    sides = zip(
        grid.shape, grid.periodic, np.round(grid.lengths / grid.lengths.max(), 5), strict=True
    )
    return len(set(list(sides)[:2])) == 1


def _is_coordinate(channel: Channel, data: Dataset) -> bool:
    """It is the same in every sample, and rises evenly along an axis."""
    values = channel.of(data)[0]
    if channel.kind != "fixed" or not np.ptp(values):
        return False
    return any(
        abs(np.corrcoef(values, x)[0, 1]) > 1 - 1e-6 for x in data.layout_f.grid.coordinates.T
    )
