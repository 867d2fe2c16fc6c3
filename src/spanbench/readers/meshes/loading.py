"""Read a file for each sample, as `Meshes`, or as one `Dataset` if all have the same points."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from spanbench.data.datasets import Dataset, joined
from spanbench.data.layouts import Layout
from spanbench.data.meshes import Data, Meshes
from spanbench.errors import InputError
from spanbench.readers.description import NO_U
from spanbench.readers.designs.columns import Column
from spanbench.readers.designs.loading import (
    as_parameters,
    describe_parameters,
    given_options,
    units_of,
)
from spanbench.readers.designs.selection import is_title, requested, select
from spanbench.readers.meshes.cells import number_in
from spanbench.readers.meshes.files import MeshSource, mesh_sources
from spanbench.readers.meshes.samples import SampleReader
from spanbench.readers.parts import samples_kept
from spanbench.words import counted, listed

MAX_MESH_VALUES = 500_000_000  # of all samples: their fields, coordinates and weights
_OPTIONS = ("f", "u", "trajectories", "parameters", "continuous", "channels", "weights", "mask")


def read_meshes(given: Any, options: dict[str, Any]) -> Data:
    """`given` passes `is_mesh_source`, and `options` are those of `load`."""
    options = given_options(options)
    if stray := [name for name in options if name not in (*_OPTIONS, "first")]:
        raise InputError(f"{stray[0]} is not for meshes, whose files say where their points are")
    sources = mesh_sources(given)
    wanted = requested(options.get("parameters", {}), "p")
    in_files = {name: title for name, title in wanted.items() if is_title(title)}
    table = select(None, {name: each for name, each in wanted.items() if name not in in_files})
    table = _in_order_of(sources, table)
    weights, mask = (for_each_sample(options, name, len(sources)) for name in ("weights", "mask"))
    sources = sources[: samples_kept(len(sources), options.get("first"))]

    numbers: dict[str, list[Any]] = {name: [] for name in in_files}
    reader = SampleReader(options)

    def read(number: int) -> Dataset:
        mesh, note = sources[number].read()
        reader.notes[note] = None
        part = reader.read(mesh, weights[number], mask[number])
        for name, title in in_files.items():
            numbers[name].append(number_in(mesh, title))
        return part

    parts = read_each(read, [each.label for each in sources], [each.size for each in sources])
    table |= {name: Column.of(name, values) for name, values in numbers.items()}
    table = {name: table[name] for name in [*wanted, *table] if name in table}
    lines = _described(sources, parts, reader)
    if "trajectories" in options:
        return _as_steps(gathered(parts, table, options, lines))
    return gathered(parts, table, options, lines)


def read_each(read: Callable[[int], Dataset], labels: list[str], sizes: list[int]) -> list[Dataset]:
    """Each sample by its number. Too much data is refused at the first sample that shows it.

    `labels` name the samples in messages. `sizes` are in any unit, and say how large the samples
    are beside each other.
    """
    parts: list[Dataset] = []
    values = 0
    for number, label in enumerate(labels):
        try:
            part = read(number)
        except InputError as error:
            raise InputError(f"{label}: {error}") from error
        if parts and part.channels != parts[0].channels:
            raise InputError(
                f"{label}: f and u have {listed(part.channels)} channels, and in the first sample "
                f"{listed(parts[0].channels)}"
            )
        grid = part.layout_u.grid
        values += part.f.size + part.u.size
        if parts and grid is not parts[-1].layout_u.grid:
            values += grid.points.size + grid.size
        expected = values * sum(sizes) / sum(sizes[: number + 1])
        if parts and expected > MAX_MESH_VALUES:
            raise InputError(
                f"the {len(sizes):,} samples hold about {expected:,.0f} numbers, past the "
                f"limit of {MAX_MESH_VALUES:,}: read fewer of them with `first`"
            )
        parts.append(part)
    return parts


def gathered(
    parts: list[Dataset], table: dict[str, Column], options: dict[str, Any], lines: list[str]
) -> Data:
    """Sets of one sample each, with their rows of a table of parameters, as what `load` gives."""
    table = {name: replace(c, values=c.values[: len(parts)]) for name, c in table.items()}
    if table:
        table = as_parameters(table, options.get("continuous"))
        lines = [*describe_parameters(table), *lines]
    parts = [
        replace(part, parameters={name: c.values[[row]] for name, c in table.items()}, meta={})
        for row, part in enumerate(parts)
    ]
    meta = {"read": lines, "units": units_of(table)}
    if have_same_points(parts):
        if all(np.array_equal(part.mask, parts[0].mask) for part in parts):  # type: ignore[arg-type]
            parts = [replace(part, mask=parts[0].mask) for part in parts]
        return replace(joined(parts), meta=meta)
    return Meshes([replace(part, meta={"units": meta["units"]}) for part in parts], meta)


def have_same_points(parts: list[Dataset]) -> bool:
    """Exactly, since designs may differ by a hair. Weights that were stated must agree too."""

    def is_same(ours: Layout, theirs: Layout) -> bool:
        one, other = ours.grid, theirs.grid
        return one is other or (
            np.array_equal(one.points, other.points)
            and np.array_equal(one.stated_weights, other.stated_weights)  # type: ignore[arg-type]
        )

    first = parts[0]
    return all(
        is_same(part.layout_f, first.layout_f) and is_same(part.layout_u, first.layout_u)
        for part in parts
    )


def check_rows(table: dict[str, Column], count: int) -> None:
    for name, column in table.items():
        if len(column.values) != count:
            raise InputError(
                f"the parameter {name!r} has {counted(len(column.values), 'value')}, and there "
                f"are {counted(count, 'sample')}"
            )


def for_each_sample(options: dict[str, Any], name: str, count: int) -> list[Any]:
    """An option that is given once for all samples, or as a list with an array for each."""
    given: Any = options.get(name)
    if isinstance(given, list | tuple):
        is_per_sample = len(given) > 0 and np.ndim(given[0]) > 0
    else:
        is_per_sample = np.ndim(given) > 1 and len(given) == count
    if not is_per_sample:
        return [given] * count
    if len(given) != count:
        raise InputError(f"{name} has {len(given):,} arrays, and there are {count:,} samples")
    return list(given)


def _in_order_of(sources: list[MeshSource], table: dict[str, Column]) -> dict[str, Column]:
    """A row for each file: by a column that holds the files' names, or else as the rows come."""
    paths = [source.path for source in sources if source.path and source.time is None]
    spellings = [[p.name for p in paths], [p.stem for p in paths], [p.parent.name for p in paths]]
    for name, column in table.items():
        is_candidate = column.is_text and len(paths) == len(sources)
        cells = [Path(cell).name for cell in column.values.tolist()] if is_candidate else []
        for keys in spellings:
            if len(set(keys)) == len(keys) and set(keys) & set(cells):
                if odd := [key for key in keys if cells.count(key) != 1]:
                    raise InputError(f"the column {name!r} must have one row for {odd[0]}")
                rows = [cells.index(key) for key in keys]
                return {n: replace(c, values=c.values[rows]) for n, c in table.items() if n != name}
    check_rows(table, len(sources))
    return table


