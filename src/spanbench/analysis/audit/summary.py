"""Any number of pairs, reduced to one triangle that gives the same least-squares problems."""

from dataclasses import dataclass

import numpy as np
from scipy.linalg.lapack import dgeqrt

from spanbench.analysis.spectrum import BLOCK_ROWS
from spanbench.problems.measured.pairs import Pairs


@dataclass(frozen=True, eq=False)
class Summary:
    """R of [1 F U] = QR. Its first row holds the means, and the others the centred samples."""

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

    def __add__(self, other: "Summary") -> "Summary":
        r = _extend(self.r, other.r)
        return Summary(r, self.count + other.count, self.n_f, self.precision)


def _extend(r: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """The triangle of both. This is most of an audit's time, and recursive QR saves a third."""
    stack = np.vstack([r, rows])
    size = min(stack.shape)
    return np.triu(dgeqrt(min(128, size), stack)[0][:size])


def summarise(pairs: Pairs, rows: np.ndarray) -> Summary:
    n_f, n_u = pairs.f.shape[1], pairs.u.shape[1]
    r = np.empty((0, 1 + n_f + n_u))
    for block in np.split(rows, range(BLOCK_ROWS, len(rows), BLOCK_ROWS)):
        samples = np.column_stack([np.ones(len(block)), pairs.f[block], pairs.u[block]])
        r = _extend(r, samples)
    return Summary(r, len(rows), n_f, pairs.precision)
