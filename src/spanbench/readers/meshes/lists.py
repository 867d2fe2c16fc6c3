"""Read lists of arrays with lists of points, which have an entry for each sample."""

from typing import Any

import numpy as np

from spanbench.data.datasets import Dataset
from spanbench.data.layouts import as_array
from spanbench.data.meshes import Data
from spanbench.errors import InputError
from spanbench.readers.description import NO_U
from spanbench.readers.designs.loading import given_options
from spanbench.readers.designs.selection import requested, select
from spanbench.readers.meshes.loading import (
    check_rows,
    for_each_sample,
    gathered,
    have_same_points,
    read_each,
    span_of,
)
from spanbench.readers.pairs import read_pairs
from spanbench.readers.parts import samples_kept
from spanbench.readers.stored import unmasked
from spanbench.words import counted


def has_own_points(options: dict[str, Any]) -> bool:
    """Whether `x_f` or `x_u` of `load` has an array of points for each sample."""
    return any(_is_per_sample(options, role) for role in "fu")


def read_lists(options: dict[str, Any]) -> Data:
    """Each sample is read as a set of one would be. `options` are those of `load`."""
    options = given_options(options)
    table = select(None, requested(options.get("parameters", {}), "p"))
    roles = [role for role in "fu" if role in options]
    count = len(options[roles[0]])
    for name in [*roles, *(f"x_{role}" for role in "fu" if _is_per_sample(options, role))]:
        if len(options[name]) != count:
            raise InputError(
                f"{roles[0]} has {counted(count, 'sample')}, and {name} has {len(options[name]):,}"
            )
    check_rows(table, count)
    each = {name: for_each_sample(options, name, count) for name in ("weights", "mask")}
    each |= {f"x_{r}": options[f"x_{r}"] for r in "fu" if _is_per_sample(options, r)}
    shared = {n: v for n, v in options.items() if n not in ("parameters", "continuous", "first")}
    count = samples_kept(count, options.get("first"))

    def read(number: int) -> Dataset:
        own = {role: as_array(unmasked(options[role][number]))[None] for role in roles}
        own |= {name: values[number] for name, values in each.items()}
        return _read_one(given_options(shared | own))

    labels = [f"sample {number}, counting from 0" for number in range(count)]
    sizes = [max(int(np.prod(np.shape(values))), 1) for values in options[roles[0]][:count]]
    parts = read_each(read, labels, sizes)
    return gathered(parts, table, options, _described(parts, roles))


def _is_per_sample(options: dict[str, Any], role: str) -> bool:
    """As opposed to the points that all samples share, which may come as a list [x, y] too."""
    points = options.get(f"x_{role}")
    samples = next((options[n] for n in (role, "f", "u") if options.get(n) is not None), None)
    stated = options.get("u_axes") if role == "u" else None
    axes = (stated or options.get("axes") or "sample,x").replace(" ", "").lower().split(",")
    if not (_holds_arrays(points) and _holds_arrays(samples) and axes[0] == "sample"):
        return False
    assert points is not None and samples is not None
    first = points[0]
    if isinstance(first, list | tuple) and len(first) <= 3:
        return _holds_arrays(first)  # [x, y] for each sample, and not a list of points
    if len(points) > 3 and isinstance(points, list | tuple):
        return len(first) > 3
    if "y" in axes or len(points) != len(samples) or len(first) <= 3:
        return False
    if np.ndim(first) == 2:
        return np.shape(first)[1] <= 3
    return len(points) > 3 or len({len(each) for each in points}) > 1


def _holds_arrays(given: Any) -> bool:
    """Whether it is a list of arrays, or a plain array with two axes or more."""
    if isinstance(given, list | tuple):
        return bool(given) and (isinstance(given[0], list | tuple) or np.ndim(given[0]) > 0)
    is_labelled = hasattr(given, "coords") or hasattr(given, "columns")
    return getattr(given, "ndim", 0) > 1 and len(given) > 0 and not is_labelled


def _read_one(options: dict[str, Any]) -> Dataset:
    """An axis after the points holds channels, unless the user says otherwise."""
    role = "f" if "f" in options else "u"
    if "axes" not in options:
        options["axes"] = "sample,x" if options[role].ndim == 2 else "sample,x,channel"
    for name, axes in (("f", "axes"), ("u", "u_axes")):
        stated = options.get(axes, options["axes"])
        if name in options and options[name].ndim == 3 and stated.replace(" ", "") == "sample,x":
            options.setdefault("u_axes", options["axes"])
            options[axes] = "sample,x,channel"
    return read_pairs(None, u_alone=role == "u", **options)


def _described(parts: list[Dataset], roles: list[str]) -> list[str]:
    own = "all with the same points" if have_same_points(parts) else "each with its own points"
    lines = [f"{counted(len(parts), 'sample')}, {own}"]
    for role in roles:
        layouts = [getattr(part, f"layout_{role}") for part in parts]
        sizes = span_of([layout.grid.size for layout in layouts], ",")
        channels = counted(layouts[0].channels, "channel")
        lines.append(f"{role} has {channels} on {sizes} points in {layouts[0].grid.dimension}D")
    return lines if "u" in roles else [*lines, NO_U]
