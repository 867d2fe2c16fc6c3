"""Pairs of forcings and solutions, generated or measured, in memory and on disk."""

from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from spanbench.core.grids import shape_of
from spanbench.core.samples import triangle
from spanbench.core.storage import read_arrays, write_arrays

FLOAT64 = float(np.finfo(float).eps)


@dataclass(frozen=True)
class Basis:
    """Basis forcings and their solutions as rows, and the solution for f = 0."""

    x: np.ndarray
    f: np.ndarray
    u: np.ndarray
    offset: np.ndarray
    solver: str


@dataclass(frozen=True, eq=False, repr=False)
class Dataset:
    """`f` and `u` have a flat row for each sample: point by point, and within a point by channel.

    Each has a grid of its own, (points,) or (points, 2), or None if a file gave no coordinates. A
    set from a linear equation also keeps its `basis` and `coefficients`, and is stored as those.
    """

    f: np.ndarray
    u: np.ndarray
    x_f: np.ndarray | None = None
    x_u: np.ndarray | None = None
    channels: tuple[int, int] = (1, 1)  # of f and of u
    precision: float = FLOAT64  # the machine epsilon of f as it was first stored
    basis: Basis | None = None
    coefficients: np.ndarray | None = None
    groups: np.ndarray | None = None  # for pairs in time: the trajectory that each comes from
    meta: dict[str, Any] = field(default_factory=dict)

    @classmethod
    def combine(cls, basis: Basis, coefficients: np.ndarray, meta: dict[str, Any]) -> "Dataset":
        f, u = coefficients @ basis.f, coefficients @ basis.u + basis.offset
        return cls(f, u, basis.x, basis.x, basis=basis, coefficients=coefficients, meta=meta)

    def __repr__(self) -> str:
        return f"Dataset(x: {self.x.shape}, f: {self.f.shape}, u: {self.u.shape})"

    @property
    def x(self) -> np.ndarray:
        """The grid of u; without coordinates, an even one on [0, 1]."""
        return np.linspace(0, 1, self.outputs.shape[1]) if self.x_u is None else self.x_u

    @property
    def inputs(self) -> np.ndarray:
        """f as (samples, points, channels)."""
        return self.f.reshape(len(self.f), -1, self.channels[0])

    @property
    def outputs(self) -> np.ndarray:
        """u as (samples, points, channels)."""
        return self.u.reshape(-1, self.u.shape[1] // self.channels[1], self.channels[1])

    @property
    def space(self) -> str:
        """The set's name in tables: its function space, or the file that it came from."""
        return self.meta["space"]

    @property
    def label(self) -> str:
        """`space`, and for a test set at another amplitude or on another grid, that too."""
        shift = "@{amplitude:g},{n_grid}".format(**self.meta) if "amplitude" in self.meta else ""
        return self.space + shift

    @property
    def fields(self) -> np.ndarray:
        """f as (samples, *grid, channels)."""
        return self.f.reshape(len(self.f), *shape_of(self.x_f, self.inputs.shape[1]), -1)

    def subset(self, rows: np.ndarray | slice | list[int]) -> "Dataset":
        coefficients = None if self.coefficients is None else self.coefficients[rows]
        return replace(self, f=self.f[rows], u=self.u[rows], coefficients=coefficients, groups=None)

    def compressed(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """A few rows (f, one, u) on which any affine map has the same MSE as on the whole set.

        They are the triangular QR factor of [f, 1, u], scaled. For a generated set the factor is
        taken through the coefficients, which leaves one row more than there are basis functions.
        """
        ones = np.ones((len(self.f), 1))
        if self.basis is None or self.coefficients is None:
            factor = triangle(self.f, ones, self.u)
            f, one, u = np.split(factor, [self.f.shape[1], self.f.shape[1] + 1], axis=1)
        else:
            factor = triangle(self.coefficients, ones)
            rows, one = factor[:, :-1], factor[:, -1:]
            f, u = rows @ self.basis.f, rows @ self.basis.u + one * self.basis.offset
        scale = np.sqrt(len(factor) / len(self.f))
        return scale * f, scale * one, scale * u


def same_grid(x: np.ndarray | None, y: np.ndarray | None) -> bool:
    """Whether the points agree to the few digits a file may keep. An unknown grid fits any."""
    if x is None or y is None:
        return True
    return x.shape == y.shape and bool(np.abs(x - y).max() <= 1e-5 * np.ptp(x, axis=0).max())


def write_dataset(path: Path, data: Dataset) -> None:
    if data.basis is None:
        arrays = {"f": data.f, "u": data.u} | ({} if data.x_f is None else {"x_f": data.x_f})
    else:
        arrays = {"basis_f": data.basis.f, "basis_u": data.basis.u, "offset": data.basis.offset}
        arrays["coefficients"] = np.asarray(data.coefficients)
    write_arrays(
        path,
        {"x": data.x, **arrays},
        {**data.meta, "channels": data.channels, "precision": data.precision},
    )


def read_dataset(path: Path) -> Dataset:
    stored, meta = read_arrays(path)
    x, channels = stored["x"], tuple(meta.pop("channels", (1, 1)))
    precision = meta.pop("precision", FLOAT64)
    if "coefficients" not in stored:
        return Dataset(
            stored["f"], stored["u"], stored.get("x_f"), x, channels, precision, meta=meta
        )
    basis = Basis(x, stored["basis_f"], stored["basis_u"], stored["offset"], meta["solver"])
    return Dataset.combine(basis, stored["coefficients"], meta)
