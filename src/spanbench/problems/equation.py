"""What every equation offers. The equation `name` is the `EQUATION` of `equations/name.py`."""

import pkgutil
from collections.abc import Callable
from dataclasses import dataclass
from importlib import import_module

from spanbench.core.datasets import Basis
from spanbench.problems import equations
from spanbench.problems.recipe import Recipe


@dataclass(frozen=True)
class Equation:
    """A linear equation: solving it once for each basis function of a space gives every sample."""

    solve_basis: Callable[[Recipe, str], Basis]
    # Which of the models' `needs` its data meets.
    offers: tuple[str, ...] = ("arrays", "coordinates", "even grid")
    dimension: int = 1


def equation(name: str) -> Equation:
    return import_module(f"{equations.__name__}.{name}").EQUATION


def built_in_equations() -> list[str]:
    """`custom` is not one: it stands for those of the config."""
    names = [module.name for module in pkgutil.iter_modules(equations.__path__)]
    return [name for name in names if name != "custom"]
