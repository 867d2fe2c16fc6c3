"""Inputs as functions that a solver can sample anywhere, and refining a solve until it settles."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from spanbench.errors import InputError


@dataclass(frozen=True)
class Forcings:
    """Combinations of a 1D `basis`, or in 2D of the products of two of its functions."""

    coefficients: np.ndarray  # (count, functions) or (count, functions, functions)
    basis: Callable[[np.ndarray], np.ndarray]  # from (points,) to (functions, points)
    cells: int  # they are smooth within each of this many equal cells

    def __len__(self) -> int:
        return len(self.coefficients)

    def at(self, points: np.ndarray) -> np.ndarray:
        """(count, points), or in 2D (count, points, points)."""
        values = self.basis(points)
        along_last = self.coefficients @ values
        return along_last if along_last.ndim == 2 else values.T @ along_last

    def __getitem__(self, chosen: np.ndarray | slice) -> "Forcings":
        return replace(self, coefficients=self.coefficients[chosen])

    def mesh(self, at_least: int) -> int:
        """The smallest such number of cells that has a node at each kink."""
        return self.cells * -(-at_least // self.cells)


def refine(
    solve: Callable[[Any, Any], np.ndarray],
    inputs: Forcings | np.ndarray,
    levels: Sequence[Any],
    tolerance: float,
    block: int,
) -> tuple[np.ndarray, float]:
    """Solve each input at ever finer `levels`, until its u changes by less than `tolerance`.

    Returns the rows of u, and the largest last change, relative to its row's largest value. That
    estimates the error of the level before, and so overstates the error of the last.
    """
    parts, worst = [], 0.0
    for start in range(0, len(inputs), block):
        some = inputs[start : start + block]
        u, change = solve(some, levels[0]), np.full(len(some), np.inf)
        for level in levels[1:]:
            if len(unsettled := np.flatnonzero(~(change <= tolerance))):
                finer = solve(some[unsettled], level)
                size = np.maximum(np.abs(finer).max(axis=1), 1e-300)
                change[unsettled] = np.abs(finer - u[unsettled]).max(axis=1) / size
                u[unsettled] = finer
        if len(unsettled := np.flatnonzero(~(change <= tolerance))):
            left = change[unsettled[0]]
            why = f"still changes by {left:.0e}" if np.isfinite(left) else "is not finite"
            raise InputError(
                f"the solve did not converge: for input {start + unsettled[0]}, u {why} on the "
                "finest mesh. Try a smaller amplitude"
            )
        parts.append(u)
        worst = max(worst, float(change.max()))
    return np.vstack(parts), max(worst, 1e-15)
