"""Read pairs (f, u), or trajectories as pairs of a state and the next, into a dataset."""

from dataclasses import replace
from typing import Any

import numpy as np

from spanbench.data.datasets import Dataset
from spanbench.data.grids import Grid
from spanbench.data.layouts import NO_FIELD, Layout
from spanbench.errors import InputError
from spanbench.readers import description
from spanbench.readers.channels import channel_names
from spanbench.readers.coordinates import is_rectangular
from spanbench.readers.designs.columns import Column
from spanbench.readers.domains import Domain, domains_of
from spanbench.readers.fields import FINITE, Field, load_field, places_of, times_of
from spanbench.readers.keys import Keys
from spanbench.readers.labels import meaning, unit_of
from spanbench.readers.layout import Reading, per_point, readings, settle
from spanbench.readers.parameters import parameter_values
from spanbench.readers.parts import Part
from spanbench.readers.sources import opened
from spanbench.readers.steps import steps_of
from spanbench.readers.stored import Archive, find, lookup
from spanbench.readers.weights import weighed


def read_pairs(source: Any, **options: Any) -> Dataset:
    """`source` is a path, an xarray object or None, and `options` are those of `Keys`."""
    if source is None and all(
        options.get(name) is None for name in ("f", "trajectories", "u_alone")
    ):
        raise InputError("give a file, or f, or trajectories")
    with opened(source, Keys(**options)) as (archive, keys):
        found, in_time = _readings(archive, keys), keys.trajectories is not None
        part = Part.of(keys, *(each.roles for each in found))
        fields: list[Field] = []
        units: dict[str, str] = {}
        roles, domains = "u" if keys.u_alone else "fu", domains_of(keys, found, part)
        for role, reading, domain in zip(roles, found, domains, strict=False):
            field, own_units = _field(archive, keys, found, role, domain, part)
            fields.append(field)
            units |= own_units | _coordinate_units(reading, field.layout.grid)
        if keys.u_alone:
            data, rows = _solutions(found[0], fields[0])
        else:
            data, rows = _steps(found[0], fields[0]) if in_time else _pairs(found, fields)
        for name, key in keys.parameters.items():
            places = places_of(fields[0])[rows]
            values = parameter_values(name, archive, key, found[0], places, in_time=in_time)
            data.parameters[name], units[name] = values, unit_of(lookup(archive, key))
            data.meta["read"].append(Column(values, units[name]).described(f"{name} is {key!r}"))
    if data.mask is not None and data.is_solved and not data.mask.any(axis=1).all():
        raise InputError(f"no point counts in sample {data.mask.any(axis=1).argmin()}")
    f, u = fields[0], fields[-1]
    data.meta["units"] = {name: unit for name, unit in (units | data.meta["units"]).items() if unit}
    data.meta["precision_u"] = u.precision
    data.meta["is_labelled"] = all(each.array.is_labelled for each in found)
    data.meta.update(roles=found[0].roles, whole_grid=found[0].grid)  # for reading queries
    if f.missing.any() or u.mask is not None:
        data.meta["missing"] = [np.flatnonzero(each.missing).tolist() for each in (f, u)]
    return data


def read_grids(source: Any, **options: Any) -> list[Grid]:
    """The coordinates of f and of u. From a file of arrays, no sample is loaded."""
    with opened(source, Keys(**options)) as (archive, keys):
        found = _readings(archive, keys)
        part = Part.of(keys, *(each.roles for each in found))
        pairs = zip(found, domains_of(keys, found, part), strict=True)
        grids = [domain.grid(each, domain.without_ends(each, part)) for each, domain in pairs]
        return [grids[0], grids[-1]]


def missing_inputs(data: Dataset) -> np.ndarray:
    """A flag for each value of f that no sample has, as on land in a field of the sea."""
    flags = np.zeros(data.layout_f.size, bool)
    flags[data.meta.get("missing", [[]])[0]] = True
    return flags


