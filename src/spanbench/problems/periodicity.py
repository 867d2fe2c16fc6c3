"""Find out whether a user's solver takes its grid to be periodic.

Such a solver, as one that uses the FFT, treats the last point as the neighbour of the first. On a
grid that holds both ends of the domain it raises no error, and its solutions are wrong.
"""

from contextlib import suppress
from weakref import WeakKeyDictionary

import numpy as np

from spanbench.calling.solvers import Solver
from spanbench.data.grids import Grid
from spanbench.data.layouts import as_array
from spanbench.errors import InputError, tell

_LEVEL, _BUMP = 0.5, 0.1  # the input that is probed, and what is added to it at one end
_ALIKE = 0.5  # the responses to bumps at two neighbours differ by less than this share
_ROUNDING = 1e-11
_FOUND: WeakKeyDictionary[Solver, bool] = WeakKeyDictionary()  # so that each is probed once


def is_periodic(solver: Solver, n_grid: int, dimension: int) -> bool:
    """As `solver.periodic` states it, or as three solves show (five in 2D).

    A solver that cannot take the periodic grid of `n_grid` points is made for the one with ends.
    """
    if (stated := getattr(solver, "periodic", None)) is not None:
        return bool(stated)
    with suppress(KeyError, TypeError):  # not every callable can be a key
        return _FOUND[solver]
    try:
        wraps = _wrapping_axes(solver, Grid.even([n_grid] * dimension, periodic=True))
    except Exception:  # if it fails on the other grid too, that is raised when the data is solved
        return False
    if all(wraps):
        tell(
            "The solver joins the two ends of its grid, so it gets a periodic one, which leaves "
            "out the end point. To overrule that, set its `periodic` to False."
        )
    elif any(wraps):
        raise InputError(
            f"the solver is periodic along {'xy'[wraps.index(True)]} alone, and the built-in "
            "spaces are periodic along both axes or neither. Make the data yourself and load it, "
            "or set the solver's `periodic` to True or False"
        )
    with suppress(TypeError):
        _FOUND[solver] = all(wraps)
    return all(wraps)


def _solve(solver: Solver, f: np.ndarray, x: np.ndarray) -> np.ndarray:
    """For one input. Unless its `batched` says, the solver may want that alone or as a row."""
    stated = getattr(solver, "batched", None)
    try:
        u = solver(f.reshape((1, -1) if stated else -1).copy(), x.copy())
    except (IndexError, ValueError, TypeError):
        if stated is not None:
            raise
        u = solver(f.reshape(1, -1).copy(), x.copy())
    return as_array(u).real.astype(float).reshape(f.shape)


def _wrapping_axes(solver: Solver, grid: Grid) -> list[bool]:
    """For each axis, whether a bump at its last point acts like one at its first, but moved."""
    shape, level = grid.shape, np.full(grid.shape, _LEVEL)
    usual, found = _solve(solver, level, grid.points), []
    for axis in range(len(shape)):
        first, last = ([size // 2 for size in shape] for _ in range(2))
        first[axis], last[axis] = 0, -1
        responses = []
        for place in (first, last):
            bumped = level.copy()
            bumped[tuple(place)] += _BUMP
            responses.append(_solve(solver, bumped, grid.points) - usual)
        noise = _ROUNDING * max(np.abs(usual).max(), np.abs(responses).max())
        # A solver that takes its two ends for one point is made for a grid that holds both.
        are_two_points = np.abs(responses[0] - responses[1]).max() > noise
        # What a bump does where it is, or to all points alike, says nothing of neighbours.
        is_other = np.ones(shape, bool)
        is_other.swapaxes(0, axis)[0] = False
        at_first, at_last = (
            each[is_other] - each[is_other].mean()
            for each in (responses[0], np.roll(responses[1], 1, axis))
        )
        size = np.linalg.norm(at_first)
        is_alike = size > noise and np.linalg.norm(at_last - at_first) < _ALIKE * size
        found.append(bool(is_alike and are_two_points))
    return found
