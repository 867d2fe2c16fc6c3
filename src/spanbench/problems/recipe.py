"""Everything that decides a generated dataset, apart from its space, seed and size."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from spanbench.problems.spaces import Space, space

MAX_GRID = 1024
MAX_VALUES = 50_000_000  # samples times nodes, in one set


@dataclass(frozen=True)
class Recipe:
    experiment: str = "poisson"  # keys the random streams
    equation: str = "poisson"  # a module of `equations`
    n_grid: int = 22
    k: float = 1.0
    coefficients: str = "symmetric"
    normalization: str = "space"
    set_size: int = 10_000  # of the set whose norm `normalization: set` makes one
    noise_level: float = 0.0
    fem_solver: str = "exact"
    families: dict[str, str] = field(default_factory=dict)
    operator: str = ""  # the file that holds a user's equation, solved
    solver: str = ""  # or their own `solve`, as FILE.py:FUNCTION,
    dimension: int = 1  # and the dimension of its fields
    # A test set may have the same functions at another amplitude, or sampled on another grid.
    amplitude: float = 1.0
    sample_grid: int = 0

    @property
    def nodes(self) -> np.ndarray:
        return np.linspace(0, 1, (self.sample_grid or self.n_grid) + 1)

    @property
    def physics(self) -> dict[str, Any]:
        """What must agree for results on two sets to be comparable."""
        keys = ("equation", "n_grid", "k", "coefficients", "normalization", "noise_level")
        return {key: getattr(self, key) for key in keys}

    def for_role(self, role: str) -> "Recipe":
        """Test sets are clean."""
        return replace(self, noise_level=0.0) if role == "test" else self

    def space(self, name: str) -> Space:
        return space(name, np.linspace(0, 1, self.n_grid + 1), self.families)
