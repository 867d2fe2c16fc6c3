"""Queries or a pool as a user hands them over, made into a dataset like the training one."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from spanbench.data.alignment import aligned
from spanbench.data.datasets import Dataset
from spanbench.data.layouts import as_array, real_array
from spanbench.data.meshes import Data, Meshes
from spanbench.errors import InputError
from spanbench.words import listed


def read_inputs(
    given: Any,
    template: Dataset,
    parameters: Mapping[str, Any] | None = None,
    name: str = "queries",
) -> Dataset:
    """Loaded data, or a batch or one sample in the axes of `template`. They may hold NaN."""
    layout, columns = template.layout_f, dict(parameters or {})
    if unknown := columns.keys() - template.parameters.keys():
        raise InputError(f"the training data has no parameter {min(unknown)!r}")
    if template.is_table:
        columns = _columns_of(given, list(template.parameters), name) | columns
        f = np.empty((max(map(np.size, columns.values()), default=0), 0))
    elif isinstance(given, Dataset):
        given = aligned(f"the {name}", given, replace(template, parameters={}))
        if not layout.grid.matches(given.layout_f.grid):
            raise InputError(f"the {name} must have the grid and channels of the training data")
        f, columns = given.f, given.parameters | columns
    elif isinstance(given, Meshes):
        raise InputError(f"the {name} each have their own points, and this guard knows one grid")
    else:
        array = real_array(given, name)
        f = layout.read(array, name) if array.size else np.empty((0, layout.size))

    found = {}
    for key, known in template.parameters.items():
        if key not in columns:
            raise InputError(f"the {name} need {key}: give parameters={{{key!r}: values}}")
        values = as_array(columns[key]).ravel()
        if len(values) not in (1, len(f)):
            raise InputError(f"{key} has {len(values)} values for {len(f)} {name}")
        if known.dtype.kind == "U":
            found[key] = np.resize(np.char.strip(values.astype(str)), len(f))
        else:  # text where a number belongs becomes NaN, which is refused
            values = np.resize(pd.to_numeric(values, errors="coerce").astype(float), len(f))
            is_whole = (
                known.dtype.kind == "i"
                and (np.abs(values) < 2**53).all()
                and not (values % 1).any()
            )
            found[key] = values.astype(int) if is_whole else values
    return template.with_inputs(f.astype(float, copy=False), **found)


def as_designs(data: Data) -> Dataset:
    """The parameters alone, as a design table."""
    first, empty = data.parts[0], np.empty((data.count, 0))
    layout = replace(first.layout_f, grid=first.layout_f.grid.single(), channels=0, names=())
    return Dataset(empty, empty, layout, layout, data.parameters)


def _columns_of(given: Any, names: list[str], name: str) -> dict[str, Any]:
    """By their names in any letter case where they have any, and otherwise by their order."""
    if isinstance(given, Dataset | Meshes):
        given = given.parameters
    if given is None:
        return {}
    if isinstance(given, Mapping | pd.DataFrame | pd.Series):
        by_name = {str(key).strip().lower(): key for key in given.keys()}  # noqa: SIM118
        if missing := [each for each in names if each not in given and each.lower() not in by_name]:
            raise InputError(f"the {name} lack {listed(missing)}")
        return {each: given[each if each in given else by_name[each.lower()]] for each in names}
    table = np.array(given, object) if isinstance(given, list | tuple) else as_array(given)
    table = (
        table.reshape(-1, len(names)) if table.ndim < 2 and len(names) in (1, table.size) else table
    )
    if table.ndim != 2 or table.shape[1] != len(names):
        raise InputError(
            f"the {name} must have a column for each of {listed(names)}, not shape {table.shape}"
        )
    return dict(zip(names, table.T, strict=True))
