"""What every equation offers. The equation `name` is the `EQUATION` of `equations/name.py`."""

import pkgutil
from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from importlib import import_module
from typing import ClassVar

import numpy as np

from spanbench.core.datasets import Basis
from spanbench.core.grids import Grid
from spanbench.problems import equations, spaces
from spanbench.problems.forcings import Forcings

# The two modules that serve a user's own equations: a two-point problem, and a solver.
TWO_POINT, OWN_SOLVER = "custom", "own_solver"


@dataclass(frozen=True)
class Equation:
    """Its physics are its fields. It is either a `LinearEquation` or a `SolvedEquation`."""

    n_grid: int = 22  # intervals along each axis of the training grid
    dimension: int = 1
    # Which of the models' `needs` its data meets.
    offers: ClassVar[tuple[str, ...]] = ("arrays", "coordinates", "even grid")
    needs_dolfinx: ClassVar[bool] = False

    def nodes(self, n_grid: int = 0) -> np.ndarray:
        """Along one axis, of the training grid or of one with `n_grid` intervals."""
        return np.linspace(0, 1, (n_grid or self.n_grid) + 1)

    def grid(self, n_grid: int = 0) -> Grid:
        return Grid.even([len(self.nodes(n_grid))] * self.dimension)

    def space(self, name: str, own_families: Mapping[str, str]) -> spaces.Space:
        return spaces.space(name, self.nodes(), own_families)


class LinearEquation(Equation, ABC):
    """One solve for each basis function of a space gives every sample."""

    @abstractmethod
    def solve_basis(self, space: spaces.Space, nodes: np.ndarray) -> Basis:
        """The space's functions and their solutions, on the grid with `nodes` along each axis."""


class SolvedEquation(Equation, ABC):
    """Each sample is solved by itself."""

    @abstractmethod
    def solve(self, inputs: Forcings, nodes: np.ndarray) -> tuple[np.ndarray, float]:
        """Flat rows of u on the grid with `nodes` along each axis, and their relative error."""


def equation_class(name: str) -> type[Equation]:
    return import_module(f"{equations.__name__}.{name}").EQUATION


def built_in_equations() -> list[str]:
    names = [module.name for module in pkgutil.iter_modules(equations.__path__)]
    return [name for name in names if name not in (TWO_POINT, OWN_SOLVER)]
