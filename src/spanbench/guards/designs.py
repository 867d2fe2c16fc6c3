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
_BELOW = 0.25  # of its range in decades: how far a field's parameter may lie below that range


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
        distances = self._tree.query(np.nan_to_num(points, posinf=0, neginf=0))[0]
        return np.where(np.isfinite(points).all(axis=1), distances, np.inf)

    def is_familiar(self, data: Dataset) -> np.ndarray:
        return np.array([not reason for reason in self.refusals(data)], bool)

    def refusals(self, data: Dataset) -> list[str]:
        """For each design, why it is refused whatever the model. Empty if it is not."""
        designs = self.designs
        found = impossible(list(designs.parameters.values()), data)
        for name, each in designs.numbers.items():
            values, known = data.parameters[name], _range(each)
            for row in np.flatnonzero(_is_outside(each, values)):
                found[row] = found[row] or f"{name} is {values[row]:g}, where training has {known}"
            for row in np.flatnonzero(each.is_whole & (values != np.rint(values))):
                found[row] = found[row] or f"{name} is {values[row]:g}, and must be a whole number"
        for tie in designs.ties:
            values, expected = data.parameters[tie.name], tie.value(data.parameters)
            for row in np.flatnonzero(tie.is_broken(data.parameters)):
                found[row] = found[row] or (
                    f"{tie.name} is {values[row]:g}, where {listed(tie.factors)} make it "
                    f"{expected[row]:g} in every training design"
                )
        rows, names = np.flatnonzero([not reason for reason in found]), list(designs.numbers)
        holes = designs.envelope.holes(designs.to_unit(data.subset(rows)))
        for row, columns in zip(rows, holes, strict=True):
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


def off_scale(parameters: list[Parameter], data: Dataset) -> list[str]:
    """For each sample, a parameter with a sign that training lacks, or too small by decades.

    Novelty misses these, since such a value can lie close to all the training values.
    """
    found = [""] * data.count
    for each in reversed(parameters):
        if each.is_category:
            continue
        values = data.parameters[each.name]
        is_off = each.has_other_sign(values)
        if each.is_logarithmic:
            is_off |= (values <= 0) | (each.to_unit(values) < -_BELOW)
        for row in np.flatnonzero(is_off):
            found[row] = f"{each.name} is {values[row]:g}, where training has {_range(each)}"
    return found


def _is_outside(parameter: Parameter, values: np.ndarray) -> np.ndarray:
    """Flags the values that lie past the training range, or have a sign that it lacks."""
    count, signs = len(parameter.values), np.sign(values)
    if count == 1:
        return ~np.isclose(values, parameter.low, 1e-6, 0)
    margin = min(2 / count, _MARGIN) if count > 12 else 1e-6
    is_in_range = np.abs(parameter.to_unit(values) - 0.5) <= 0.5 + margin
    return ~is_in_range | (signs < np.sign(parameter.low)) | (signs > np.sign(parameter.high))


def _range(parameter: Parameter) -> str:
    low, high = parameter.low, parameter.high
    return f"only {low:.4g}" if low == high else f"{low:.4g} to {high:.4g}"
