"""Pairs of forcings and solutions, generated or measured, in memory and on disk."""

from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from spanbench.data.grids import Grid
from spanbench.data.layouts import Layout
from spanbench.data.samples import triangle
from spanbench.data.storage import read_arrays, write_arrays
from spanbench.errors import InputError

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
    """Inputs `f` and solutions `u`, a flat row for each sample. Layouts say what a row holds.

    Inputs that have no solutions have a `u` with no columns. A design table, whose inputs are its
    `parameters` alone, has an `f` with no columns. Named outputs are the channels of a `u` on a
    single point. A set from a linear equation also keeps its `basis` and `coefficients`, and is
    stored as those.

    `meta` may hold "read", the lines that say how it was read; "units", by the name of a channel,
    parameter or coordinate; and "time_step", for trajectories whose times are known.
    """

    f: np.ndarray
    u: np.ndarray
    layout_f: Layout
    layout_u: Layout
    # A value for each sample. Whole numbers have an integer type, and a category is text.
    parameters: dict[str, np.ndarray] = field(default_factory=dict)
    # For pairs in time: which trajectory each is from, counting from 0. Each one's are in order.
    trajectory: np.ndarray | None = None
    precision: float = FLOAT64  # the machine epsilon of f as it was first stored
    basis: Basis | None = None
    coefficients: np.ndarray | None = None
    meta: dict[str, Any] = field(default_factory=dict)
    # True for each value of u that counts: one row for all samples, or a row for each. Where it is
    # False, as on land in a field of the sea, u may hold any finite number. None if all count.
    mask: np.ndarray | None = None

    @classmethod
    def of(
        cls,
        f: np.ndarray,
        u: np.ndarray,
        x_f: np.ndarray | None = None,
        x_u: np.ndarray | None = None,
        **more: Any,
    ) -> "Dataset":
        """From rows and their points, if those are known."""
        return cls(f, u, _layout_of(f, x_f), _layout_of(u, x_u), **more)

    @classmethod
    def combine(cls, basis: Basis, coefficients: np.ndarray, meta: dict[str, Any]) -> "Dataset":
        f, u = coefficients @ basis.f, coefficients @ basis.u + basis.offset
        layout = Layout(Grid(basis.x))
        return cls(f, u, layout, layout, basis=basis, coefficients=coefficients, meta=meta)

    def __repr__(self) -> str:
        shapes = f"Dataset(x: {self.x.shape}, f: {self.f.shape}, u: {self.u.shape})"
        return "\n  ".join([shapes, *self.meta.get("read", [])])

    @property
    def x(self) -> np.ndarray:
        """The points of u."""
        return self.layout_u.grid.points

    @property
    def count(self) -> int:
        """The number of samples."""
        return len(self.f)

    @property
    def is_table(self) -> bool:
        """Whether the inputs are parameters alone, with no field."""
        return self.layout_f.channels == 0

    @property
    def parts(self) -> list["Dataset"]:
        """Sets that each lie on one grid. `Meshes` has one for each sample."""
        return [self]

    @property
    def inputs(self) -> Any:
        """f in the user's own axes. For a design table, the (samples, parameters) table."""
        has_table = self.is_table and self.parameters
        return as_table(self.parameters) if has_table else self.layout_f.arrange(self.f)

    @property
    def outputs(self) -> np.ndarray:
        """u in the user's own axes."""
        if not self.is_solved:
            raise InputError("this data has inputs alone, and no u")
        return self.layout_u.arrange(self.u)

    @property
    def is_solved(self) -> bool:
        return self.u.shape[1] > 0

    @property
    def has_own_masks(self) -> bool:
        """Whether the points that count differ from sample to sample."""
        return self.mask is not None and len(self.mask) > 1

    @property
    def channels(self) -> tuple[int, int]:
        return self.layout_f.channels, self.layout_u.channels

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
    def weights(self) -> np.ndarray:
        """The length, area or volume that each of u's points stands for."""
        return self.layout_u.grid.weights

    @property
    def input_weights(self) -> np.ndarray:
        """The quadrature weight of each value in a row of f."""
        grid = self.layout_f.grid
        if not grid.weights.all():
            raise InputError(
                f"the point {grid.points[grid.weights.argmin()]} of f has no area around it: for "
                "points on a line, give one coordinate"
            )
        return grid.weights.repeat(self.layout_f.channels)

    def shares_grids(self, other: "Dataset") -> bool:
        layouts = (self.layout_f, other.layout_f), (self.layout_u, other.layout_u)
        return all(a.channels == b.channels and a.grid.matches(b.grid) for a, b in layouts)

    def can_resample(self, other: "Dataset") -> bool:
        layouts = (self.layout_f, other.layout_f), (self.layout_u, other.layout_u)
        return all(a.channels == b.channels and a.grid.can_resample(b.grid) for a, b in layouts)

    def subset(self, rows: np.ndarray | slice | list[int]) -> "Dataset":
        return replace(
            self,
            f=self.f[rows],
            u=self.u[rows],
            parameters={name: values[rows] for name, values in self.parameters.items()},
            trajectory=None if self.trajectory is None else self.trajectory[rows],
            coefficients=None if self.coefficients is None else self.coefficients[rows],
            mask=self.mask[rows] if self.mask is not None and self.has_own_masks else self.mask,
        )

    def as_rows(self) -> "Dataset":
        """With no word of the user's axes or parameters, as the workflow's models see it."""
        layout_f, layout_u = (
            Layout(layout.grid, layout.channels) for layout in (self.layout_f, self.layout_u)
        )
        return replace(self, layout_f=layout_f, layout_u=layout_u, parameters={})

    def on(self, shape: tuple[int, ...]) -> "Dataset":
        """No samples, on an even grid of another shape over the same domain."""
        old = self.layout_f.grid
        new = Grid.even(shape, old.lengths.tolist(), old.periodic)
        grid = replace(new, points=new.points + old.points.min(axis=0))
        layout_f, layout_u = (replace(each, grid=grid) for each in (self.layout_f, self.layout_u))
        return Dataset(
            np.empty((0, layout_f.size)), np.empty((0, layout_u.size)), layout_f, layout_u
        )

    def with_inputs(self, f: np.ndarray, /, **parameters: np.ndarray) -> "Dataset":
        """Other inputs of the same layout, not yet solved."""
        return Dataset(
            f,
            np.empty((len(f), 0)),
            self.layout_f,
            self.layout_u,
            parameters,
            precision=self.precision,
            mask=None if self.has_own_masks else self.mask,
        )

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


