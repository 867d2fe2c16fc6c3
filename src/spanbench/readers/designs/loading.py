"""Read a design table: parameters in place of an input field, with named outputs or a field."""

from collections.abc import Mapping
from dataclasses import replace
from math import prod
from pathlib import Path
from typing import Any

import numpy as np

from spanbench.data.datasets import Dataset
from spanbench.data.grids import Grid
from spanbench.data.layouts import NO_FIELD, SPACE, Layout, as_array
from spanbench.data.names import match
from spanbench.errors import InputError
from spanbench.readers.archives import WORKBOOKS
from spanbench.readers.description import NO_U
from spanbench.readers.designs.ambiguity import FEW, table_or_field
from spanbench.readers.designs.columns import Column
from spanbench.readers.designs.selection import (
    arrays_in,
    holds_arrays,
    is_names,
    is_spreadsheet,
    is_title,
    names_file,
    requested,
    select,
    titles_of,
)
from spanbench.readers.netcdf import is_xarray
from spanbench.readers.pairs import read_pairs
from spanbench.readers.parts import AXES, samples_kept
from spanbench.readers.sources import lone_array, naming
from spanbench.readers.stored import unmasked
from spanbench.words import counted, listed, unknown

# Any of these says that u is a field.
_OF_FIELDS = ("axes", "u_axes", "x_u", "samples", "length", "periodic", "weights", "mask")


def is_design_table(source: Any, options: dict[str, Any]) -> bool:
    """Whether `load` was given parameters and no input field, either by name or in the file."""
    if options.get("f") is not None or options.get("trajectories") is not None:
        return False
    parameters = options.get("parameters")
    if parameters is None or (isinstance(parameters, dict) and not parameters):
        return False
    if holds_arrays(source):
        with arrays_in(source) as archive:
            return "f" not in archive and not lone_array(archive)
    if not isinstance(source, Path) or _suffix(source) in WORKBOOKS:
        return True
    with naming(source):
        return not _holds_input_field(source, parameters)


def read_designs(source: Any, options: dict[str, Any]) -> Dataset:
    """`source` is a file, a table, an xarray object or None. `options` are those of `load`."""
    options, periodic = given_options(options), options.get("periodic")  # False overrules a file
    wanted = requested(options.pop("parameters"), "p")
    continuous = options.pop("continuous", ())
    if "x_f" in options:
        raise InputError("there is no f, so x_f has no use: the points of u are x_u")
    if "u" not in options and "u" in _shapes_in(source):
        options["u"] = "u"
    outputs = _named_outputs(source, options)
    if shared := [name for name in outputs or {} if name in wanted]:
        raise InputError(f"{shared[0]!r} is both a parameter and an output")

    columns = select(source, wanted | (outputs or {}))
    results = {name: columns.pop(name) for name in outputs or {}}
    parameters = as_parameters(columns, continuous)
    count = _common_length(parameters | results)
    if outputs is None:
        data = _with_field(source, options | {"periodic": periodic}, count)
    else:
        data = _with_outputs(results, count, options)
    kept = {name: replace(c, values=c.values[: data.count]) for name, c in parameters.items()}
    meta = data.meta | {
        "read": [*describe_parameters(kept), *data.meta["read"]],
        "units": units_of(kept) | data.meta["units"],
    }
    return replace(data, parameters={name: c.values for name, c in kept.items()}, meta=meta)


def as_parameters(columns: dict[str, Column], continuous: Any = ()) -> dict[str, Column]:
    """Those that hold whole numbers get an integer type, unless `continuous` names them."""
    if not columns:
        raise InputError("parameters has no columns")
    names = list(columns) if continuous is True else requested(continuous or {}, "p")
    if stray := [name for name in names if match(name, columns) is None]:
        raise InputError(f"continuous names an {unknown('parameter', stray[0], list(columns))}")
    chosen = {match(name, columns) for name in names}
    return {n: column.as_parameter(is_continuous=n in chosen) for n, column in columns.items()}


def describe_parameters(parameters: dict[str, Column]) -> list[str]:
    count = len(next(iter(parameters.values())).values)
    lines = [f"{counted(count, 'design')}, with {counted(len(parameters), 'parameter')}"]
    lines += [f"  {column.described(name)}" for name, column in parameters.items()]
    if any(column.values.dtype.kind == "i" for column in parameters.values()):
        lines.append("  Whole numbers stay whole in every test, unless `continuous` names them.")
    return lines


def units_of(columns: dict[str, Column]) -> dict[str, str]:
    return {name: column.unit for name, column in columns.items() if column.unit}


def _holds_input_field(path: Path, parameters: Any) -> bool:
    """Whether a CSV file has a column f, or is a matrix beside parameters from elsewhere."""
    from spanbench.readers.sheet import has_columns  # imports pandas

    is_matrix = isinstance(parameters, dict) and not any(map(is_title, parameters.values()))
    return is_matrix or has_columns(path, ["sample", "f"])


def given_options(options: dict[str, Any]) -> dict[str, Any]:
    """Those that are not at their default, which is None or False."""
    return {name: v for name, v in options.items() if v is not None and v is not False}


