"""Shrink a dataset for least squares, so that a fit's cost does not grow with its samples."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from spanbench.data.datasets import Dataset
from spanbench.data.samples import triangle


@dataclass(frozen=True, eq=False)
class Summary:
    """A few rows that give the same least-squares fit as all the samples.

    The first row is a multiple of the samples' mean. Leaving it out centres the data, which is how
    a map with an offset is fitted.
    """

    r: np.ndarray  # its columns are the constant 1, then f, then u
    count: int  # of the samples that it stands for
    n_f: int  # columns of f
    precision: float

    @property
    def ones(self) -> np.ndarray:
        return self.r[:, :1]

    @property
    def f(self) -> np.ndarray:
        return self.r[:, 1 : 1 + self.n_f]

    @property
    def u(self) -> np.ndarray:
        return self.r[:, 1 + self.n_f :]

    @cached_property
    def frame(self) -> tuple[np.ndarray, np.ndarray]:
        """`f` as a small matrix times orthonormal rows. Its SVD then costs only the small one's."""
        from scipy.linalg import qr

        rows, coordinates = qr(self.f.T, mode="economic", check_finite=False)
        return coordinates.T, rows.T


def summarise(data: Dataset, rows: np.ndarray) -> Summary:
    """Of the samples with the numbers `rows`."""
    ones = np.ones((len(data.f), 1))
    if len(rows) > 1 + data.f.shape[1] + data.u.shape[1]:
        r = triangle(ones, data.f, data.u, rows=rows)
    else:  # there is nothing to reduce, and one reflection gathers the means in the first row
        r, size = np.hstack([ones[rows], data.f[rows], data.u[rows]]), np.sqrt(len(rows))
        first = r.sum(axis=0) / size
        r[1:] -= (first + r[0]) / (size + 1)
        r[0] = first
    return Summary(r, len(rows), data.f.shape[1], data.precision)
