"""Measured files as datasets of the workflow: a fixed fifth of each is held out."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any

from spanbench.audit.readers.pairs import read_grids, read_pairs
from spanbench.core.datasets import Dataset, same_grid
from spanbench.core.errors import InputError
from spanbench.core.grids import is_even
from spanbench.core.samples import HELD_OUT, hold_out
from spanbench.core.streams import stream


def read_split(path: Path, keys: dict[str, Any], name: str) -> tuple[Dataset, Dataset]:
    """The train and test sets of one file. `keys` are the options of `read_pairs`."""
    data = replace(read_pairs(path, **keys), meta={"space": name, "solver": "measured"})
    if len(data.f) < HELD_OUT:
        raise InputError(f"{path} has {len(data.f)} samples; at least {HELD_OUT} are needed")
    train, test = hold_out(len(data.f), stream("measured", name))
    return data.subset(train), data.subset(test)


def check_files(files: Iterable[Path], keys: dict[str, Any]) -> None:
    """Each must read, and all must share their grids."""
    first = None
    for path in files:
        _, data = read_split(path, keys, path.stem)
        first = first or data
        sizes = [(item.f.shape[1], item.u.shape[1]) for item in (first, data)]
        grids = same_grid(first.x_f, data.x_f) and same_grid(first.x_u, data.x_u)
        if sizes[0] != sizes[1] or not grids:
            raise InputError(f"{path} is not on the first file's grids; give it its own entry")


def offers(path: Path, keys: dict[str, Any]) -> list[str]:
    """Which of the models' `needs` this file meets."""
    x_f, x = read_grids(path, **keys)
    if x is None:
        return ["arrays"]
    shared = x_f is not None and same_grid(x, x_f)
    return ["arrays", "coordinates"] + ["even grid"] * (is_even(x) and shared)
