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
    """Find the matrix of a model, by probing it at each point of a line.

    By default column j is the response to a unit impulse at point j (the paper's Eq. 14), less the
    response to f = 0. An impulse is unlike anything that a network was trained on, so with `around`
    column j is instead the mean central difference of the response to a change at point j.

    Args:
        predict: A function, a fitted estimator or a torch module, which takes inputs of shape
            (samples, len(x)) to solutions.
        x: The increasing points of the inputs.
        around: A few dozen real inputs, near which to probe the model.

    Returns:
        An object with `matrix` and `offset`, such that u = matrix @ f + offset for a linear model,
        and the Green's function `kernel`: each column of `matrix` over its trapezoid weight.

    Example:
        >>> import numpy as np
        >>> import spanbench
        >>> green = spanbench.extract_green(lambda f: f.cumsum(axis=1) + 1, [0, 0.5, 1])
        >>> green.matrix.tolist(), green.offset.tolist()
        ([[1.0, 0.0, 0.0], [1.0, 1.0, 0.0], [1.0, 1.0, 1.0]], [1.0, 1.0, 1.0])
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
    """How far a matrix is from the exact one, over the latter's size, in the Frobenius norm."""
    return float(np.linalg.norm(matrix - exact) / np.linalg.norm(exact))


def interior_inverse(matrix: np.ndarray) -> np.ndarray:
    """The inverse of a Green's matrix without its two ends, where zero boundary values leave 0.

    It is NaN throughout if that block is exactly singular.
    """
    try:
        return np.linalg.inv(matrix[1:-1, 1:-1])
    except np.linalg.LinAlgError:
        return np.full_like(matrix[1:-1, 1:-1], np.nan)
