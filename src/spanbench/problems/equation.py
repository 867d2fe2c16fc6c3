"""What every equation offers. The equation `name` is the `EQUATION` of `equations/name.py`."""

import pkgutil
from collections.abc import Callable
from dataclasses import dataclass
from importlib import import_module

import numpy as np

from spanbench.core.datasets import Basis
from spanbench.problems import equations
from spanbench.problems.forcings import Forcings
from spanbench.problems.own_solver import users_solver
from spanbench.problems.recipe import Recipe

OWN_SOLVER = "own_solver"  # in a recipe, in place of a module's name


@dataclass(frozen=True)
class Equation:
    """It has one of two ways to be solved.

    A linear one has `solve_basis`: a solve for each basis function of a space gives every sample.
    Any other has `solve(inputs, nodes)`, which gives flat rows of u on the grid with these nodes
    along each axis, and an estimate of their relative error.
    """

    solve_basis: Callable[[Recipe, str], Basis] | None = None
    solve: Callable[[Forcings, np.ndarray], tuple[np.ndarray, float]] | None = None
    # Which of the models' `needs` its data meets.
    offers: tuple[str, ...] = ("arrays", "coordinates", "even grid")
    dimension: int = 1
    needs_dolfinx: bool = False


def equation_of(recipe: Recipe) -> Equation:
    if recipe.equation == OWN_SOLVER:
        return Equation(solve=users_solver(recipe.solver), dimension=recipe.dimension)
    return import_module(f"{equations.__name__}.{recipe.equation}").EQUATION


def built_in_equations() -> list[str]:
    """`custom` is not one: it stands for those of the config."""
    names = [module.name for module in pkgutil.iter_modules(equations.__path__)]
    return [name for name in names if name != "custom"]
