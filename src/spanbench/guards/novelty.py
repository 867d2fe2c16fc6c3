"""Is an input like those that a model was trained on? An answer with a stated false-alarm rate.

Novelty is the squared Mahalanobis distance from the training inputs' mean, with each channel and
parameter in its own unit. So it sees direction, amplitude and offset, whatever the data's units.
"""

from dataclasses import dataclass, field, replace

import numpy as np

from spanbench.data.datasets import Dataset
from spanbench.data.groups import Groups, groups_of
from spanbench.data.samples import first_of_each
from spanbench.guards.calibration import Calibration
from spanbench.guards.ellipsoid import Ellipsoid
from spanbench.guards.odd_rows import far_rows, strange_rows
from spanbench.guards.quantities import (
    Quantity,
    find_quantities,
    in_blocks,
    stated_quantities,
    units_of,
    values_of,
)
from spanbench.guards.traits import oddest_trait, traits_of
from spanbench.span.spectrum import precision_of

_NAMED = 8


@dataclass(frozen=True, eq=False)
class InputGuard:
    """It works on `values`: a row for each query, of its fields and then its `parameters`."""

    parameters: list[str]
    quantities: list[Quantity] = field(repr=False)
    units: np.ndarray = field(repr=False)  # of each column
    ellipsoid: Ellipsoid = field(repr=False)
    # Among thousands of directions one number would drown, so a parameter or a channel that is
    # constant in space is judged alone too. A row for each: its column, mean and unit of novelty.
    numbers: np.ndarray = field(repr=False)
    ranges: np.ndarray = field(repr=False)  # the least and the largest of `traits_of` in training
    calibration: Calibration
    odd_rows: np.ndarray  # the training rows that do not set the threshold
    notes: list[str]  # what was inferred, and why the stated rate may not hold

    @classmethod
    def fit(cls, train: Dataset, stated: Groups | None = None) -> "InputGuard":
        """`stated` says which samples belong together, in place of what is found."""
        numeric = {name: v for name, v in train.parameters.items() if v.dtype.kind != "U"}
        data, parameters = replace(train, parameters=numeric), list(numeric)
        values, grouping = values_of(data, parameters), stated or groups_of(data)
        groups = grouping.numbers
        is_far = far_rows(values, stated_quantities(data), groups)
        rows = np.flatnonzero(~is_far)
        usual = data.subset(rows) if is_far.any() else data
        values = values_of(usual, parameters) if is_far.any() else values
        quantities = find_quantities(usual)
        units = units_of(values, quantities)
        units[: data.f.shape[1]] /= np.sqrt(_relative_weights(data))
        traits = np.concatenate([traits_of(block, quantities) for block in in_blocks(values)])
        scaled = values / units if np.ptp(units) else values.astype(float, copy=False)

        is_first = _is_first(scaled, groups[rows])
        if not is_first.all():
            rows, scaled, traits = rows[is_first], scaled[is_first], traits[is_first]
        trajectory = None if grouping.are_single else groups[rows]
        ellipsoid = Ellipsoid.fit(scaled)
        held_out = ellipsoid.held_out(scaled, trajectory)
        is_usual = ~strange_rows(held_out, groups[rows])
        calibration = Calibration.of(held_out[is_usual], groups[rows][is_usual], grouping.counted)
        ranges = np.array([traits[is_usual].min(axis=0), traits[is_usual].max(axis=0)])

        columns = [quantities[place].columns[0] for place in np.flatnonzero(ranges[1, :, 1] == 0)]
        numbers = _numbers(
            scaled, columns if len(quantities) > 1 else [], trajectory, float(np.median(held_out))
        )
        far, strange = np.flatnonzero(is_far), rows[~is_usual]
        notes = _notes(data, quantities, far, strange) + ([grouping.note] if grouping.note else [])
        odd = np.union1d(far, strange)
        return cls(
            parameters, quantities, units, ellipsoid, numbers, ranges, calibration, odd, notes
        )

    def novelty(self, data: Dataset) -> np.ndarray:
        """Infinite for a sample that holds NaN."""
        return self.novelties(values_of(data, self.parameters), (1.0,))[:, 0]

    def novelties(self, values: np.ndarray, floors: tuple[float, ...]) -> np.ndarray:
        """A column for each of `floors`. Higher ones overlook more of what is new but small."""
        with np.errstate(over="ignore", invalid="ignore"):
            scaled = values / self.units if np.ptp(self.units) else values
            found = self.ellipsoid.distances(scaled, floors)
            for column, mean, unit in self.numbers:
                found = np.fmax(found, ((scaled[:, [int(column)]] - mean) / unit) ** 2)
        return found

    @property
    def usual_threshold(self) -> float:
        """At 1% false alarms, or the lowest rate there is."""
        return self.calibration.threshold(self.calibration.usual_rate)

    def is_familiar(self, data: Dataset) -> np.ndarray:
        return self.novelty(data) <= self.usual_threshold

    def usual(self, train: Dataset) -> Dataset:
        """The set that the guard was fitted to, less its odd rows."""
        rows = np.setdiff1d(np.arange(len(train.f)), self.odd_rows)
        return train.subset(rows) if len(self.odd_rows) else train

    def with_numbers(self, data: Dataset) -> Dataset:
        """The data with one more parameter for each channel that is constant in space.

        Such a channel is one number for each sample. So is a lone column of flat rows.
        """
        found = {}
        for quantity, low, high in zip(self.quantities, *self.ranges, strict=True):
            is_one_number = high[1] == 0 and low[0] < high[0]  # no amplitude, and its mean varies
            if is_one_number and quantity.name not in self.parameters:
                found[quantity.name or "channel 0"] = data.f[:, quantity.columns[0]]
        return replace(data, parameters=data.parameters | found)

    def reasons(self, data: Dataset, novelty: np.ndarray, is_refused: np.ndarray) -> list[str]:
        """For each refused row, what sets it apart from the training inputs. Empty for others."""
        found, refused = [""] * data.count, np.flatnonzero(is_refused)
        if not len(refused):
            return found
        rows = values_of(data.subset(refused), self.parameters)
        for number, row, traits, distance in zip(
            refused, rows, traits_of(rows, self.quantities), novelty[refused], strict=True
        ):
            if not np.isfinite(row).all():
                found[number] = "holds NaN or infinity"
            elif not (np.isfinite(distance) and np.isfinite(traits).all()):
                found[number] = f"holds a value of {row[np.abs(row).argmax()]:.3g}"
            else:
                trait = oddest_trait(traits, self.ranges, self.quantities)
                found[number] = trait or self._shape(row, distance)
        return found

    def _shape(self, row: np.ndarray, novelty: float) -> str:
        """The reason for a row whose mean, amplitude and roughness are all familiar."""
        ellipsoid = self.ellipsoid
        offset = (row / self.units - ellipsoid.mean) / ellipsoid.unit
        seen = ellipsoid.spreads**2 / (1 + ellipsoid.spreads**2)
        unseen = offset - (ellipsoid.axes @ offset * seen) @ ellipsoid.axes
        if unseen @ unseen <= novelty / 2:
            times = novelty / max(self.calibration.typical, 1e-300)
            return f"a mix of familiar shapes, with {times:.3g} times the usual novelty"
        most = max(self.quantities, key=lambda each: np.sum(unseen[each.columns] ** 2))
        share = np.linalg.norm(unseen) / np.linalg.norm(offset)
        where = f", mostly in {most.name}" if most.name else ""
        return f"{share:.1%} of it is a shape that no training input has{where}"


