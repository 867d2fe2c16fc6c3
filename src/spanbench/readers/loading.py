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

    Each of `f`, `u`, `trajectories`, `x_f`, `x_u`, `weights`, `mask` and the `parameters` may be a
    key of `path`, a file that holds one array, an array, a tensor or an xarray DataArray. Keys
    joined by commas are channels. A key with `*`, or a list of arrays, has an entry for each sample
    or trajectory. What a file says about its axes, coordinates, times and units is believed.

    Args:
        path: A file, a Zarr store, a pattern with `*` for several files, an xarray Dataset or
            DataArray, a table of designs, or meshes. Leave it out if you give arrays.
        f: The inputs. By default the file's "f", or its only array.
        u: The solutions. By default the file's "u", if it has one.
        trajectories: In place of f and u: states in time, each of which is paired with the next.
        axes: The arrays' axes in order, from sample, time, x, y, z and channel, such as
            "sample,channel,x,y". A model gets its batches in this order.
        u_axes: The axes of u, if they differ from those of f.
        x_f: The coordinates of the points of f.
        x_u: The coordinates of the points of u. If f and u have one shape, either serves both.
        samples: "rows" or "columns", as a short way to give the axes of a matrix.
        periodic: True, False, or the axes that are periodic, such as "x". By default these are a
            longitude that goes round, and the axes that a file of The Well calls periodic.
        length: The size of the domain: a number, or one for each axis in the order of `axes`.
        parameters: By name, a value for each sample, trajectory or time. With no f they are a
            design table: a dict or a DataFrame, or the names of columns of `path`.
        continuous: The parameters of a table that may take any value, though all given are whole.
        channels: A name for each channel of u, in place of the file's.
        weights: The length, area or volume that each point of u stands for, or "equal". By
            default they follow from the coordinates, and on a map from the latitude.
        mask: True at the points of u that count, or "finite" to leave out every NaN. By default
            missing values do not count, unless they look like a run that blew up.
        first: Read only so many samples or trajectories. By axis: {"sample": 100, "time": 20}.
        stride: Read only every so many points. By axis: {"time": 5, "x": 4}.

    Returns:
        The data, which every other function takes. Its `inputs` and `outputs` are in your axes,
        `x` has the points of u, `weights` their weights, and `parameters` an array for each name.
        It is a `Dataset`, or `Meshes` if the samples lie on different points.

    Raises:
        InputError: If the data cannot be read, could be read in two ways, or is past a size limit.

    Example:
        >>> import numpy as np, spanbench
        >>> x = np.array([0.0, 0.1, 0.4, 1.0])
        >>> f = np.arange(1, 6)[:, None] * x
        >>> data = spanbench.load(f=f, u=f**2, axes="sample,x", x_f=x)
        >>> data.inputs.shape
        (5, 4)
        >>> print(data.weights.round(2))
        [0.05 0.2  0.45 0.3 ]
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
    if "*" in data.meta["space"]:  # "train/run*.vtu" is the set "train"
        data.meta["space"] = path.parent.name or "data"
    return data
