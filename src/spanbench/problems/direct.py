"""`spanbench.dataset` and `spanbench.solve`: the equations without the workflow."""

from dataclasses import replace
from math import isqrt
from numbers import Integral, Real
from typing import Any

import numpy as np

from spanbench.calling.solvers import Solver, solve_rows
from spanbench.data.datasets import Dataset
from spanbench.data.layouts import real_array
from spanbench.errors import InputError
from spanbench.problems.equation import (
    OWN_SOLVER,
    LinearEquation,
    SolvedEquation,
    SteppedEquation,
    built_in_equations,
    equation_class,
    is_stepped,
)
from spanbench.problems.forcings import Forcings
from spanbench.problems.generate import generate
from spanbench.problems.periodicity import is_periodic
from spanbench.problems.recipe import MAX_GRID, MAX_GRID_2D, MAX_VALUES, Case, Recipe, equation_of
from spanbench.problems.spaces import PAPER_SPACES
from spanbench.words import unknown


def recipe_for(equation: str | Solver, n_grid: int | None = None) -> Recipe:
    """For an equation as a user names it, by default on its own grid."""
    if n_grid is None:
        n_grid = equation_class(equation if equation in built_in_equations() else OWN_SOLVER).n_grid
    _check_grid(n_grid)
    if callable(equation):
        dimension = dimension_of(equation)
        is_too_large = dimension == 2 and n_grid > MAX_GRID_2D  # which is refused below
        periodic = not is_too_large and is_periodic(equation, n_grid, dimension)
        arguments = {"solver": equation, "dimension": dimension, "periodic": periodic}
        recipe = Recipe("own", OWN_SOLVER, n_grid, arguments=arguments)
    elif equation in built_in_equations():
        recipe = Recipe(equation, equation, n_grid)
    else:
        choices = unknown("equation", equation, built_in_equations())
        raise InputError(f"{choices}, or your own function solve(f, x)")
    if equation_of(recipe).dimension == 2 and n_grid > MAX_GRID_2D:
        raise InputError(f"n_grid may be {MAX_GRID_2D} at most in 2D, got {n_grid}")
    return recipe


def recipe_on(equation: str | Solver, side: int) -> Recipe:
    """For the equation's grid that has this many points along each axis."""
    if isinstance(equation, str):
        return recipe_for(equation, side if is_stepped(equation) else side - 1)
    wraps = 4 <= side <= MAX_GRID and is_periodic(equation, side, dimension_of(equation))
    return recipe_for(equation, side if wraps else side - 1)


def dimension_of(equation: str | Solver) -> int:
    if callable(equation):
        return getattr(equation, "dimension", 1)
    return equation_of(recipe_for(equation)).dimension


def spaces_for(recipe: Recipe, spaces: Any) -> Any:
    """The default of every `spaces` argument, the paper's, stands for the equation's usual ones."""
    return equation_of(recipe).usual_spaces if spaces is PAPER_SPACES else spaces


def draw(recipe: Recipe, case: Case, role: str, seed: int, count: int) -> Dataset:
    """`generate`, for arguments that come straight from a user."""
    _check_grid(case.n_grid or recipe.n_grid)
    most = MAX_VALUES // equation_of(recipe).grid(case.n_grid).size
    if not isinstance(count, Integral) or not 1 <= count <= most:
        raise InputError(f"count must be a whole number from 1 to {most:,}, got {count!r}")
    if not isinstance(case.amplitude, Real) or not 0 < case.amplitude < np.inf:
        raise InputError(f"an amplitude must be a positive number, got {case.amplitude!r}")
    n_grid = 0 if case.n_grid == recipe.n_grid else int(case.n_grid)
    case = Case(case.space, float(case.amplitude), n_grid)
    return generate(recipe, case, role=role, seed=seed, count=count)


