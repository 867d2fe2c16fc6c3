"""`spanbench.load`: a user's own data, from files, arrays or tensors."""

import os
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from spanbench.errors import InputError
from spanbench.readers.designs.ambiguity import refuse_tables_read_as_fields
from spanbench.readers.designs.loading import is_design_table, read_designs
from spanbench.readers.designs.selection import by_name, titles_of
from spanbench.readers.keys import Axis
from spanbench.readers.meshes.files import is_mesh_source
from spanbench.readers.meshes.lists import has_own_points, read_lists
from spanbench.readers.meshes.loading import read_meshes
from spanbench.readers.netcdf import is_xarray
from spanbench.readers.pairs import read_pairs


def load(
    path: Any = None,
    *,
    f: Any = None,
    u: Any = None,
    trajectories: Any = None,
    axes: str | None = None,
    u_axes: str | None = None,
    x_f: Any = None,
    x_u: Any = None,
    samples: Axis | None = None,
    periodic: Any = None,
    length: Any = None,
    parameters: Any = None,
    continuous: Any = None,
    channels: Any = None,
    weights: Any = None,
    mask: Any = None,
    first: int | str | Mapping[str, int] | None = None,
    stride: int | str | Mapping[str, int] | None = None,
) -> Any:
    """Read inputs and their solutions, or trajectories, and print how they were read.

    Each of `f`, `u`, `trajectories`, `x_f`, `x_u` and the `parameters` is a key of the file `path`,
    a file with one array, an array or a tensor. Names joined by commas are channels. A name with
    `*`, or a list of arrays, has one for each sample or trajectory.

    Args:
        f, u: The inputs and solutions; by default the file's "f" and, if it has one, its "u".
        trajectories: In their place: states in time, each of which is paired with the next.
        axes: In the arrays' order, from sample, time, x, y, z and channel. A model gets its batches
            in this order, less time.
        u_axes: Those of u, if they differ.
        x_f, x_u: The coordinates of f and u.
        samples: "rows" or "columns", as a short way to give the axes of a matrix.
        periodic: True, or the axes that are, such as "x". Such an axis leaves out its end point.
        length: Of the domain: a number, or one for each axis of points in the order of `axes`.
        parameters: By name, a number for each sample or trajectory. With no f they are a design
            table: a dict or a DataFrame, or the names of columns of `path`.
        continuous: The parameters of a table that may take any value, though all given are whole.
        first: Read only so many samples or trajectories. By axis: {"sample": 100, "time": 20}.
        stride: Read only every so many points. By axis: {"time": 5, "x": 4}.

    The result has `inputs` and `outputs` in your axes, and `f` and `u` as a flat row a sample.
    It is a `Dataset`, or `Meshes` if the samples lie on different points.
    """
    if isinstance(path, str | os.PathLike):
        path = Path(path).expanduser()
    elif not (
        path is None
        or is_xarray(path)
        or is_mesh_source(path)
        or (titles_of(path) and parameters is not None)
    ):
        raise InputError(
            "the first argument is a file or an xarray object: give plain arrays as f=, u= or "
            "trajectories="
        )
    options = {"f": f, "u": u, "trajectories": trajectories, "x_f": x_f, "x_u": x_u}
    options |= {"axes": axes, "u_axes": u_axes, "samples": samples, "parameters": parameters}
    options |= {"periodic": periodic, "length": length, "first": first, "stride": stride}
    options |= {"channels": channels, "weights": weights, "mask": mask, "continuous": continuous}
    data = read(path, **options)
    title = [f"{path}:"] if isinstance(path, Path) else []
    print(*title, *data.meta["read"], sep="\n", file=sys.stderr)
    return data


def read(path: Any, **options: Any) -> Any:
    """`load`, which leaves it to the caller to show `meta["read"]`."""
    if is_mesh_source(path):
        data = read_meshes(path, options)
    elif path is None and has_own_points(options):
        data = read_lists(options)
    elif is_design_table(path, options):
        data = read_designs(path, options)
    else:
        options.pop("continuous", None)
        data = read_pairs(path, **options | {"parameters": by_name(options.get("parameters"))})
    refuse_tables_read_as_fields(data.parts[0])
    data.meta["space"] = path.stem if isinstance(path, Path) else "data"
    return data