def _as_steps(states: Data) -> Dataset:
    """The files as the states of one trajectory, each paired with the next."""
    if isinstance(states, Meshes) or states.count < 2:
        raise InputError("a trajectory needs two files or more, all with the same points")
    layout = replace(states.layout_u, axes=("sample", "time", *states.layout_u.axes[1:]))
    later = states.subset(slice(1, None))
    meta = states.meta | {"read": [*states.meta["read"], "each state is paired with the next"]}
    steps = replace(later, f=states.u[:-1], layout_f=layout, layout_u=layout, meta=meta)
    return replace(steps, trajectory=np.zeros(later.count, int))


def span_of(values: list[Any], form: str) -> str:
    """Such as "3 to 5", or "3" if all are alike."""
    return " to ".join(dict.fromkeys(format(pick(values), form) for pick in (min, max)))


def _described(sources: list[MeshSource], parts: list[Dataset], reader: SampleReader) -> list[str]:
    labels = [source.label for source in sources]
    if len({source.path.parent for source in sources if source.path}) == 1:
        labels = [Path(label).name for label in labels]
    order = ", ".join(labels if len(labels) < 5 else [*labels[:3], "...", labels[-1]])
    own = "all on one mesh" if have_same_points(parts) else "each with its own points"
    lines = [f"{counted(len(parts), 'sample')}, {own}: {order}"]
    for role, names in reader.names.items():
        layouts = [getattr(part, f"layout_{role}") for part in parts]
        if names:
            sizes = span_of([layout.grid.size for layout in layouts], ",")
            channels = f", {layouts[0].channels} channels" if layouts[0].channels > 1 else ""
            where = f"{sizes} {reader.places[role]}"
            lines.append(f"{role} is {listed(map(repr, names))}: {where}{channels}")
    if not reader.names["u"]:
        lines.append(NO_U)
    total = span_of([part.weights.sum() for part in parts], ".5g")
    if reader.measure:
        lines.append(f"weights are from the cells, whose {reader.measure} is {total}")
    else:
        lines.append(f"weights are not from cells, and add up to {total}")
    return lines + [note for note in reader.notes if note]
