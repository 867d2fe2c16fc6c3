"""Is a design one that the training table vouches for? If not, which parameter is at fault?"""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from spanbench.data.datasets import Dataset
from spanbench.inputs.designs import Designs
from spanbench.inputs.parameters import Parameter
from spanbench.words import listed

_MARGIN = 0.03  # of the range, at most: random designs stop short of the ends of their box
_TIED = 1e-3  # of its range: a tied parameter may miss its value by this, as a rounded one does


@dataclass(frozen=True, eq=False)
class DesignGuard:
    """What `InputGuard` is for fields. It is stored as the training designs themselves."""

    train: Dataset  # without its solutions
    kinds: dict[Any, str]
    within: dict[str, Any]
    notes: list[str] = field(default_factory=list)

    @cached_property
    def designs(self) -> Designs:
        return Designs(self.train, self.kinds, self.within)

    def usual(self, train: Dataset) -> Dataset:
        return train

    def novelty(self, data: Dataset) -> np.ndarray:
        """The distance to the nearest training design, where each range counts 1."""
        points = self.designs.coordinates(data)
        is_finite = np.isfinite(points).all(axis=1)
        return np.where(
            is_finite, self._tree.query(np.nan_to_num(points, posinf=0, neginf=0))[0], np.inf
        )

    def is_familiar(self, data: Dataset) -> np.ndarray:
        return np.array([not reason for reason in self.refusals(data)], bool)

    def refusals(self, data: Dataset) -> list[str]:
        """For each design, why it is refused whatever the model. Empty if it is not."""
        designs = self.designs
        found = impossible(list(designs.parameters.values()), data)
        for name, each in designs.numbers.items():
            values, shares = data.parameters[name], each.to_unit(data.parameters[name])
            margin = min(2 / len(each.values), _MARGIN) if len(each.values) > 12 else 1e-6
            has_other_sign = ((values < 0) & (each.low >= 0)) | ((values > 0) & (each.high <= 0))
            has_other_sign |= (values == 0) & (each.low * each.high > 0)
            for row in np.flatnonzero(
                ~(np.abs(shares - 0.5) <= 0.5 + margin) | has_other_sign | _differs(each, values)
            ):
                found[row] = (
                    found[row] or f"{name} is {values[row]:g}, where training has {_range(each)}"
                )
            for row in np.flatnonzero(each.is_whole & (values != np.rint(values))):
                found[row] = found[row] or f"{name} is {values[row]:g}, and must be a whole number"
        for tie in designs.ties:
            values, each = data.parameters[tie.name], designs.numbers[tie.name]
            expected = tie.value(data.parameters)
            for row in np.flatnonzero(np.abs(values - expected) > _TIED * (each.high - each.low)):
                found[row] = found[row] or (
                    f"{tie.name} is {values[row]:g}, where {listed(tie.factors)} make it "
                    f"{expected[row]:g} in every training design"
                )
        rows, names = np.flatnonzero([not reason for reason in found]), list(designs.numbers)
        for row, columns in zip(
            rows, designs.envelope.holes(designs.to_unit(data.subset(rows))), strict=True
        ):
            if columns:
                places = [f"{names[c]} = {data.parameters[names[c]][row]:g}" for c in columns]
                found[row] = (
                    f"it lies in a hole of the design: no training design is near {listed(places)}"
                )
        return found

    @cached_property
    def _tree(self) -> Any:
        from scipy.spatial import KDTree

        return KDTree(self.designs.coordinates(self.train))


def impossible(parameters: list[Parameter], data: Dataset) -> list[str]:
    """For each sample, a parameter that is past a limit or of an unknown category, in words."""
    found = [""] * data.count
    for each in reversed(parameters):
        values, name = data.parameters[each.name], each.name
        if each.is_category:
            for row in np.flatnonzero(~np.isin(values, each.values)):
                found[row] = (
                    f"{name} is {str(values[row])!r}, where training has {listed(each.values)}"
                )
            continue
        low, high = each.limits
        for row in np.flatnonzero((values < low) | (values > high)):
            found[row] = f"{name} is {values[row]:g}, outside its limits of {low:g} to {high:g}"
        for row in np.flatnonzero(~np.isfinite(values)):
            found[row] = f"{name} is not a finite number"
    return found


def _differs(parameter: Parameter, values: np.ndarray) -> np.ndarray:
    """For a parameter that has one value in training, whether each of `values` is another."""
    return (len(parameter.values) == 1) & ~np.isclose(values, parameter.low, 1e-6, 0)


def _range(parameter: Parameter) -> str:
    low, high = parameter.low, parameter.high
    return f"only {low:.4g}" if low == high else f"{low:.4g} to {high:.4g}"