def as_inputs(rows: np.ndarray) -> Dataset:
    """Plain rows, of which nothing more is known."""
    return replace(Dataset.of(rows, rows), u=rows[:, :0], precision=precision_of(rows))


def _relative_weights(data: Dataset) -> np.ndarray | float:
    """How much each value of f counts, beside the mean. On an even grid all count alike."""
    grid = data.layout_f.grid
    if grid.is_even and grid.stated_weights is None:
        return 1.0
    return (grid.weights / grid.weights.mean()).clip(1e-6).repeat(data.channels[0])


def _is_first(rows: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """Flags all but repeats, since a sample or trajectory that is held out must leave no copy."""
    names, index, sizes = np.unique(groups, return_inverse=True, return_counts=True)
    if len(names) == len(rows):
        return first_of_each(rows) == np.arange(len(rows))
    sums = np.add.reduceat(rows[np.argsort(index, kind="stable")], np.cumsum(sizes) - sizes)
    return (first_of_each(sums) == np.arange(len(names)))[index]


def _numbers(
    rows: np.ndarray, columns: list[int], groups: np.ndarray | None, usual: float
) -> np.ndarray:
    """`InputGuard.numbers`. Training's most extreme value gets half the `usual` novelty."""
    found = []
    for column in columns:
        values = rows[:, [column]]
        if np.ptp(values) > 0 and 0 < usual < np.inf:
            line = Ellipsoid.fit(values)
            furthest = np.sqrt(line.held_out(values, groups).max()) * values.std()
            found.append([column, line.mean.item(), furthest / np.sqrt(usual / 2)])
    return np.reshape(found, (-1, 3))


def _notes(
    data: Dataset, quantities: list[Quantity], far: np.ndarray, strange: np.ndarray
) -> list[str]:
    notes = []
    if guessed := [each.name for each in quantities if each.is_guessed]:
        notes.append(
            f"The columns differ so much in size that the guard gives each of these its own unit: "
            f"{'; '.join(guessed)}. To state the channels instead, load the data with its axes."
        )
    if len(far):
        notes.append(
            f"The guard leaves out training {_rows(far)}, with values far beyond all the others. "
            "Look for a fill value or a run that blew up."
        )
    if len(strange):
        notes.append(
            f"No other sample is like training {_rows(strange)}, so the guard sets its threshold "
            "by the rest. Queries as rare as that are refused on top of the stated rate."
        )
    return notes


def _rows(numbers: np.ndarray) -> str:
    more = f" and {len(numbers) - _NAMED:,} more" if len(numbers) > _NAMED else ""
    return ("row " if len(numbers) == 1 else "rows ") + ", ".join(map(str, numbers[:_NAMED])) + more
