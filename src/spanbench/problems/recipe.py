"""What decides a generated dataset: a `Recipe` for the experiment, and a `Case` for the one set."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from spanbench.problems.equation import Equation, equation_class
from spanbench.problems.spaces import Space

MAX_GRID = 1024
MAX_GRID_2D = 64  # of the training grid
MAX_VALUES = 50_000_000  # samples times nodes, in one set


@dataclass(frozen=True)
class Recipe:
    experiment: str = "poisson"  # keys the random streams
    equation: str = "poisson"  # a module of `equations`
    n_grid: int = 22
    k: float = 1.0  # for the equations that have it
    arguments: dict[str, Any] = field(default_factory=dict)  # the equation's others
    coefficients: str = "symmetric"
    normalization: str = "space"
    set_size: int = 10_000  # of the set whose norm `normalization: set` makes one
    noise_level: float = 0.0
    trajectory_steps: int = 1  # for an equation in time: the pairs that follow from each start
    families: dict[str, str] = field(default_factory=dict)  # the user's own, and their sources

    @property
    def nodes(self) -> np.ndarray:
        return equation_of(self).nodes()

    @property
    def physics(self) -> dict[str, Any]:
        """What must agree for results on two sets to be comparable."""
        keys = ("equation", "n_grid", "k", "coefficients", "normalization", "noise_level")
        in_time = {"trajectory_steps": self.trajectory_steps} if self.trajectory_steps > 1 else {}
        return {key: getattr(self, key) for key in keys} | in_time

    def for_role(self, role: str) -> "Recipe":
        """Test sets are clean."""
        return replace(self, noise_level=0.0) if role == "test" else self

    def without_dolfinx(self) -> "Recipe":
        """For the same numbers by the Green's function, where there is a choice."""
        return replace(
            self, arguments={k: v for k, v in self.arguments.items() if k != "fem_solver"}
        )

    def space(self, name: str) -> Space:
        return equation_of(self).space(name, self.families)


@dataclass(frozen=True)
class Case:
    """One set of an experiment: a space's functions, perhaps larger or on another grid."""

    space: str
    amplitude: float = 1.0
    n_grid: int = 0  # 0 for the training grid

    KEY = r"a[\d.e+-]+|n\d+"

    @classmethod
    def from_key(cls, space: str, key: str) -> "Case":
        if key.startswith("a"):
            return cls(space, amplitude=float(key[1:]))
        return cls(space, n_grid=int(key[1:] or 0))

    @property
    def key(self) -> str:
        """In the names of files, such as `a2` or `n44`. Empty for a set like the training data."""
        if self.n_grid:
            return f"n{self.n_grid}"
        return "" if self.amplitude == 1 else f"a{self.amplitude:g}"


def equation_of(recipe: Recipe) -> Equation:
    kind = equation_class(recipe.equation)
    diffusivity: dict[str, Any] = {"k": recipe.k} if hasattr(kind, "k") else {}
    return kind(n_grid=recipe.n_grid, **diffusivity, **recipe.arguments)
