"""Samples that each lie on points of their own, such as a mesh for each design."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from spanbench.data.datasets import Dataset, as_table


@dataclass(frozen=True, eq=False, repr=False)
class Meshes:
    """A `Dataset` of one sample for each mesh. They share their channels and parameters' names.

    Point 17 of one sample has nothing to do with point 17 of another, even if their counts agree.
    """

    parts: list[Dataset]
    meta: dict[str, Any] = field(default_factory=dict)  # as for a `Dataset`
    trajectory = None

    def __repr__(self) -> str:
        return "\n  ".join([f"Meshes({self.count:,} samples)", *self.meta.get("read", [])])

    @property
    def count(self) -> int:
        return len(self.parts)

    @property
    def parameters(self) -> dict[str, np.ndarray]:
        return {
            name: np.concatenate([part.parameters[name] for part in self.parts])
            for name in self.parts[0].parameters
        }

    @property
    def inputs(self) -> Any:
        """Each sample's f in the user's axes. If there is none, the table of parameters."""
        if self.parts[0].is_table:
            return as_table(self.parameters) if self.parameters else None
        return [part.inputs[0] for part in self.parts]

    @property
    def outputs(self) -> list[np.ndarray]:
        return [part.outputs[0] for part in self.parts]

    @property
    def x(self) -> list[np.ndarray]:
        return [part.x for part in self.parts]

    @property
    def weights(self) -> list[np.ndarray]:
        return [part.weights for part in self.parts]

    @property
    def is_solved(self) -> bool:
        return self.parts[0].is_solved

    def subset(self, rows: np.ndarray | slice | list[int]) -> "Meshes":
        return replace(self, parts=[self.parts[row] for row in np.arange(self.count)[rows]])


Data = Dataset | Meshes  # whatever `spanbench.load` gives
