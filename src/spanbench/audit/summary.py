"""Any number of pairs, reduced to one triangle that gives the same least-squares problems."""

from dataclasses import dataclass

import numpy as np

from spanbench.core.datasets import Dataset
from spanbench.core.samples import triangle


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
        r = triangle(np.vstack([self.r, other.r]))
        return Summary(r, self.count + other.count, self.n_f, self.precision)


def summarise(data: Dataset, rows: np.ndarray) -> Summary:
    r = triangle(np.ones((len(data.f), 1)), data.f, data.u, rows=rows)
    return Summary(r, len(rows), data.f.shape[1], data.precision)