def joined(sets: list[Dataset]) -> Dataset:
    """The samples of several sets of one layout, as independent ones.

    The result is solved only if they all are.
    """
    parameters = {n: np.concatenate([s.parameters[n] for s in sets]) for n in sets[0].parameters}
    inputs = sets[0].with_inputs(np.vstack([each.f for each in sets]), **parameters)
    if not all(each.is_solved for each in sets):
        return inputs
    solved = replace(inputs, u=np.vstack([each.u for each in sets]))
    if all(each.mask is inputs.mask for each in sets):
        return solved
    masks = [np.broadcast_to(True if s.mask is None else s.mask, s.u.shape) for s in sets]
    return replace(solved, mask=np.vstack(masks))


def as_table(parameters: dict[str, np.ndarray]) -> Any:
    """(samples, parameters) in the order given: an array of floats, or with text a DataFrame."""
    if all(values.dtype.kind != "U" for values in parameters.values()):
        return np.column_stack(list(parameters.values())).astype(float)
    import pandas as pd  # slow to import, and most jobs have no use for it

    return pd.DataFrame(parameters)


def write_dataset(path: Path, data: Dataset) -> None:
    arrays, (grid_f, grid_u) = {"x": data.x}, (data.layout_f.grid, data.layout_u.grid)
    meta = {**data.meta, "channels": data.channels, "precision": data.precision}
    if data.basis is None:
        arrays |= {"f": data.f, "u": data.u, "x_f": grid_f.points}
    else:
        arrays |= {"basis_f": data.basis.f, "basis_u": data.basis.u, "offset": data.basis.offset}
        arrays["coefficients"] = np.asarray(data.coefficients)
    if data.trajectory is not None:
        arrays["trajectory"] = data.trajectory
    if grid_u.stated_weights is not None:
        arrays["weights"] = grid_u.stated_weights
    if data.mask is not None:
        arrays["mask"] = data.mask
    if not grid_f.is_located:
        meta["is_located"] = False
    if any(grid_f.periodic + grid_u.periodic):
        meta["periods"] = grid_f.periods, grid_u.periods
    arrays |= {f"parameters/{name}": values for name, values in data.parameters.items()}
    write_arrays(path, arrays, meta)


def read_dataset(path: Path) -> Dataset:
    stored, meta = read_arrays(path)
    x, precision = stored["x"], meta.pop("precision", FLOAT64)
    channels_f, channels_u = meta.pop("channels", (1, 1))
    if "coefficients" in stored:
        basis = Basis(x, stored["basis_f"], stored["basis_u"], stored["offset"], meta["solver"])
        return Dataset.combine(basis, stored["coefficients"], meta)
    f, u, (periods_f, periods_u) = stored["f"], stored["u"], meta.pop("periods", ((), ()))
    is_located = meta.pop("is_located", "x_f" in stored)
    x_f = stored.get("x_f", np.linspace(0, 1, f.shape[1] // channels_f))
    layout_f = Layout(Grid(x_f, tuple(periods_f), is_located), channels_f)
    layout_u = Layout(Grid(x, tuple(periods_u), stated_weights=stored.get("weights")), channels_u)
    prefix = "parameters/"
    parameters = {key.removeprefix(prefix): stored[key] for key in stored if key.startswith(prefix)}
    trajectory, mask = stored.get("trajectory"), stored.get("mask")
    return Dataset(
        f, u, layout_f, layout_u, parameters, trajectory, precision, meta=meta, mask=mask
    )


def _layout_of(rows: np.ndarray, x: np.ndarray | None) -> Layout:
    if x is None:
        return Layout(Grid.even(rows.shape[1:], is_located=False))
    return Layout(Grid(x), rows.shape[1] // len(x))
