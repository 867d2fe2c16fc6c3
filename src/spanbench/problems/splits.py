"""Measured files as datasets of the workflow: a fixed fifth of each is held out."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np

from spanbench.errors import InputError
from spanbench.problems.datasets import Dataset
from spanbench.problems.measured.pairs import Pairs, read_pairs, same_grid
from spanbench.problems.streams import stream

HELD_OUT = 5  # one sample in this many


def split_pairs(pairs: Pairs, name: str) -> tuple[Dataset, Dataset]:
    """The train and test sets. Without coordinates, `x` is an even grid on [0, 1]."""
    x = np.linspace(0, 1, pairs.u.shape[1]) if pairs.x_u is None else pairs.x_u
    order = stream("measured", name).permutation(len(pairs.f))
    test, train = np.split(order, [len(order) // HELD_OUT])
    meta = {"space": name, "solver": "measured"}
    return (
        Dataset(x, pairs.f[train], pairs.u[train], meta=meta),
        Dataset(x, pairs.f[test], pairs.u[test], meta=meta),
    )


def common_shape(files: Iterable[Path], keys: dict[str, Any]) -> set[str]:
    """What these files offer a model, in the terms of the model catalogue's `needs`."""
    first = None
    for path in files:
        pairs = read_pairs(path, **keys)
        first = first or pairs
        if len(pairs.f) < HELD_OUT:
            raise InputError(f"{path} has {len(pairs.f)} samples; at least {HELD_OUT} are needed")
        sizes = [(item.f.shape[1], item.u.shape[1]) for item in (first, pairs)]
        grids = same_grid(first.x_f, pairs.x_f) and same_grid(first.x_u, pairs.x_u)
        if sizes[0] != sizes[1] or not grids:
            raise InputError(f"{path} is not on the first file's grids; give it its own entry")
    assert first is not None
    x = first.x_u
    if x is None:
        return {"arrays"}
    even = x.ndim == 1 and same_grid(x, np.linspace(x[0], x[-1], len(x)))
    shared = first.x_f is not None and same_grid(x, first.x_f)
    return {"arrays", "coordinates"} | ({"even grid"} if even and shared else set())
