"""Mend a train set of a linear equation: mix a few new solves into every sample."""

from typing import Any

import numpy as np

from spanbench.data.samples import hold_out
from spanbench.errors import InputError
from spanbench.span.coverage import as_samples, span_of

NOT_LINEAR = 0.02  # a held-out miss of least squares, over the spread of u
_CUT = 1e-7  # least squares ignores directions of f that are this much weaker than the strongest


def superpose(
    f: Any, u: Any, more_f: Any, more_u: Any, *, seed: int = 0
) -> tuple[np.ndarray, np.ndarray]:
    """Mix a few new solves into every sample of a linear problem, with no further solves.

    Appended as they are, a few new samples drown among thousands. So each old sample gets a random
    normal mix of the new ones, as large as a typical old one. That is valid only for a linear
    equation, with or without an offset from its boundary values. Other data is refused.

    Args:
        f, u: The inputs and solutions that you have, with a row for each sample.
        more_f, more_u: The new inputs and their solutions, on the same grids. If (f, u) do not
            determine the offset, add a row of zeros to `more_f`, and its solution to `more_u`.
        seed: Of the random mixes.

    Returns:
        New inputs and solutions, of the shapes of `f` and `u`. They span both sets of inputs.

    Example:
        >>> import numpy as np
        >>> import spanbench
        >>> sines = np.sin(np.pi * np.outer([1, 2, 3, 9], np.linspace(0, 1, 41)))
        >>> f = np.random.default_rng(0).normal(size=(200, 3)) @ sines[:3]
        >>> f, u = spanbench.superpose(f, f.cumsum(axis=1), sines[3], sines[3].cumsum())
        >>> f.shape, spanbench.coverage(f).rank, np.allclose(u, f.cumsum(axis=1))
        ((200, 41), 4, True)
    """
    names = ("f", "u", "more_f", "more_u")
    given = (f, u, np.atleast_2d(more_f), np.atleast_2d(more_u))
    f, u, more_f, more_u = (
        as_samples(v, n).astype(float) for v, n in zip(given, names, strict=True)
    )
    shapes = f.shape, u.shape, more_f.shape, more_u.shape
    if shapes[1:] != ((len(f), u.shape[1]), (len(more_f), f.shape[1]), (len(more_f), u.shape[1])):
        raise InputError(
            f"f, u, more_f and more_u must be pairs of rows on the same grids: {shapes}"
        )
    is_zero = ~more_f.any(axis=1)
    if is_zero.all():
        raise InputError("every row of more_f is zero, and adds nothing")
    offset, doubt = _offset_of_linear_map(f, u)
    # An error in the offset grows by the factor with which the new samples are mixed in.
    gain = _spread(f) * np.sqrt(np.mean(np.linalg.norm(more_f[~is_zero], axis=1) ** -2.0))
    allowed = NOT_LINEAR * _spread(u)
    if is_zero.any():
        stated = more_u[is_zero].mean(axis=0)
        if np.linalg.norm(stated - offset) > allowed + 10 * doubt:
            raise InputError(
                f"row {is_zero.argmax()} of more_f is zero, but its u is not what the pairs give "
                "for f = 0: solve it with the same boundary values"
            )
        offset = stated
    elif doubt == np.inf or gain * doubt > allowed:
        raise InputError(
            "the pairs do not determine u at f = 0, since what the inputs have in common cannot "
            "be told from the boundary values. Add a row of zeros to more_f, and its solution to "
            "more_u"
        )
    return mix_in(f, u, more_f[~is_zero], more_u[~is_zero] - offset, seed)


def mix_in(
    f: np.ndarray, u: np.ndarray, more_f: np.ndarray, responses: np.ndarray, seed: int
) -> tuple[np.ndarray, np.ndarray]:
    """`superpose` for a map that is known to be linear. `responses` are less its offset."""
    sizes = np.linalg.norm(more_f, axis=1)
    typical = _spread(f) or np.linalg.norm(f[0])
    mix = np.random.default_rng(seed).normal(size=(len(f), len(more_f)))
    mix *= typical / np.sqrt(len(more_f)) / sizes
    return f + mix @ more_f, u + mix @ responses


def _offset_of_linear_map(f: np.ndarray, u: np.ndarray) -> tuple[np.ndarray, float]:
    """u for f = 0, by least squares, and how far off that may be."""
    rank = span_of(f).rank
    if len(f) < 1.25 * rank + 5:
        raise InputError(
            f"{len(f)} samples in {rank} directions are too few to check that the map is linear"
        )
    train, test = hold_out(len(f), np.random.default_rng(0))
    mean_f, mean_u = f[train].mean(axis=0), u[train].mean(axis=0)
    matrix = np.linalg.lstsq(f[train] - mean_f, u[train] - mean_u, rcond=_CUT)[0]
    miss = np.linalg.norm((f[test] - mean_f) @ matrix + mean_u - u[test])
    if (error := miss / (np.linalg.norm(u[test] - mean_u) or 1)) > NOT_LINEAR:
        raise InputError(
            f"the map is not linear, or is very noisy: the best affine one is {error:.0%} off on "
            "held-out samples, so sums of solutions are not solutions. Solve new inputs instead, "
            "such as those of spanbench.dataset('fem+grf0.1+grf0.3', equation=..., amplitude=...)"
        )
    return mean_u - mean_f @ matrix, _doubt(f[train], matrix, float(miss / np.sqrt(len(test))))


def _doubt(f: np.ndarray, matrix: np.ndarray, miss: float) -> float:
    """The likely error of a fit at f = 0, if it is off by `miss` on a sample like those of `f`."""
    mean = f.mean(axis=0)
    _, values, axes = np.linalg.svd(f - mean, full_matrices=False)
    is_fitted = values > _CUT * values[0]
    spreads, axes = values[is_fitted] / np.sqrt(len(f)), axes[is_fitted]
    if np.linalg.norm(mean - axes @ mean @ axes) > 1e-5 * _spread(f):
        return np.inf
    steps = axes @ mean / spreads  # from the mean to f = 0, in standard deviations
    # Where u hardly responds, f may vary by noise alone, and then more samples do not help.
    responds = spreads * np.linalg.norm(axes @ matrix, axis=1) > 3 * miss
    return miss * np.sqrt(1 / len(f) + steps**2 @ np.where(responds, 1 / len(f), 1))


def _spread(rows: np.ndarray) -> float:
    return float(np.sqrt(np.sum(rows.var(axis=0))))
