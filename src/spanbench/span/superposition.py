"""Mend a train set of a linear equation: mix a few new solves into every sample."""

from typing import Any

import numpy as np

from spanbench.core.errors import InputError
from spanbench.core.samples import hold_out
from spanbench.span.coverage import as_samples, coverage

NOT_LINEAR = 0.02  # a held-out miss of least squares, over the spread of u


def superpose(
    f: Any, u: Any, more_f: Any, more_u: Any, *, seed: int = 0
) -> tuple[np.ndarray, np.ndarray]:
    """As many pairs as (f, u) has, spanning the inputs of both sets, with no further solves.

    Appended as they are, a few new samples drown among thousands. So each old sample gets a random
    normal mix of the new ones, as large as a typical old one. That is valid only for a linear
    equation, with or without an offset from its boundary values. Other data is refused.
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
    sizes = np.linalg.norm(more_f, axis=1)
    if not sizes.all():
        raise InputError(f"row {sizes.argmin()} of more_f is zero, and adds nothing")
    return mix_in(f, u, more_f, more_u - _offset_of_linear_map(f, u), seed)


def mix_in(
    f: np.ndarray, u: np.ndarray, more_f: np.ndarray, responses: np.ndarray, seed: int
) -> tuple[np.ndarray, np.ndarray]:
    """`superpose` for a map that is known to be linear. `responses` are less its offset."""
    sizes = np.linalg.norm(more_f, axis=1)
    typical = np.sqrt(np.sum(f.var(axis=0))) or np.linalg.norm(f[0])
    mix = np.random.default_rng(seed).normal(size=(len(f), len(more_f)))
    mix *= typical / np.sqrt(len(more_f)) / sizes
    return f + mix @ more_f, u + mix @ responses


def _offset_of_linear_map(f: np.ndarray, u: np.ndarray) -> np.ndarray:
    """u for f = 0, by least squares. Zero if the data cannot tell it from a response to f."""
    rank = coverage(f).rank
    if len(f) < 1.25 * rank + 5:
        raise InputError(
            f"{len(f)} samples in {rank} directions are too few to check that the map is linear"
        )
    train, test = hold_out(len(f), np.random.default_rng(0))
    mean_f, mean_u = f[train].mean(axis=0), u[train].mean(axis=0)
    matrix = np.linalg.lstsq(f[train] - mean_f, u[train] - mean_u, rcond=1e-7)[0]
    miss = np.linalg.norm((f[test] - mean_f) @ matrix + mean_u - u[test])
    if (error := miss / (np.linalg.norm(u[test] - mean_u) or 1)) > NOT_LINEAR:
        raise InputError(
            f"the map is not linear, or is very noisy: the best affine one is {error:.0%} off on "
            "held-out samples, so sums of solutions are not solutions. Solve new inputs instead, "
            "such as those of spanbench.dataset('fem+grf0.1+grf0.3', equation=..., amplitude=...)"
        )
    is_determined = coverage(f - f.mean(axis=0), noise=0).outside(f.mean(axis=0)).item() < 1e-6
    return mean_u - mean_f @ matrix if is_determined else np.zeros_like(mean_u)
