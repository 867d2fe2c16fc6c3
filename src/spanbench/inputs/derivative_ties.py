"""A tie between the channels' first derivatives, such as a velocity field with no divergence.

The usual ways to take a derivative on a grid are tried, and the one that the data fits best is
kept. A change to an input is then projected so that it leaves the tie as it is.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, reduce
from typing import Any

import numpy as np

from spanbench.data.grids import Grid
from spanbench.inputs.channels import Channel

_EXACT = 1e-5
_NEARLY = 1e-2  # a tie of smooth functions holds on a grid only up to the error of its differences
_SAMPLES = 6


@dataclass(frozen=True, eq=False)
class Scheme:
    """One way to take first derivatives on a grid."""

    matrices: list[np.ndarray]  # for each axis, from values at its nodes to their derivatives
    is_known: np.ndarray  # for each point, whether it has all its derivatives

    def terms(self, fields: np.ndarray) -> np.ndarray:
        """From (samples, *grid, channels): the values and derivatives, along a new last axis."""
        slopes = [
            np.moveaxis(np.tensordot(matrix, fields, (1, axis)), 0, axis)
            for axis, matrix in enumerate(self.matrices, start=1)
        ]
        return np.stack([fields, *slopes], axis=-1)


@dataclass(frozen=True, eq=False)
class DerivativeTie:
    grid: Grid
    channels: list[Channel]
    scheme: Scheme
    factors: np.ndarray  # (relations, channels, 1 + axes): of each value, and of its derivatives

    @classmethod
    def find(
        cls, fields: np.ndarray, grid: Grid, channels: list[Channel]
    ) -> "DerivativeTie | None":
        """`fields` are some training inputs, as (samples, points, all channels)."""
        if len(channels) < 2 or grid.axes is None or min(grid.shape) < 4:
            return None
        some = fields[..., [each.number for each in channels]].astype(float)
        some = (some - some.mean(axis=0))[:_SAMPLES].reshape(-1, *grid.shape, len(channels))
        best, least = None, np.inf
        for scheme in _schemes(grid):
            terms = scheme.terms(some).reshape(len(some), grid.size, -1)[:, scheme.is_known]
            factors, misfit = null_vectors(terms.reshape(-1, terms.shape[2]), _NEARLY)
            factors = factors.reshape(len(factors), len(channels), 1 + grid.dimension)
            is_used = factors.any(axis=(0, 2))
            if is_used.sum() > 1 and factors[..., 1:].any() and misfit < least:
                used = [each for each, is_in in zip(channels, is_used, strict=True) if is_in]
                best, least = cls(grid, used, scheme, factors[:, is_used]), misfit
            if least < _EXACT:
                break
        return best

    @property
    def numbers(self) -> list[int]:
        return [each.number for each in self.channels]

    def projected(self, change: np.ndarray) -> np.ndarray:
        """The nearest change, as (samples, points, its channels), that keeps the tie."""
        if all(self.grid.periodic) and not any(each.is_fixed.any() for each in self.channels):
            return self._by_fourier_modes(change)
        matrix, solve = self._constraints
        rows = change.reshape(len(change), -1).T
        for _ in range(3):  # each pass removes what the regularisation left
            rows = rows - matrix.T @ solve(matrix @ rows)
        return rows.T.reshape(change.shape)

    def _by_fourier_modes(self, change: np.ndarray) -> np.ndarray:
        axes = tuple(range(1, 1 + self.grid.dimension))
        modes = np.fft.fftn(change.reshape(len(change), *self.grid.shape, -1), axes=axes)
        modes -= (self._projectors @ modes[..., None])[..., 0]
        return np.fft.ifftn(modes, axes=axes).real.reshape(change.shape)

    @cached_property
    def _projectors(self) -> np.ndarray:
        """For each Fourier mode, onto the part of its channels that breaks the tie."""
        symbols = np.meshgrid(*(np.fft.fft(m[:, 0]) for m in self.scheme.matrices), indexing="ij")
        rows = np.einsum(
            "rct,t...->...rc", self.factors, np.array([np.ones(self.grid.shape), *symbols])
        )
        rows[np.abs(rows) < 1e-9 * np.abs(rows).max()] = 0
        return np.linalg.pinv(rows) @ rows

    @cached_property
    def _constraints(self) -> tuple[Any, Any]:
        """The tie as a sparse matrix on the values that may change, and a solver for its Gram."""
        from scipy import sparse
        from scipy.sparse.linalg import factorized

        identities = [sparse.eye(size) for size in self.grid.shape]
        operators = [sparse.eye(self.grid.size)] + [
            reduce(
                sparse.kron,
                [*identities[:axis], sparse.csr_matrix(matrix), *identities[axis + 1 :]],
            )
            for axis, matrix in enumerate(self.scheme.matrices)
        ]
        matrix = sum(
            sparse.kron(sparse.csr_matrix(operator)[self.scheme.is_known], self.factors[..., term])
            for term, operator in enumerate(operators)
        )
        is_free = ~np.column_stack([each.is_fixed for each in self.channels]).ravel()
        matrix = sparse.csr_matrix(matrix) @ sparse.diags(1.0 * is_free)
        gram = matrix @ matrix.T
        ridge = 1e-10 * gram.diagonal().max() * sparse.eye(gram.shape[0])
        return matrix, factorized(sparse.csc_matrix(gram + ridge))


def null_vectors(terms: np.ndarray, tolerance: float) -> tuple[np.ndarray, float]:
    """Rows of factors for which `terms @ factors` all but vanishes, and the least misfit of any.

    The misfit is relative to the columns' own sizes. A column that plays no part gets exactly 0.
    """
    sizes = np.sqrt(np.mean(terms**2, axis=0))
    is_live = sizes > 1e-12 * sizes.max()
    if is_live.sum() < 2 or len(terms) < 3 * terms.shape[1]:
        return np.empty((0, len(sizes))), np.inf
    scaled = terms[:, is_live] / sizes[is_live] / np.sqrt(len(terms))
    _, values, vectors = np.linalg.svd(np.linalg.qr(scaled, mode="r"))
    found = vectors[values <= tolerance]
    found[:, np.abs(found).max(axis=0, initial=0) < max(10 * values[-1], 1e-6)] = 0
    factors = np.zeros((len(found), len(sizes)))
    factors[:, is_live] = found / sizes[is_live]
    return factors, float(values[-1])


def _schemes(grid: Grid) -> Iterator[Scheme]:
    names = ["central", "second-order ends", "inside", "forward", "backward"]
    if all(grid.periodic):
        names = ["spectral", "central", "forward", "backward"]
    assert grid.axes is not None
    for name in names:
        periods = np.where(grid.periodic, grid.lengths, 0)
        matrices = [_derivative(name, *axis) for axis in zip(grid.axes, periods, strict=True)]
        is_known = reduce(np.logical_and.outer, [matrix.any(axis=1) for matrix in matrices])
        yield Scheme(matrices, is_known.ravel())


def _derivative(name: str, nodes: np.ndarray, period: float) -> np.ndarray:
    """A row of zeros stands for a node at which this scheme gives no derivative."""
    count, identity = len(nodes), np.eye(len(nodes))
    if name == "spectral":
        wavenumbers = 2j * np.pi * np.fft.fftfreq(count, period / count)
        return np.fft.ifft(wavenumbers[:, None] * np.fft.fft(identity, axis=0), axis=0).real
    if period:
        ahead, behind = np.roll(identity, 1, axis=1), np.roll(identity, -1, axis=1)
        differences = {"forward": ahead - identity, "backward": identity - behind}
        return differences.get(name, (ahead - behind) / 2) * count / period
    if name in ("forward", "backward"):
        slopes = np.diff(identity, axis=0) / np.diff(nodes)[:, None]
        return np.insert(slopes, count - 1 if name == "forward" else 0, 0, axis=0)
    matrix = np.array(
        np.gradient(identity, nodes, axis=0, edge_order=2 if name == "second-order ends" else 1)
    )
    if name == "inside":
        matrix[[0, -1]] = 0
    return matrix
