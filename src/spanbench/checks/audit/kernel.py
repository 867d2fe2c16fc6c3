"""Where the data leaves a Green's function open, and the finest scale that it resolves."""

import numpy as np

from spanbench.checks.audit.places import wrapped
from spanbench.data.grids import Grid
from spanbench.span.coverage import Span
from spanbench.span.least_squares import Map

# Column y of G is the response to a source at y, here a Gaussian of this standard deviation as a
# fraction of the domain. It is undetermined if more than MAX_UNSEEN of its energy was never seen.
SOURCE_WIDTH = 0.025
MAX_UNSEEN = 0.01
# It is also undetermined if this much of it lies in the roughest quarter of what was seen: it has
# not died away there, so more of it lies beyond.
MAX_UNSETTLED = 0.05
_SOURCE_VALUES = 2**22  # on a large grid only some sources are tried, and their neighbours follow


def undetermined(determined: Span, fitted: Map, grid: Grid) -> np.ndarray:
    """A flag for each column. Without coordinates, a source is a single point."""
    from scipy.spatial import KDTree

    size, channels = determined.basis.shape[1], determined.channels
    unseen = 1 - np.einsum("ij,ij->j", determined.basis, determined.basis) > MAX_UNSEEN
    if not grid.is_located or not unseen.any():
        return unseen
    tried = _spread_out(determined, _SOURCE_VALUES // (size * channels))
    flags = _unseen_share(determined, grid, tried, SOURCE_WIDTH) > MAX_UNSEEN
    flags = flags[KDTree(determined.x[tried]).query(determined.x)[1]].ravel()
    return flags | (unseen & _is_unsettled(determined, fitted))


def finest_scale(determined: Span, grid: Grid) -> float | None:
    """The standard deviation of the narrowest source that is resolved at most places, in x's units.

    None if not even a quarter of the domain is. It is never less than the grid allows.
    """
    x, tried, found = determined.x, _spread_out(determined, 15), None
    spacing = len(x) ** (-1 / x.shape[1])
    for width in 0.25 * 0.8 ** np.arange(1 + np.log(2 * spacing) / np.log(0.8)).clip(0):
        if np.median(_unseen_share(determined, grid, tried, width)) > MAX_UNSEEN:
            break
        found = float(width * _extent(x))
    return found


def _extent(x: np.ndarray) -> float:
    return float(np.linalg.norm(np.ptp(x, axis=0))) or 1.0


def _spread_out(cover: Span, most: int) -> np.ndarray:
    return np.random.default_rng(0).permutation(len(cover.x))[: max(most, 15)]


def _unseen_share(cover: Span, grid: Grid, points: np.ndarray, width: float) -> np.ndarray:
    """(points, channels): of a Gaussian source's energy."""
    from scipy.spatial.distance import cdist

    x = wrapped(cover.x, grid)
    bumps = np.exp(-cdist(x[points], x, "sqeuclidean") / (2 * (width * _extent(cover.x)) ** 2))
    return cover.outside(np.kron(bumps, np.eye(cover.channels))).reshape(len(points), -1)


def _is_unsettled(cover: Span, fitted: Map) -> np.ndarray:
    order = np.lexsort(cover.x.T[::-1])
    axes, rank = Grid(cover.x[order].squeeze()).axes, len(fitted.basis)
    if axes is None or not rank or fitted.basis.size > _SOURCE_VALUES:  # no measure of roughness
        return np.zeros(fitted.basis.shape[1], bool)
    fields = fitted.basis.reshape(rank, len(order), -1)[:, order].reshape(rank, *map(len, axes), -1)
    slopes = np.hstack(
        [np.diff(fields, axis=1 + axis).reshape(rank, -1) for axis in range(len(axes))]
    )
    roughest = np.linalg.eigh(slopes @ slopes.T)[1][:, -max(1, rank // 4) :]
    gram = fitted.responses @ fitted.responses.T
    part = roughest @ (roughest.T @ fitted.basis)
    whole, rough = (np.einsum("ij,ij->j", gram @ each, each) for each in (fitted.basis, part))
    return rough > MAX_UNSETTLED**2 * whole.mean()
