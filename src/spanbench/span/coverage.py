"""The span of a set of forcings: its dimension, what lies outside it, and what to add next."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from spanbench.data.datasets import Dataset
from spanbench.data.layouts import real_array
from spanbench.data.samples import rounding_level, triangle
from spanbench.errors import InputError
from spanbench.span.spectrum import Floor, noise_floor, precision_of, white_edge

# Queries with less energy than this outside the span are inside it, to rounding.
NEGLIGIBLE_ENERGY = 1e-20
SPARE_VECTORS = 32
ITERATIONS = 20
_COVARIANCE_VALUES = 2**23


@dataclass(frozen=True, eq=False)
class Span:
    """The subspace that some forcings span, in the Euclidean inner product of nodal values."""

    basis: np.ndarray = field(repr=False)  # (rank, n): orthonormal rows, strongest first
    spectrum: np.ndarray = field(repr=False)  # every singular value of the forcings
    threshold: float  # singular values above it count towards the rank
    noise: float  # standard deviation of the noise on one value; 0 if there is none
    x: np.ndarray = field(repr=False)  # (points, dimensions)
    channels: int = 1  # values at each point

    @property
    def rank(self) -> int:
        return len(self.basis)

    @property
    def noise_outside(self) -> float:
        """The most energy that an input's noise is likely to have outside the span."""
        return 2 * self.noise**2 * (self.basis.shape[1] - self.rank)

    def outside(self, queries: Any) -> np.ndarray:
        """The fraction of each row's energy outside the span, from 0 to 1. A zero row gives 0."""
        energy = np.sum(_remove(self._unit_rows(queries), self.basis) ** 2, axis=1)
        return np.minimum(energy, 1.0)

    def suggest(self, count: int, queries: Any = None) -> np.ndarray:
        """The `count` forcings that add most: orthonormal rows, orthogonal to the span.

        They are the principal directions of what the span misses, first of `queries`, then of
        random smooth functions. There are fewer than `count` if fewer complete the space.
        """
        if not isinstance(count, int | np.integer) or count < 0:
            raise InputError(f"count must be a whole number, 0 or more, not {count!r}")
        wanted = self.basis[:0] if queries is None else self._missed(queries)[1]
        count = min(count, self.basis.shape[1] - self.rank)
        rows = _orthonormal(wanted[:count], self.basis)
        if len(rows) < count:
            known = np.vstack([self.basis, rows]) if len(rows) else self.basis
            smooth = _smoothest(count - len(rows), known, self.x, self.channels)
            rows = np.vstack([rows, smooth])
        return rows * _leading_signs(rows)

    def lacking(self, queries: np.ndarray, allowed: np.ndarray) -> tuple[int, np.ndarray]:
        """How many of `suggest`'s inputs leave at most `allowed` of each query's norm outside.

        Also gives what each query, at unit norm, has along those inputs.
        """
        missed, directions = self._missed(queries)
        along = missed @ directions.T
        left = np.cumsum(along[:, ::-1] ** 2, axis=1)[:, ::-1]  # before each direction is added
        noise = self.noise_outside / np.einsum("ij,ij->i", queries, queries)
        count = int((left > (allowed**2 + noise)[:, None]).any(axis=0).sum())
        return count, along[:, :count] @ directions[:count]

    def _missed(self, queries: Any) -> tuple[np.ndarray, np.ndarray]:
        """What the span misses of each query at unit norm, and the principal directions of that."""
        missed = _remove(self._unit_rows(queries), self.basis)
        _, values, directions = np.linalg.svd(triangle(missed), full_matrices=False)
        return missed, directions[values**2 > NEGLIGIBLE_ENERGY * len(missed)]

    def _rows(self, queries: Any) -> np.ndarray:
        rows = as_samples(np.atleast_2d(_numbers(queries, "queries")), "queries")
        if rows.shape[1] != self.basis.shape[1]:
            raise InputError(
                f"queries have {rows.shape[1]} points and the forcings have {self.basis.shape[1]}: "
                "give one query per row, on the forcings' grid"
            )
        return rows

    def _unit_rows(self, queries: Any) -> np.ndarray:
        rows = self._rows(queries).astype(float)
        for order in (np.inf, 2):  # the largest value first, so that no square overflows
            norms = np.linalg.norm(rows, order, axis=1, keepdims=True)
            rows /= np.where(norms > 0, norms, 1.0)
        return rows