def _readings(archive: Archive, keys: Keys) -> list[Reading]:
    """Of f and u; or of either alone; or of the trajectories."""
    if keys.trajectories is not None:
        found = readings(archive, keys.trajectories, keys.x_f or keys.x_u, keys.axes, None, "time")
        if "time" not in found[0].roles:
            raise InputError("the axes of a trajectory must include time")
        return [_checked(found[0])]
    if keys.u_alone:
        of_u = readings(archive, keys.u, keys.x_u, keys.u_axes or keys.axes, keys.samples)
        return [_checked(settle(archive, of_u)[0])]
    of_f = readings(archive, keys.f, keys.x_f, keys.axes, keys.samples)
    if keys.u is None:
        return [_checked(settle(archive, of_f)[0])]
    beside = None if keys.u_axes or len(of_f) > 1 else of_f[0]
    try:
        axes = keys.u_axes or keys.axes
        of_u = readings(archive, keys.u, keys.x_u, axes, keys.samples, beside=beside)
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
        other = ",".join({"x": "y", "y": "x"}.get(role, role) for role in reading.roles if role)
        raise InputError(
            f"by its coordinates, {reading.key!r} has x and y the other way round: give "
            f'axes="{other}"'
        )
    return reading


def _field(
    archive: Archive, keys: Keys, found: list[Reading], role: str, domain: Domain, part: Part
) -> tuple[Field, dict[str, str]]:
    """f or u with its mask, weights and names, and the units of its channels.

    The options for those are about u. The mask and the weights hold for an f on its points too.
    """
    reading, of_u = found[-1 if role == "u" else 0], found[-1]
    is_u, mask = reading is of_u, keys.mask
    is_beside_u = reading.grid == of_u.grid and _have_same_points(reading, of_u)
    if mask is not None and (mask != FINITE or mask in archive):
        mask = None
        try:
            if is_beside_u:
                mask = per_point("mask", keys.mask, find(archive, keys.mask), reading)
        except InputError:
            if is_u:  # f may lack times or channels that the mask has
                raise
    field = load_field(reading, part, domain, in_time=keys.trajectories is not None, mask=mask)
    owner = of_u if is_beside_u else reading
    grid, how = weighed(archive, keys.weights if is_beside_u else None, owner, field)
    role = "u" if keys.trajectories is not None else role
    names, units = channel_names(reading, role, keys.channels if is_u else None)
    layout = replace(field.layout, grid=grid)
    parts = layout.channels // layout.times // len(units)  # two for complex values
    if not names and layout.times > 1:
        names = list(Layout(grid, len(units)).named_channels(role))
    layout = replace(layout, names=tuple(np.repeat(names, parts).tolist()) * layout.times)
    named = {
        name: units[numbers[0] // parts % len(units)]
        for lone in ("fu" if keys.trajectories is not None else role)
        for name, numbers in layout.named_channels(lone).items()
    }
    notes = [*field.notes, how]
    if isinstance(mask, Reading) and is_u and field.mask is not None:
        notes.append(f"by the mask {mask.key!r}, {field.mask.mean():.1%} of the values count")
    return replace(field, layout=layout, notes=list(filter(None, notes))), named


def _have_same_points(a: Reading, b: Reading) -> bool:
    if a.coordinates is b.coordinates or not (a.coordinates and b.coordinates):
        return True
    ours, theirs = a.coordinates.columns, b.coordinates.columns
    return len(ours) == len(theirs) and all(map(np.array_equal, ours, theirs))


def _coordinate_units(reading: Reading, grid: Grid) -> dict[str, str]:
    stored = reading.coordinates.stored if reading.coordinates else []
    return {name: unit_of(array) for name, array in zip(grid.names, stored, strict=False)}


def _pairs(found: list[Reading], fields: list[Field]) -> tuple[Dataset, np.ndarray]:
    lines = [
        description.of_field(name, str(reading), field.layout, len(field.rows), field.notes)
        for name, reading, field in zip("fu", found, fields, strict=False)
    ]
    f, *u = (np.ascontiguousarray(field.rows, float) for field in fields)
    meta: dict[str, Any] = {"read": lines, "units": {}}
    if u:
        meta |= _lead_times(found, fields[-1].part)
    else:
        u = [np.empty((len(f), 0))]
        lines.append(description.NO_U)
    mask = fields[-1].mask
    layouts = _for_inputs(fields[0].layout), fields[-1].layout
    data = Dataset(f, u[0], *layouts, precision=fields[0].precision, meta=meta, mask=mask)
    return data, np.arange(len(f))


def _solutions(reading: Reading, field: Field) -> tuple[Dataset, np.ndarray]:
    """Fields u whose inputs are parameters, or the shape of a mesh."""
    u = np.ascontiguousarray(field.rows, float)
    line = description.of_field("u", str(reading), field.layout, len(u), field.notes)
    data = Dataset(np.empty((len(u), 0)), u, NO_FIELD, field.layout, mask=field.mask)
    meta = {"read": [line], "units": {}, "whole_count": reading.size("sample")}
    return replace(data, meta=meta), np.arange(len(u))


def _steps(reading: Reading, states: Field) -> tuple[Dataset, np.ndarray]:
    """Each state and the one after it, and the numbers of the first ones."""
    lengths, layout = states.lengths, states.layout
    if min(lengths) < 2:
        raise InputError(f"each trajectory needs two times or more, and one has 1: {reading}")
    times, unit = times_of(reading, states.part)
    steps = steps_of(lengths, times, unit)
    f, u = (states.rows[rows].astype(float, copy=False) for rows in (steps.before, steps.after))
    mask = states.mask if states.mask is None or len(states.mask) == 1 else states.mask[steps.after]
    sizes = np.bincount(steps.trajectory) + 1
    size = " to ".join(f"{n:,}" for n in dict.fromkeys([sizes.min(), sizes.max()]))
    count = f"{len(sizes):,} trajectories" if len(sizes) > 1 else "one trajectory"
    notes = [f"{count} of {size} states", *states.notes]
    lines = [
        description.of_field("f", f"{reading}, each state", layout, len(f), notes),
        f"u is the state after it{steps.note}",
    ]
    meta: dict[str, Any] = {"read": lines, "units": {"time": unit}}
    meta |= {"time_step": steps.length} if steps.length else {}
    data = Dataset(f, u, _for_inputs(layout), layout, {}, steps.trajectory, states.precision)
    return replace(data, meta=meta, mask=mask), steps.before


def _for_inputs(layout: Layout) -> Layout:
    """A point with no weight does not count in u. In f it keeps a little, as a model sees it."""
    weights = layout.grid.stated_weights
    if weights is None or weights.all():
        return layout
    positive = np.maximum(weights, weights[weights > 0].min())
    return replace(layout, grid=replace(layout.grid, stated_weights=positive))


def _lead_times(found: list[Reading], part: Part) -> dict[str, Any]:
    """How long after its input each time of a solution is, if the file says so."""
    u = found[-1]
    axis = "time" if "time" in u.roles else "sample"
    dim = dict(zip(u.roles, u.array.dims, strict=False)).get(axis, "")
    if meaning(dim, u.array.coords.get(dim)) != "time":
        return {}
    (starts, _), (ends, unit) = (times_of(each, part, axis) for each in found)
    if starts is None and (own := found[0].array.coords.get(dim)) and not own.dims:
        starts = np.full(len(range(u.size("sample"))[part.along("sample")]), own.whole())
    if ends is None or (starts is None and axis == "sample"):
        return {}
    ends = ends.reshape(len(range(u.size("sample"))[part.along("sample")]), -1)
    start = ends[:, :1] if starts is None else starts.reshape(len(ends), -1)[:, -1:]
    return {"lead_times": np.median(ends - start, axis=0).tolist(), "units": {"time": unit}}
