"""Pairs of forcings and solutions, in memory and on disk."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from spanbench.storage import read_arrays, write_arrays


@dataclass(frozen=True)
class Basis:
    """Basis forcings and their solutions as rows, and the solution for f = 0."""

    x: np.ndarray
    f: np.ndarray
    u: np.ndarray
    offset: np.ndarray
    solver: str


@dataclass(frozen=True, repr=False)
class Dataset:
    """Samples are rows. `x` is the grid of `u`, with both ends: (nodes,), or (nodes, 2) in 2D.

    A generated set also keeps its `basis` and `coefficients`, and is stored as those alone.
    """

    x: np.ndarray
    f: np.ndarray
    u: np.ndarray
    basis: Basis | None = None
    coefficients: np.ndarray | None = None
    meta: dict[str, Any] = field(default_factory=dict)

    @classmethod
    def combine(cls, basis: Basis, coefficients: np.ndarray, meta: dict[str, Any]) -> "Dataset":
        f, u = coefficients @ basis.f, coefficients @ basis.u + basis.offset
        return cls(basis.x, f, u, basis, coefficients, meta)

    def __repr__(self) -> str:
        return f"Dataset(x: {self.x.shape}, f: {self.f.shape}, u: {self.u.shape})"

    def compressed(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """A few rows (f, one, u) on which any affine map has the same MSE as on the whole set.

        They are the triangular QR factor of [f, 1, u], scaled. For a generated set the factor is
        taken through the coefficients, which leaves one row more than there are basis functions.
        """
        ones = np.ones((len(self.f), 1))
        if self.basis is None or self.coefficients is None:
            factor = np.linalg.qr(np.hstack([self.f, ones, self.u]), mode="r")
            f, one, u = np.split(factor, [self.f.shape[1], self.f.shape[1] + 1], axis=1)
        else:
            factor = np.linalg.qr(np.hstack([self.coefficients, ones]), mode="r")
            rows, one = factor[:, :-1], factor[:, -1:]
            f, u = rows @ self.basis.f, rows @ self.basis.u + one * self.basis.offset
        scale = np.sqrt(len(factor) / len(self.f))
        return scale * f, scale * one, scale * u


def write_dataset(path: Path, data: Dataset) -> None:
    if data.basis is None:
        write_arrays(path, {"x": data.x, "f": data.f, "u": data.u}, data.meta)
        return
    basis = {"basis_f": data.basis.f, "basis_u": data.basis.u, "offset": data.basis.offset}
    write_arrays(path, {"x": data.x, "coefficients": data.coefficients, **basis}, data.meta)


def read_dataset(path: Path) -> Dataset:
    stored, meta = read_arrays(path)
    if "coefficients" not in stored:
        return Dataset(stored["x"], stored["f"], stored["u"], meta=meta)
    basis = Basis(
        stored["x"], stored["basis_f"], stored["basis_u"], stored["offset"], meta["solver"]
    )
    return Dataset.combine(basis, stored["coefficients"], meta)
