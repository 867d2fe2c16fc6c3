"""Measured files as datasets of the workflow, split as the audit splits them."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any

from spanbench.data.datasets import Dataset
from spanbench.data.holding_out import split
from spanbench.data.samples import HELD_OUT
from spanbench.errors import InputError
from spanbench.readers.pairs import read_grids, read_pairs
from spanbench.readers.sources import naming


def read_whole(path: Path, keys: dict[str, Any], name: str) -> Dataset:
    """`keys` are the options of `read_pairs`. If `path` is one of them, each key is a file."""
    data = read_pairs(**_arguments(path, keys)).as_rows()
    if data.has_own_masks:
        raise InputError(f"{path}: the workflow needs samples that all miss the same points")
    grid = replace(data.layout_u.grid, stated_weights=data.weights)  # so that they are stored
    meta = data.meta | {"space": name, "solver": "measured", "count": len(data.f)}
    return replace(data, layout_u=replace(data.layout_u, grid=grid), meta=meta)


def read_split(path: Path, keys: dict[str, Any], name: str) -> tuple[Dataset, Dataset]:
    """The train and test sets of one file."""
    data = read_whole(path, keys, name)
    if len(data.f) < HELD_OUT:
        raise InputError(f"{path} has {len(data.f)} samples; at least {HELD_OUT} are needed")
    with naming(path):
        train, test, _ = split(data)
    data.meta["count"] = len(train)
    return data.subset(train), data.subset(test)


def check_files(files: Iterable[Path], keys: dict[str, Any]) -> None:
    """Each must read, and lie on the first one's grids or on even grids over the same domain."""
    first = None
    for path in files:
        data = read_whole(path, keys, path.stem).subset([0])
        first = first or data
        if not (data.shares_grids(first) or data.can_resample(first)):
            raise InputError(
                f"{path} has other channels or grids than the first file. Grids may differ if they "
                "are even, cover one domain and, in 1D, are named by x_f and x_u"
            )


def offers(path: Path, keys: dict[str, Any]) -> list[str]:
    """Which of the models' `needs` this file meets."""
    of_f, of_u = read_grids(**_arguments(path, keys))
    if of_u.is_unknown:
        return ["arrays"]
    if of_u.is_even and not of_f.is_unknown and of_u.matches(of_f):
        return ["arrays", "coordinates", "even grid"]
    return ["arrays", "coordinates"]


def _arguments(path: Path, keys: dict[str, Any]) -> dict[str, Any]:
    """Of `read_pairs`. The configuration fills in f and u, even for trajectories."""
    is_key = path == Path(keys.get("trajectories") or keys["f"])
    unused = {"f": None, "u": None} if keys.get("trajectories") else {}
    return keys | unused | {"source": None if is_key else path}
