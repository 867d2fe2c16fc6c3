"""Read pairs (f, u), or trajectories as pairs of a state and the next, into a dataset."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from spanbench.data.datasets import Dataset
from spanbench.data.grids import Grid
from spanbench.errors import InputError
from spanbench.readers.coordinates import is_rectangular
from spanbench.readers.domains import Domain
from spanbench.readers.fields import Field, described, load_field
from spanbench.readers.keys import Keys
from spanbench.readers.layout import Reading, readings, settle
from spanbench.readers.parts import Part
from spanbench.readers.sources import opened
from spanbench.readers.stored import Archive
from spanbench.readers.values import small_array


def read_pairs(path: Path | None, **options: Any) -> Dataset:
    """`options` are those of `Keys`. `meta["read"]` says in lines how the data was read."""
    if path is None and options.get("f") is None and options.get("trajectories") is None:
        raise InputError("give a file, or f, or trajectories")
    with opened(path, Keys(**options)) as (archive, keys):
        found = _readings(archive, keys)
        part, domain = Part.of(keys, *(each.roles for each in found)), Domain.of(keys, found[0])
        in_time = keys.trajectories is not None
        fields = [load_field(each, part, domain, in_time=in_time) for each in found]
        data = _steps(found[0], fields[0]) if in_time else _pairs(found, fields)
        for name, key in (keys.parameters or {}).items():
            values = _for_each_pair(name, small_array(archive, key), found[0], part, fields[0])
            data.parameters[name] = values
            data.meta["read"].append(
                f"{name} is {key!r}: from {values.min():.4g} to {values.max():.4g}"
            )
    f, u = fields[0], fields[-1]
    data.meta.update(dtype=f.type_name, precision_u=u.precision)
    data.meta.update(roles=found[0].roles, whole_grid=found[0].grid)  # for reading queries
    if f.missing.any() or u.missing.any():
        data.meta["missing"] = [np.flatnonzero(each.missing).tolist() for each in (f, u)]
    return data


def read_grids(path: Path | None, **options: Any) -> list[Grid]:
    """The coordinates of f and of u. From a file of arrays, no sample is loaded."""
    with opened(path, Keys(**options)) as (archive, keys):
        found = _readings(archive, keys)
        part, domain = Part.of(keys, *(each.roles for each in found)), Domain.of(keys, found[0])
        return [domain.grid(each, part) for each in (found[0], found[-1])]


def missing_inputs(data: Dataset) -> np.ndarray:
    """A flag for each value of f that no sample has, as on land in a field of the sea."""
    flags = np.zeros(data.layout_f.size, bool)
    flags[data.meta.get("missing", [[]])[0]] = True
    return flags


def _readings(archive: Archive, keys: Keys) -> list[Reading]:
    """Of f and u; or of f alone; or of the trajectories."""
    if keys.trajectories is not None:
        found = readings(archive, keys.trajectories, keys.x_f or keys.x_u, keys.axes, None, "time")
        if "time" not in found[0].roles:
            raise InputError("the axes of a trajectory must include time")
        return [_checked(found[0])]
    of_f = readings(archive, keys.f, keys.x_f, keys.axes, keys.samples)
    if keys.u is None:
        return [_checked(settle(archive, of_f)[0])]
    try:
        of_u = readings(archive, keys.u, keys.x_u, keys.u_axes or keys.axes, keys.samples)
    except InputError:
        if keys.u_axes or not keys.axes:
            raise
        of_u = readings(archive, keys.u, keys.x_u, None, keys.samples)  # it has other axes than f
    f, u = settle(archive, of_f, of_u)
    if f.grid == u.grid:
        u = replace(u, coordinates=u.coordinates or f.coordinates)
        f = replace(f, coordinates=f.coordinates or u.coordinates)
    return [_checked(f), _checked(u)]


def _checked(reading: Reading) -> Reading:
    """Meshes from `meshgrid` vary the other way round, unless it is told `indexing="ij"`."""
    columns = reading.coordinates.columns if reading.coordinates else []
    is_plane = len(columns) == len(reading.grid) == 2 and min(reading.grid) > 1
    if is_plane and is_rectangular(columns[::-1]):
        other = [{"x": "y", "y": "x"}.get(role, role) for role in reading.roles if role]
        raise InputError(
            f"by its coordinates, {reading.key!r} has x and y the other way round: give "
            f'axes="{",".join(other)}"'
        )
    return reading


def _pairs(found: list[Reading], fields: list[Field]) -> Dataset:
    lines = [
        described(name, str(reading), field.form, f"{len(field.rows):,} samples", field.notes)
        for name, reading, field in zip("fu", found, fields, strict=False)
    ]
    f, *u = (np.ascontiguousarray(field.rows, float) for field in fields)
    if not u:
        u, lines = [np.empty((len(f), 0))], [*lines, "there is no u: these are inputs alone"]
    forms = fields[0].form, fields[-1].form
    return Dataset(f, u[0], *forms, precision=fields[0].precision, meta={"read": lines})


def _steps(reading: Reading, states: Field) -> Dataset:
    """Each state, and the one after it."""
    lengths = np.array(states.lengths)
    if lengths.min() < 2:
        raise InputError(f"each trajectory needs two times or more, and one has 1: {reading}")
    trajectory = np.arange(len(lengths)).repeat(lengths - 1)
    before = np.arange(len(trajectory)) + trajectory
    f, u = (states.rows[rows].astype(float, copy=False) for rows in (before, before + 1))
    times = " to ".join(f"{n:,}" for n in dict.fromkeys([lengths.min(), lengths.max()]))
    count = f"{len(lengths):,} trajectories" if len(lengths) > 1 else "one trajectory"
    form, notes = states.form, [f"{count} of {times} states", *states.notes]
    lines = [
        described("f", f"{reading}, each state", form, f"{len(f):,} samples", notes),
        "u is the state after it",
    ]
    return Dataset(f, u, form, form, {}, trajectory, states.precision, meta={"read": lines})


def _for_each_pair(
    name: str, values: np.ndarray, reading: Reading, part: Part, field: Field
) -> np.ndarray:
    """From one number, or one for each sample or trajectory in the file, or for each pair read."""
    whole, in_time = reading.size("sample"), "time" in field.form.axes
    pairs = np.array(field.lengths) - 1 if in_time else np.array(field.lengths)
    if values.ndim == 2 and len(values) == whole and not np.ptp(values, axis=1).any():
        values = values[:, 0]  # it was saved at every time or point
    if values.shape in ((1,), (whole,)):
        return np.broadcast_to(values, whole)[part.along("sample")].repeat(pairs)
    if values.shape == (pairs.sum(),):
        return values
    raise InputError(
        f"the parameter {name} has shape {values.shape}, and needs a number for each of the "
        f"{whole:,} {'trajectories' if in_time else 'samples'}"
    )