def _named_outputs(source: Any, options: dict[str, Any]) -> dict[str, Any] | None:
    """What `requested` gives for u, if it is plain numbers. None if it is a field."""
    u, says_field = options.get("u"), any(name in options for name in _OF_FIELDS)
    if u is None:
        return {}
    if (isinstance(u, str) and "*" in u) or (says_field and hasattr(u, "columns")):
        return None
    if names_file(u) and is_spreadsheet(Path(u)):
        return None if says_field else requested(u, "u")
    if not names_file(u) and (is_names(u) or titles_of(u) is not None):
        columns, stored = requested(u, "u"), _shapes_in(source)
        shapes = [_shape_of(given, stored) for given in columns.values()]
        if all(sum(size > 1 for size in shape) <= 1 for shape in shapes):
            return columns
        if len(shapes) > 1 or not is_names(u):
            return None
        shape = shapes[0]
    else:
        shape = _shape_of(u, {})
    is_labelled = is_xarray(u) or is_xarray(source) or _suffix(source) in (".nc", ".nc4", ".zarr")
    if len(shape) > 1 and (says_field or is_labelled):
        return None
    return _from_array(source, u, shape, options)


def _suffix(source: Any) -> str:
    return source.suffix.lower() if isinstance(source, Path) else ""


def _shapes_in(source: Any) -> dict[str, tuple[int, ...]]:
    """Of the arrays in a file of arrays or an xarray object."""
    if not holds_arrays(source):
        return {}
    with arrays_in(source) as archive:
        return {key: array.shape for key, array in archive.items()}


def _shape_of(given: Any, stored: dict[str, tuple[int, ...]]) -> tuple[int, ...]:
    """Of a column or a field. A name that is not `stored` counts as a column."""
    if names_file(given):
        return max(_shapes_in(Path(given)).values(), key=prod, default=())
    if isinstance(given, str):
        return stored.get(match(given, stored) or "", ())
    if isinstance(given, list | tuple) and given:
        return (len(given), *np.shape(given[0]))
    return tuple(np.shape(given))


def _from_array(
    source: Any, u: Any, shape: tuple[int, ...], options: dict[str, Any]
) -> dict[str, Any] | None:
    """A plain array is one output if it has one column, or several if `channels` names them."""
    names = list(requested(options.get("channels") or {}, "u"))
    width = shape[1] if len(shape) == 2 else 1
    if len(shape) > 2 or width not in (1, len(names)):
        if len(shape) == 2 and width <= FEW:
            raise table_or_field("u", shape)
        return None
    columns = select(source, requested(u, "u"), "u")
    if names and len(names) != len(columns):
        raise InputError(f"channels has {counted(len(names), 'name')}, and u has one column")
    return dict(zip(names, columns.values(), strict=True)) if names else dict(columns)


def _common_length(columns: dict[str, Column]) -> int:
    (first, column), *others = columns.items()
    for name, other in others:
        if len(other.values) != len(column.values):
            raise InputError(
                f"{first!r} has {counted(len(column.values), 'value')}, and {name!r} has "
                f"{len(other.values):,}: each needs one for each sample"
            )
    return len(column.values)


def _with_outputs(outputs: dict[str, Column], count: int, options: dict[str, Any]) -> Dataset:
    if stray := [name for name in options if name not in ("u", "first", "channels", "axes")]:
        raise InputError(f"{stray[0]} is for fields, and this table has no field")
    count = samples_kept(count, options.get("first"))
    for name, column in outputs.items():
        if column.is_text:
            raise InputError(f"the output {name!r} holds text, and only numbers can be judged")
    numbers = {n: replace(c, values=c.values[:count].astype(float)) for n, c in outputs.items()}
    lines = [f"u is {counted(len(numbers), 'output')}" if numbers else NO_U]
    lines += [f"  {column.described(name)}" for name, column in numbers.items()]
    nothing = np.empty((count, 0))
    u = np.column_stack([nothing, *(column.values for column in numbers.values())])
    layout = Layout(Grid.single(), len(numbers) or 1, ("sample",), tuple(numbers))
    meta = {"read": lines, "units": units_of(numbers)}
    return Dataset(nothing, u, NO_FIELD, layout.with_channel_axis(), meta=meta)


def _with_field(source: Any, options: dict[str, Any], count: int) -> Dataset:
    if isinstance(options["u"], Mapping) and not is_xarray(options["u"]):
        options = options | _as_channels(options["u"], options.get("axes"))
    data = read_pairs(source if holds_arrays(source) else None, u_alone=True, **options)
    whole = data.meta.pop("whole_count")  # before `first` has left any out
    if count not in (whole, data.count):
        raise InputError(f"the parameters have {count:,} rows, and u has {whole:,} samples")
    if data.count != samples_kept(count, options.get("first"), AXES):
        raise InputError(f"the parameters have {count:,} rows, and u has {data.count:,} samples")
    return data


def _as_channels(fields: Mapping[str, Any], axes: str | None) -> dict[str, Any]:
    """The options of `load` that read a dict of fields, or of their keys, as named channels."""
    if all(isinstance(each, str) for each in fields.values()):
        return {"u": ",".join(fields.values()), "channels": list(fields)}
    arrays = [as_array(unmasked(each)) for each in fields.values()]
    if len({array.shape for array in arrays}) > 1:
        shapes = listed(f"{n!r} {a.shape}" for n, a in zip(fields, arrays, strict=True))
        raise InputError(
            f"the entries of u differ in shape: {shapes}. They must be all numbers, or all fields "
            "on the same points. A number that follows from a field is one of the `quantities`"
        )
    axes = axes or ",".join(("sample", *SPACE)[: arrays[0].ndim])
    if len(arrays) == 1:
        return {"u": arrays[0], "axes": axes, "channels": list(fields)}
    if "channel" not in axes:
        axes = f"{axes},channel"
    at = [axis.strip() for axis in axes.split(",")].index("channel")
    return {"u": np.stack(arrays, axis=at), "axes": axes, "channels": list(fields)}
