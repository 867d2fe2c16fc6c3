"""`spanbench.dataset` and `spanbench.solve`: the equations without the workflow."""

from dataclasses import dataclass, replace
from math import isqrt
from numbers import Integral, Real
from typing import Any

import numpy as np

from spanbench.core.datasets import Dataset
from spanbench.core.errors import InputError
from spanbench.core.settings import unknown
from spanbench.problems.equation import Equation, built_in_equations, equation_of
from spanbench.problems.forcings import Forcings
from spanbench.problems.generate import generate
from spanbench.problems.own_solver import Solver, users_solver
from spanbench.problems.recipe import MAX_GRID, MAX_VALUES, Recipe


@dataclass(frozen=True)
class Problem:
    """An equation on a training grid. Its sets are those that the workflow would draw."""

    recipe: Recipe
    equation: Equation

    @classmethod
    def of(cls, equation: str | Solver, n_grid: int) -> "Problem":
        _check_grid(n_grid)
        if callable(equation):
            own = Equation(
                solve=users_solver(equation), dimension=getattr(equation, "dimension", 1)
            )
            return cls(Recipe("own", "own", n_grid), own)
        if equation not in built_in_equations():
            choices = unknown("equation", equation, built_in_equations())
            raise InputError(f"{choices}, or your own function solve(f, x)")
        recipe = Recipe(equation, equation, n_grid)
        return cls(recipe, equation_of(recipe))

    def draw(
        self, space: str, role: str, seed: int, count: int, amplitude: float = 1, n_grid: int = 0
    ) -> Dataset:
        """`n_grid` samples the same functions on another grid."""
        n_grid = n_grid or self.recipe.n_grid
        _check_grid(n_grid)
        most = MAX_VALUES // (n_grid + 1) ** self.equation.dimension
        if not isinstance(count, Integral) or not 1 <= count <= most:
            raise InputError(f"count must be a whole number from 1 to {most:,}, got {count!r}")
        if not isinstance(amplitude, Real) or not 0 < amplitude < np.inf:
            raise InputError(f"an amplitude must be a positive number, got {amplitude!r}")
        other = 0 if n_grid == self.recipe.n_grid else int(n_grid)
        recipe = replace(self.recipe, amplitude=float(amplitude), sample_grid=other)
        return generate(recipe, space, role=role, seed=seed, count=count, equation=self.equation)


def dataset(
    space: str,
    *,
    n_grid: int = 22,
    count: int = 1000,
    seed: int = 0,
    equation: str | Solver = "poisson",
    amplitude: float = 1.0,
) -> Dataset:
    """Samples of an equation, by default -u'' = f on [0, 1] with zero ends, with f from `space`.

    Returns `.x`, the n_grid + 1 nodes with both ends, and `.f` and `.u`, each (count, nodes) in
    float64. In 2D `.x` is (nodes, 2). For a linear equation the expected norm of a row of `u` is
    `amplitude`; for any other, and for your own `solve(f, x)`, that is the expected RMS of `f`.
    """
    return Problem.of(equation, n_grid).draw(space, "train", seed, count, amplitude)


def solve(f: Any, *, equation: str | Solver = "poisson") -> np.ndarray:
    """The solutions for rows of nodal values, taken as linear between the nodes of an even grid.

    The result has the shape of `f`. In 2D a row is a square field, flattened or not.
    """
    f = np.asarray(f, dtype=float)
    dimension = Problem.of(equation, 4).equation.dimension
    if f.ndim not in (1, 2, dimension + 1) or not f.size or not np.isfinite(f).all():
        raise InputError(f"f must be finite, with one input a row; got shape {f.shape}")
    rows = f.reshape(len(f), -1) if f.ndim > 1 else f[None]
    side = isqrt(rows.shape[1]) if dimension == 2 else rows.shape[1]
    if side**dimension != rows.shape[1] or (f.ndim == 3 and f.shape[1] != side):
        raise InputError(f"in 2D each row of f must be a square field; got shape {f.shape}")
    problem = Problem.of(equation, side - 1)
    if problem.equation.solve_basis:
        basis = problem.equation.solve_basis(problem.recipe, "fem")
        return (rows @ basis.u + basis.offset).reshape(f.shape)
    assert problem.equation.solve is not None
    hats = problem.recipe.space("fem").values
    inputs = Forcings(rows.reshape(len(rows), *[side] * dimension), hats, side - 1)
    return problem.equation.solve(inputs, problem.recipe.nodes)[0].reshape(f.shape)


def _check_grid(n_grid: int) -> None:
    if not isinstance(n_grid, Integral) or not 4 <= n_grid <= MAX_GRID:
        raise InputError(f"n_grid must be a whole number from 4 to {MAX_GRID}, got {n_grid!r}")
