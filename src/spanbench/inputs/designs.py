"""New designs for a design table: inside the training range, at its edges, and past it."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from spanbench.data.datasets import Dataset, joined
from spanbench.errors import InputError
from spanbench.inputs.envelope import Envelope
from spanbench.inputs.parameters import Parameter, Within, parameters_of
from spanbench.words import listed

Values = dict[str, np.ndarray]  # a column for each parameter
# If fewer than one in 200 random designs is valid, new ones are made from the training designs.
_TRIED, _SPARSE = 4000, 0.005
_TIED = 1e-5  # of a parameter's spread: a smaller misfit of a linear relation is rounding
_ROUNDED = 1e-3  # of its range: a tied parameter may miss its value by this, as a rounded one does


@dataclass(frozen=True, eq=False)
class Tie:
    """One parameter that follows from the others, as the last of some fractions does."""

    name: str
    factors: dict[str, float]
    constant: float
    allowed: float  # how far the parameter may be from its `value`

    def value(self, values: Values) -> np.ndarray:
        terms = [factor * values[name] for name, factor in self.factors.items()]
        return self.constant + np.sum(terms, axis=0)

    def is_broken(self, values: Values) -> np.ndarray:
        return np.abs(values[self.name] - self.value(values)) > self.allowed


class Designs:
    """What the training designs say of new ones. `Fields` does the same for inputs with a field."""

    def __init__(
        self,
        train: Dataset,
        kinds: Mapping[Any, str] | None = None,
        within: Within | None = None,
        *,
        is_box: bool = False,
    ) -> None:
        """With `is_box`, a parameter that has two limits is drawn evenly between them."""
        self.train, self.parameters = train, parameters_of(train.parameters, within, kinds)
        if not self.parameters:
            raise InputError("the data has no inputs: load it with f or with parameters")
        self.numbers = {n: p for n, p in self.parameters.items() if not p.is_category}
        free = [name for name, kind in (kinds or {}).items() if kind == "free"]
        varying = [n for n, p in self.numbers.items() if len(p.values) > 1 and n not in free]
        self.ties = _ties({name: train.parameters[name].astype(float) for name in varying})
        tied = [tie.name for tie in self.ties]
        self._boxed = [name for name, each in self.numbers.items() if is_box and is_bounded(each)]
        shaped = set(varying) - {*tied, *self._boxed}
        columns = [place for place, name in enumerate(self.numbers) if name in shaped]
        self.envelope = Envelope.of(self.to_unit(train), columns)

    @cached_property
    def doubt(self) -> str:
        """Why designs from `like_training` flatter a model. It is empty if they do not."""
        rng = np.random.default_rng(0)
        tried = self._from_shares(rng.random((_TRIED, len(self.numbers))), rng)
        if self._is_valid(tried).mean() >= _SPARSE:
            return ""
        return "the training designs fill so little of their range that new ones start from them"

    @property
    def sizes(self) -> dict[str, list[float]]:
        """The values at which each parameter is tested on its own. Tied ones stay in range."""
        tied = {name for tie in self.ties for name in (tie.name, *tie.factors)}
        found = {
            name: [size for size in each.untried() if not self._is_drawn(name, size)]
            for name, each in self.numbers.items()
        }
        return {name: sizes for name, sizes in found.items() if sizes and name not in tied}

    def _is_drawn(self, name: str, value: float) -> bool:
        """Whether new designs take this value: it is in range, and not in a gap that they skip."""
        each, column = self.numbers[name], list(self.numbers).index(name)
        row = np.full((1, len(self.numbers)), each.to_unit(np.array(value)))
        gapped = [view for view in self.envelope.views if view.columns == [column]]
        return each.low <= value <= each.high and all(view.is_among(row) for view in gapped)

    def usual(self, name: str) -> tuple[float, float]:
        return self.numbers[name].low, self.numbers[name].high

    def numbers_of(self, data: Dataset) -> Values:
        return data.parameters

    def notes(self) -> list[str]:
        """What was inferred."""
        names = list(self.numbers)
        said = [line for each in self.numbers.values() for line in each.notes]
        said += [
            f"{tie.name} follows from {listed(tie.factors)}, and does so in every new design."
            for tie in self.ties
        ]
        if views := [" and ".join(names[c] for c in view.columns) for view in self.envelope.views]:
            said.append(
                f"The designs leave part of their range empty in {'; '.join(views)}, so new ones "
                'stay among them. To overrule that, give such a parameter the kind "free".'
            )
        return said

    def like_training(
        self, count: int, rng: np.random.Generator, *, independent: bool = False
    ) -> Dataset:
        """Designs all over the envelope: a Halton sequence, or `independent` random draws."""
        from scipy.stats import qmc

        if self.doubt:
            return self._wandered(count, rng)
        halton, found = qmc.Halton(len(self.numbers) or 1, seed=rng), list[Dataset]()
        while sum(each.count for each in found) < count:
            size = max(count, 256)
            shares = rng.random((size, halton.d)) if independent else halton.random(size)
            drawn = self._from_shares(shares, rng)
            found.append(drawn.subset(self._is_valid(drawn)))
        return joined(found).subset(slice(count))

    def at_edges(self, count: int, rng: np.random.Generator, share: float = 0.5) -> Dataset:
        """Designs with each parameter, by the chance `share`, at an end of its range.

        Where that would leave the envelope, they stop at its edge.
        """
        inside = self.like_training(count, rng, independent=True)
        shape = count, len(self.numbers)
        is_pushed = rng.random(shape) < share
        if self.numbers:
            is_pushed[np.arange(count), rng.integers(shape[1], size=count)] = True
        ends = np.where(rng.random(shape) < 0.5, *self._ranges().T)
        if not (self.envelope.views or self.ties):
            return self._with_numbers(inside, np.where(is_pushed, ends, self._matrix(inside)))
        for place in rng.permutation(shape[1]):  # one at a time, so that none holds the others back
            is_next = is_pushed & (np.arange(shape[1]) == place)
            inside = self._towards(inside, np.where(is_next, ends, self._matrix(inside)))
        return inside

    def near(self, designs: Dataset, rng: np.random.Generator) -> Dataset:
        """Each design moved a random step, which is short for some and long for others."""
        steps = rng.normal(size=(designs.count, len(self.numbers)))
        steps *= 0.5 * 10 ** rng.uniform(-1.3, 0, (designs.count, 1))
        steps *= rng.random(steps.shape) < 0.6
        unit = self.to_unit(designs) + steps
        targets = [
            each.from_unit(unit[:, place]) for place, each in enumerate(self.numbers.values())
        ]
        return self._towards(
            designs, np.reshape(targets, (-1, designs.count)).T.clip(*self._ranges().T)
        )

    def varied(self, count: int, rng: np.random.Generator) -> Dataset:
        """Candidates for a guard to learn from, or to train on: inside, on edges and in corners."""
        third = max(count // 3, 1)
        parts = [self.like_training(count - 2 * (count // 3), rng)]
        parts += [self.at_edges(third, rng), self.at_edges(third, rng, share=0.85)]
        return joined(parts).subset(rng.permutation(count))

    def move(
        self, inputs: Dataset, sizes: Mapping[str, float], rng: np.random.Generator
    ) -> Dataset:
        """The same designs, with each parameter in `sizes` set to that value.

        In an envelope, most designs could never reach an end of the range. There, designs from
        near that end take their place.
        """
        for name, size in sizes.items():
            if any(list(self.numbers).index(name) in view.columns for view in self.envelope.views):
                offered = self.like_training(10 * inputs.count, rng, independent=True)
                nearest = np.argsort(np.abs(offered.parameters[name] - size), kind="stable")
                inputs = offered.subset(nearest[: inputs.count])
        moved = {n: self.numbers[n].valid(np.full(inputs.count, size)) for n, size in sizes.items()}
        return inputs.with_inputs(inputs.f, **(inputs.parameters | moved))

    def has_moved(self, before: Dataset, after: Dataset) -> np.ndarray:
        return np.any([after.parameters[n] != v for n, v in before.parameters.items()], axis=0)

    def to_unit(self, designs: Dataset) -> np.ndarray:
        """(designs, numeric parameters), in which the training range is 0 to 1."""
        columns = [each.to_unit(designs.parameters[name]) for name, each in self.numbers.items()]
        return np.reshape(columns, (len(columns), designs.count)).T

    def coordinates(self, designs: Dataset) -> np.ndarray:
        """`to_unit`, and a column for each category's values, so that distances make sense."""
        flags = [
            designs.parameters[name][:, None] == each.values
            for name, each in self.parameters.items()
            if each.is_category
        ]
        return np.hstack([self.to_unit(designs), *(np.sqrt(0.5) * each for each in flags)])

    def _wandered(self, count: int, rng: np.random.Generator) -> Dataset:
        """Training designs, in which one parameter after another takes a new value if it can."""
        starts = np.flatnonzero(self._is_valid(self.train))
        if not len(starts):
            raise InputError(
                'no new design is valid: widen `within`, or give some parameters the kind "free"'
            )
        designs = self.train.subset(rng.choice(starts, count))
        matrix = self._matrix(designs)
        for place in [*range(len(self.numbers))] * 3:
            offered, moved = self._from_shares(rng.random(matrix.shape), rng), matrix.copy()
            moved[:, place] = self._matrix(offered)[:, place]
            is_valid = self._is_valid(self._with_numbers(designs, moved))
            matrix[is_valid] = moved[is_valid]
        return self._with_numbers(designs, matrix)

    def _ranges(self) -> np.ndarray:
        """(numeric parameters, 2): between which values each is drawn."""
        ends = [p.limits if name in self._boxed else p.allowed for name, p in self.numbers.items()]
        return np.reshape(ends, (-1, 2))

    def _matrix(self, designs: Dataset) -> np.ndarray:
        columns = [designs.parameters[name] for name in self.numbers]
        return np.reshape(columns, (len(columns), designs.count)).T.astype(float)

    def _from_shares(self, shares: np.ndarray, rng: np.random.Generator) -> Dataset:
        """Categories come from a random training design, so only in combinations that occur."""
        matrix = np.empty((len(shares), len(self.numbers)))
        for place, (each, (low, high)) in enumerate(
            zip(self.numbers.values(), self._ranges(), strict=True)
        ):
            if each.is_whole:  # so that the two ends are as likely as any other
                low, high = np.ceil(low) - 0.499, np.floor(high) + 0.499
            if each.is_logarithmic and each.name not in self._boxed:
                matrix[:, place] = low * (high / low) ** shares[:, place]
            else:
                matrix[:, place] = low + (high - low) * shares[:, place]
        parents = self.train.subset(rng.integers(self.train.count, size=len(shares)))
        return self._with_numbers(parents, matrix)

    def _with_numbers(self, designs: Dataset, matrix: np.ndarray) -> Dataset:
        values = dict(designs.parameters)
        for place, (name, each) in enumerate(self.numbers.items()):
            values[name] = each.valid(matrix[:, place])
        for tie in self.ties:
            value = tie.value(values)
            values[tie.name] = (
                np.rint(value).astype(int) if self.numbers[tie.name].is_whole else value
            )
        return designs.with_inputs(np.empty((len(matrix), 0)), **values)

    def _is_valid(self, designs: Dataset) -> np.ndarray:
        (low, high), matrix = self._ranges().T, self._matrix(designs)
        is_in_range = ((low <= matrix) & (matrix <= high)).all(axis=1)
        return is_in_range & self.envelope.contains(self.to_unit(designs))

    def _towards(self, designs: Dataset, targets: np.ndarray) -> Dataset:
        """Each valid design, moved as far towards its target as it can go and stay valid."""
        starts, reached = self._matrix(designs), np.zeros((designs.count, 1))

        def moved(shares: np.ndarray) -> Dataset:
            return self._with_numbers(
                designs, np.where(shares == 1, targets, starts + shares * (targets - starts))
            )

        for step in 0.5 ** np.arange(7):
            further = np.minimum(reached + step, 1)
            reached = np.where(self._is_valid(moved(further))[:, None], further, reached)
            if reached.min() == 1:
                break
        return moved(reached)


def is_bounded(parameter: Parameter) -> bool:
    """Whether the user gave it a limit at both ends."""
    return bool(np.isfinite(parameter.limits).all())


def _ties(columns: Values) -> list[Tie]:
    """Each parameter that is a linear function of those before it, in every training design."""
    ties, independent = [], dict[str, np.ndarray]()
    for name, values in columns.items():
        if independent and len(values) >= len(independent) + 6:
            known = np.column_stack(list(independent.values()))
            centred = (known - known.mean(axis=0)) / known.std(axis=0)
            fitted = np.linalg.lstsq(centred, values - values.mean())[0]
            if np.std(values - centred @ fitted) <= _TIED * values.std():
                is_used = np.abs(fitted) > _TIED * values.std()
                factors = np.where(is_used, fitted / known.std(axis=0), 0)
                named = {n: float(f) for n, f in zip(independent, factors, strict=True) if f}
                constant = float(values.mean() - known.mean(axis=0) @ factors)
                ties.append(Tie(name, named, constant, _ROUNDED * np.ptp(values)))
                continue
        independent[name] = values
    return ties