def span_of(f: np.ndarray | Dataset, *, x: Any = None, noise: float | None = None) -> Span:
    """The span of the rows of `f` on the points `x`, or that of loaded data on its own points."""
    if isinstance(f, Dataset):
        rows, precision = f.f, f.precision
        points, channels = f.layout_f.grid.coordinates, f.layout_f.channels
    else:
        rows, precision, points, channels = f, precision_of(f), as_points(x, f.shape[1]), 1
    r = triangle(rows) if len(rows) > rows.shape[1] else rows.astype(float)
    _, values, directions = np.linalg.svd(r, full_matrices=False)
    sizes = np.hypot.reduce(np.abs(r), axis=0)
    threshold, noise = threshold_of(values, sizes, len(rows), precision, noise)
    return Span(directions[values > threshold], values, threshold, noise, points, channels)


def threshold_of(
    values: np.ndarray, sizes: np.ndarray, count: int, precision: float, noise: float | None
) -> tuple[float, float]:
    """The level above which the singular `values` of `count` rows count, and the rows' noise.

    `sizes` are the norms of the columns. A `noise` of None is estimated from the values.
    """
    if noise is not None and not 0 <= noise < np.inf:
        raise InputError(f"noise must be a standard deviation, 0 or more, not {noise!r}")
    rounding = rounding_level(values, (count, len(sizes)), precision)
    if noise is None:
        forced = int(np.sum(sizes > rounding))
        floor = noise_floor(values[values > rounding], count, forced) or Floor(0.0, 0.0)
    else:
        floor = Floor(noise, noise * white_edge(count, len(sizes)))
    return max(rounding, floor.edge), floor.sigma


def _remove(rows: np.ndarray, basis: np.ndarray) -> np.ndarray:
    return rows - (rows @ basis.T) @ basis


def _orthonormal(rows: np.ndarray, basis: np.ndarray) -> np.ndarray:
    """Gram-Schmidt of `rows` after `basis`, accurate however little of them is left."""
    for _ in range(2):
        rows = np.linalg.qr(_remove(rows, basis).T).Q.T
    return rows


def _smoothest(count: int, basis: np.ndarray, x: np.ndarray, channels: int) -> np.ndarray:
    """The principal axes, orthogonal to `basis`, of a process with covariance exp(-|x - y|).

    Subspace iteration finds the first few without the cubic cost of finding them all. On a large
    grid, the process is that of sources at a few of its points.
    """
    from scipy.spatial.distance import cdist

    rng, size = np.random.default_rng(0), basis.shape[1]
    is_large = len(x) ** 2 > _COVARIANCE_VALUES
    sources = x[rng.permutation(len(x))[: _COVARIANCE_VALUES // len(x)]] if is_large else x
    kernel = cdist(x, sources)
    kernel /= -(kernel.max() or 1.0)
    np.exp(kernel, out=kernel)

    def smoothed(rows: np.ndarray) -> np.ndarray:
        fields = rows.reshape(len(rows), -1, channels).swapaxes(1, 2).reshape(-1, len(x)) @ kernel
        fields = fields @ kernel.T if is_large else fields
        return fields.reshape(len(rows), channels, -1).swapaxes(1, 2).reshape(len(rows), -1)

    block = min(count + SPARE_VECTORS // (4 if is_large else 1), size - len(basis))
    rows = _orthonormal(rng.normal(size=(block, size)), basis)
    for _ in range(ITERATIONS // (4 if is_large else 1)):
        rows = _orthonormal(smoothed(rows), basis)
    _, axes = np.linalg.eigh(smoothed(rows) @ rows.T)
    return axes.T[::-1][:count] @ rows


def _leading_signs(rows: np.ndarray) -> np.ndarray:
    """The sign of each row's first sizeable value, which LAPACK leaves arbitrary."""
    sizeable = np.abs(rows) > 0.1 * np.abs(rows).max(axis=1, keepdims=True)
    return np.sign(np.take_along_axis(rows, sizeable.argmax(axis=1, keepdims=True), axis=1))


def _numbers(values: Any, name: str) -> np.ndarray:
    array = real_array(values.f if isinstance(values, Dataset) else values, name)
    if not np.isfinite(array).all():
        index = np.argwhere(~np.isfinite(array))[0].tolist()
        raise InputError(f"{name}{index} is {array[tuple(index)]}")
    return array


def as_samples(values: Any, name: str) -> np.ndarray:
    array = _numbers(values, name)
    if array.ndim != 2 or array.size == 0:
        raise InputError(
            f"{name} must have shape (samples, points), not {array.shape}; "
            "flatten each 2D field to a row"
        )
    return array


def as_points(x: Any, n: int) -> np.ndarray:
    points = np.linspace(0, 1, n) if x is None else _numbers(x, "x")
    if points.ndim not in (1, 2) or len(points) != n:
        raise InputError(f"x must have shape ({n},) or ({n}, 2), not {points.shape}")
    return points.reshape(n, -1).astype(float)
