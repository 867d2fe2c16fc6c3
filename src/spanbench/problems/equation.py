"""What every equation offers. The equation `name` is the `EQUATION` of `equations/name.py`."""

import pkgutil
from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, replace
from importlib import import_module
from typing import ClassVar

import numpy as np

from spanbench.data.datasets import Basis
from spanbench.data.grids import Grid
from spanbench.problems import equations, spaces
from spanbench.problems.forcings import Forcings

# The two modules that serve a user's own equations: a two-point problem, and a solver.
TWO_POINT, OWN_SOLVER = "custom", "own_solver"


@dataclass(frozen=True)
class Equation:
    """Its physics are its fields. Each is linear, solved or stepped: see the classes below."""

    n_grid: int = 22  # intervals along each axis of the training grid
    dimension: int = 1
    # Which of the models' `needs` its data meets.
    offers: ClassVar[tuple[str, ...]] = ("arrays", "coordinates", "even grid")
    needs_dolfinx: ClassVar[bool] = False
    usual_spaces: ClassVar[tuple[str, ...]] = spaces.PAPER_SPACES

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


@dataclass(frozen=True)
class SteppedEquation(Equation, ABC):
    """An equation in time, on a periodic line or square. A sample is a state and the next one.

    The grid leaves out its end point, so `n_grid` counts its points as well as its intervals.
    """

    length: float = 1.0  # of the domain along each axis
    time: float = 1.0  # of one step
    offers = (*Equation.offers, "time")
    usual_spaces: ClassVar[tuple[str, ...]] = (
        "fourier2",
        "fourier4",
        "fourier8",
        "grf0.1",
        "grf0.2",
    )
    is_homogeneous: ClassVar[bool] = True  # no term depends on the position
    has_mean: ClassVar[bool] = True  # if not, states are drawn with a mean of 0

    def nodes(self, n_grid: int = 0) -> np.ndarray:
        return np.linspace(0, self.length, n_grid or self.n_grid, endpoint=False)

    def grid(self, n_grid: int = 0) -> Grid:
        return Grid.even([n_grid or self.n_grid] * self.dimension, self.length, periodic=True)

    def space(self, name: str, own_families: Mapping[str, str]) -> spaces.Space:
        unit = spaces.periodic_space(name, self.n_grid, own_families)
        return replace(unit, values=lambda x: unit.values(x / self.length), integral=None)

    @abstractmethod
    def step(self, states: np.ndarray) -> tuple[np.ndarray, float]:
        """Flat rows one step later, and their relative error. `states` is (count, *grid)."""


def equation_class(name: str) -> type[Equation]:
    return import_module(f"{equations.__name__}.{name}").EQUATION


def is_stepped(name: str) -> bool:
    """Whether that is the name of a built-in equation in time."""
    return name in built_in_equations() and issubclass(equation_class(name), SteppedEquation)


def built_in_equations() -> list[str]:
    names = [module.name for module in pkgutil.iter_modules(equations.__path__)]
    return [name for name in names if name not in (TWO_POINT, OWN_SOLVER)]
