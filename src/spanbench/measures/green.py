"""Read a Green's function off any trained model."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from spanbench.calling.predictors import adapt_on_line
from spanbench.data.layouts import real_array
from spanbench.errors import InputError

# Of the forcings' RMS: small enough to stay among them, large enough for float32.
_STEP = 0.1


@dataclass(frozen=True, eq=False)
class Green:
    """u = matrix @ f + offset. Rows follow u, and columns f."""

    matrix: np.ndarray
    kernel: np.ndarray  # G(x, s): each column of `matrix` over its trapezoid weight
    offset: np.ndarray  # the response to f = 0


def extract_green(predict: Any, x: Any, *, around: Any = None) -> Green:
    """Probe `predict`, which maps forcings (count, len(x)) on the 1D grid `x` to solutions.

    It may be a function, a fitted estimator or a torch module.

    By default column j is the response to a unit impulse at node j (Eq. 14), less the response to
    f = 0. An impulse is unlike anything a network was trained on, so with `around`, a few dozen
    real forcings, column j is instead their mean central-difference response to a change at node j.
    """
    x = real_array(x, "x").astype(float)
    if x.ndim != 1 or len(x) < 2 or not np.all(np.diff(x) > 0):
        raise InputError(f"x must be an increasing 1D grid; got shape {x.shape}")
    respond = adapt_on_line(predict, x)
    units = np.eye(len(x))
    offset = respond(np.zeros((1, len(x))))[0]
    if around is None:
        matrix = (respond(units) - offset).T
    else:
        f = np.atleast_2d(real_array(around, "around").astype(float))
        if f.shape[1:] != x.shape or f.size == 0 or not np.isfinite(f).all():
            raise InputError(f"around must be finite, of shape (count, {len(x)}); got {f.shape}")
        step = _STEP * (np.sqrt(np.mean(f**2)) or 1)
        changes = [respond(f + step * unit) - respond(f - step * unit) for unit in units]
        matrix = np.mean(changes, axis=1).T / (2 * step)
    return Green(matrix, matrix / np.trapezoid(units, x), offset)


def distance(matrix: np.ndarray, exact: np.ndarray) -> float:
    """Relative, in the Frobenius norm."""
    return float(np.linalg.norm(matrix - exact) / np.linalg.norm(exact))


def interior_inverse(matrix: np.ndarray) -> np.ndarray:
    """A's first and last rows are zero, so only its interior block has an inverse.

    NaN throughout if that block is exactly singular.
    """
    try:
        return np.linalg.inv(matrix[1:-1, 1:-1])
    except np.linalg.LinAlgError:
        return np.full_like(matrix[1:-1, 1:-1], np.nan)
