"""A user's `solve(f, x) -> u`, which may take one input at a time or a batch of rows."""

import contextlib
from collections.abc import Callable
from typing import Any

import numpy as np

from spanbench.core import plugins
from spanbench.core.errors import InputError, describe
from spanbench.core.grids import points_of
from spanbench.core.streams import seed_globals
from spanbench.problems.forcings import Forcings

Solver = Callable[[np.ndarray, np.ndarray], Any]
_TRIED = 3  # inputs


def users_solver(
    solver: Solver | str,
) -> Callable[[Forcings, np.ndarray], tuple[np.ndarray, float]]:
    """From the function or its source. Its error is not known, and counts as zero."""

    def solve(inputs: Forcings, nodes: np.ndarray) -> tuple[np.ndarray, float]:
        function = solver
        if isinstance(function, str):
            seed_globals("solver")
            function = plugins.load(function)
        f = inputs.at(nodes)
        return _solve_rows(function, f.reshape(len(f), -1), points_of(*[nodes] * (f.ndim - 1))), 0.0

    return solve


def _solve_rows(function: Solver, f: np.ndarray, x: np.ndarray) -> np.ndarray:
    """All at once, if the first few then get what they get alone. Otherwise one at a time."""
    is_batched = _takes_only_rows(function, f[0], x)

    def alone(index: int) -> np.ndarray:
        try:
            return _checked(function, f[index : index + 1] if is_batched else f[index], x)
        except InputError as error:
            about = f"input {index} (largest value {np.abs(f[index]).max():.3g})"
            raise InputError(f"for {about}, solve(f, x) {error}") from error

    first = np.vstack([alone(index) for index in range(min(_TRIED, len(f)))])
    with contextlib.suppress(InputError):  # one at a time then shows which input fails, if any
        for rows in (f[:_TRIED], f):
            together = _checked(function, rows, x)
            if np.abs(together[:_TRIED] - first).max() > 1e-6 * np.abs(first).max():
                break
        else:
            return together
    return np.vstack([first, *map(alone, range(len(first), len(f)))])


def _takes_only_rows(function: Solver, row: np.ndarray, x: np.ndarray) -> bool:
    """Whether it wants (count, points). If neither form works, the one that gets further counts."""

    def progress(f: np.ndarray) -> int:
        try:
            return 1 + (np.shape(function(f.copy(), x.copy())) == f.shape)
        except (IndexError, ValueError, TypeError):  # how a wrong number of axes shows
            return -1
        except Exception:
            return 0

    single = progress(row)
    return single < 2 and progress(row[None]) > single


def _checked(function: Solver, f: np.ndarray, x: np.ndarray) -> np.ndarray:
    try:
        u = np.array(function(f.copy(), x.copy()), dtype=float)
    except Exception as error:
        raise InputError(f"raised {describe(error)}") from error
    if u.shape != f.shape:
        raise InputError(f"gave shape {u.shape}, and must give f's shape, {f.shape}")
    if not np.isfinite(u).all():
        raise InputError("gave NaN" if np.isnan(u).any() else "gave infinity")
    return u