def dataset(
    space: str,
    *,
    n_grid: int | None = None,
    count: int = 1000,
    seed: int = 0,
    equation: str | Solver = "poisson",
    amplitude: float = 1.0,
    steps: int = 1,
) -> Dataset:
    """Draw random inputs f from a space of functions, and solve an equation for each.

    Args:
        space: The functions that are combined at random, such as "sin3" for the first three sines.
        n_grid: The number of intervals along each axis. By default it is 22, but 128 for "ks" and
            32 for "vorticity". The grid holds both ends of the domain, unless it is periodic.
        count: The number of samples.
        seed: The same seed gives the same samples.
        equation: A built-in equation's name, or your own function `solve(f, x)`. The default is
            -u'' = f on [0, 1], with u = 0 at both ends. A solver of yours that joins the two ends,
            as one that uses the FFT does, gets a periodic grid; `solve.periodic` overrules that.
        amplitude: For a linear built-in equation, the expected norm of a row of u. For any other
            equation, the expected root mean square of f.
        steps: For "ks" and "vorticity", where u is f one step later: the pairs come as
            trajectories of this many steps, each of which starts in `space`.

    Returns:
        A `Dataset`. Its `f` and `u` are (count, points) in float64, and its `x` holds the points,
        as (points,) on a line and (points, 2) on the square.

    Example:
        >>> import spanbench
        >>> data = spanbench.dataset("sin3", count=100)
        >>> data.f.shape, data.u.shape, data.x.shape
        ((100, 23), (100, 23), (23,))
    """
    recipe = recipe_for(equation, n_grid)
    if not isinstance(steps, Integral) or steps < 1:
        raise InputError(f"steps must be a whole number from 1, got {steps!r}")
    if steps > 1 and not isinstance(equation_of(recipe), SteppedEquation):
        raise InputError("steps is for an equation in time, such as ks")
    recipe = replace(recipe, trajectory_steps=int(steps))
    return draw(recipe, Case(space, amplitude), "train", seed, count)


def solve(f: Any, *, equation: str | Solver = "poisson") -> np.ndarray:
    """Solve an equation for inputs that you give, as values on an even grid.

    Args:
        f: One input, or a row for each. In 2D a row is a square field, flattened or not. An input
            is taken to be linear between the points, or for "ks" and "vorticity" to be the Fourier
            series through them.
        equation: A built-in equation's name, or your own function `solve(f, x)`, as in `dataset`.

    Returns:
        The solutions, in the shape of `f`. For "ks" and "vorticity" they are one step later.

    Example:
        The solution of -u'' = 8 with u = 0 at both ends is 4 x (1 - x).

        >>> import spanbench
        >>> spanbench.solve([8, 8, 8, 8, 8])[1:-1].round(6).tolist()
        [0.75, 1.0, 0.75]
    """
    f = real_array(f, "f").astype(float)
    dimension = dimension_of(equation)
    if f.ndim not in (1, 2, dimension + 1) or not f.size or not np.isfinite(f).all():
        raise InputError(f"f must be finite, with one input a row; got shape {f.shape}")
    rows = f.reshape(len(f), -1) if f.ndim > 1 else f[None]
    side = isqrt(rows.shape[1]) if dimension == 2 else rows.shape[1]
    if side**dimension != rows.shape[1] or (f.ndim == 3 and f.shape[1] != side):
        raise InputError(f"in 2D each row of f must be a square field; got shape {f.shape}")
    problem = equation_of(recipe_on(equation, side))
    if isinstance(problem, SteppedEquation):
        return problem.step(rows.reshape(len(rows), *[side] * dimension))[0].reshape(f.shape)
    if callable(equation):
        return solve_rows(equation, rows, problem.grid().points).reshape(f.shape)
    hats, nodes = problem.space("fem", {}), problem.nodes()
    if isinstance(problem, LinearEquation):
        basis = problem.solve_basis(hats, nodes)
        return (rows @ basis.u + basis.offset).reshape(f.shape)
    assert isinstance(problem, SolvedEquation)
    inputs = Forcings(rows.reshape(len(rows), *[side] * dimension), hats.values, side - 1)
    return problem.solve(inputs, nodes)[0].reshape(f.shape)


def _check_grid(n_grid: int) -> None:
    if not isinstance(n_grid, Integral) or not 4 <= n_grid <= MAX_GRID:
        raise InputError(f"n_grid must be a whole number from 4 to {MAX_GRID}, got {n_grid!r}")
