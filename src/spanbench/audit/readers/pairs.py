"""Read pairs (f, u), and forcings to query, from .npz, MATLAB, HDF5 or CSV files."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from spanbench.audit.readers.archives import open_archive
from spanbench.audit.readers.field import Axis, Field
from spanbench.audit.readers.layout import AXES, read_field_of_size, read_fields, read_layout
from spanbench.audit.readers.long import read_table
from spanbench.audit.readers.sheet import has_columns
from spanbench.core.datasets import FLOAT64, Dataset, same_grid
from spanbench.core.errors import InputError

TABLES = (".csv", ".tsv", ".txt")


def read_pairs(
    path: Path,
    *,
    f: str = "f",
    u: str = "u",
    x_f: str | None = None,
    x_u: str | None = None,
    samples: Axis | None = None,
) -> Dataset:
    """Read the arrays, or CSV columns, of these names. Two axes of a 2D grid are named "x,y".

    `samples` is the first axis ("rows") or the last ("columns"). It is needed only when the
    shapes and the coordinates allow both.
    """
    if samples not in (None, *AXES):
        raise InputError(f"samples must be 'rows' or 'columns', not {samples!r}")
    keys = [(f, x_f), (u, x_u)]
    with naming(path):
        if path.suffix.lower() in TABLES:
            forcing, solution = read_table(path, keys)
        else:
            with open_archive(path) as archive:
                forcing, solution = read_fields(archive, keys, samples)
        _check_distinct(forcing.x, x_f)
        _check_distinct(solution.x, x_u)
    stored = forcing.values.dtype
    return Dataset(
        forcing.values.astype(float, copy=False),
        solution.values.astype(float, copy=False),
        forcing.x,
        solution.x,
        precision=max(float(np.finfo(stored).eps) if stored.kind == "f" else 0.0, FLOAT64),
    )


def read_grids(
    path: Path,
    *,
    f: str = "f",
    u: str = "u",
    x_f: str | None = None,
    x_u: str | None = None,
    samples: Axis | None = None,
) -> list[np.ndarray | None]:
    """The coordinates of f and of u. From a file of arrays, no sample is loaded."""
    keys = [(f, x_f), (u, x_u)]
    with naming(path):
        if path.suffix.lower() in TABLES:
            return [field.x for field in read_table(path, keys)]
        with open_archive(path) as archive:
            return read_layout(archive, keys, samples)[1]


def read_queries(
    path: Path, pairs: Dataset, *, f: str = "f", x_f: str | None = None, samples: Axis | None = None
) -> dict[str, np.ndarray]:
    """Forcings on the grid of `pairs.f`, by their name in the file or their index from 0.

    The file uses the data's names `f` and `x_f`, or else the plain "f" and, in a CSV, "x".
    """
    n = pairs.f.shape[1]
    with naming(path):
        if path.suffix.lower() in TABLES:
            plain = not has_columns(path, [f, *(x_f or "x").split(",")])
            (field,) = read_table(path, [("f", None) if plain else (f, x_f)])
        else:
            with open_archive(path) as archive:
                key = f if f in archive or "f" not in archive else "f"
                field = read_field_of_size(archive, key, x_f, n, samples)
        values = _on_grid(field, n, pairs.x_f)
    return dict(zip(field.labels or map(str, range(len(values))), values, strict=True))


@contextmanager
def naming(path: Path) -> Iterator[None]:
    """Put the file's name in front of whatever is wrong with it."""
    try:
        if not path.is_file():
            raise InputError("this is a folder, not a file" if path.is_dir() else "no such file")
        path.open("rb").close()
        yield
    except (InputError, PermissionError) as error:
        raise InputError(f"{path}: {error}") from error


def _check_distinct(x: np.ndarray | None, key: str | None) -> None:
    if x is not None:
        points, counts = np.unique(x, axis=0, return_counts=True)
        if counts.max() > 1:
            raise InputError(f"the coordinates {key!r} repeat the point {points[counts.argmax()]}")


def _on_grid(field: Field, n: int, x: np.ndarray | None) -> np.ndarray:
    """The field's values, with its points in the order of `x`."""
    if field.values.shape[1] != n:
        raise InputError(f"the queries have {field.values.shape[1]} points, and the data has {n}")
    if x is None or field.x is None:
        return field.values
    ours, theirs = (np.lexsort(points.reshape(n, -1).T) for points in (x, field.x))
    if not same_grid(x[ours], field.x[theirs]):
        raise InputError("the queries are on another grid than the data's forcings")
    return field.values[:, theirs[np.argsort(ours)]]


def read_inputs(path: Path, key: str) -> np.ndarray:
    raise NotImplementedError
