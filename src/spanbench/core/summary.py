"""Any number of pairs, reduced to a few rows that give the same least-squares problems."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from spanbench.core.datasets import Dataset
from spanbench.core.samples import triangle


@dataclass(frozen=True, eq=False)
class Summary:
    """Q' [1 F U] for an orthogonal Q. Its first row holds the means, and the others are centred."""

    r: np.ndarray
    count: int
    n_f: int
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
        """Small coordinates and orthonormal rows whose product is `f`. All SVDs go through them."""
        from scipy.linalg import qr

        rows, coordinates = qr(self.f.T, mode="economic", check_finite=False)
        return coordinates.T, rows.T


def summarise(data: Dataset, rows: np.ndarray) -> Summary:
    ones = np.ones((len(data.f), 1))
    if len(rows) > 1 + data.f.shape[1] + data.u.shape[1]:
        r = triangle(ones, data.f, data.u, rows=rows)
    else:  # there is nothing to reduce, and one reflection gathers the means in the first row
        r, size = np.hstack([ones[rows], data.f[rows], data.u[rows]]), np.sqrt(len(rows))
        first = r.sum(axis=0) / size
        r[1:] -= (first + r[0]) / (size + 1)
        r[0] = first
    return Summary(r, len(rows), data.f.shape[1], data.precision)
