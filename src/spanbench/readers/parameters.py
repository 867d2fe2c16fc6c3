"""A parameter's value for each pair that was read."""

import numpy as np

from spanbench.errors import InputError
from spanbench.readers.layout import Reading
from spanbench.readers.stored import Archive, StoredArray, find, lookup
from spanbench.readers.values import small_array


def parameter_values(
    name: str, archive: Archive, key: str, reading: Reading, places: np.ndarray, *, in_time: bool
) -> np.ndarray:
    """`places` has a row for each pair: where its input is along the file's samples and times.

    The array may hold one value, or one for each sample, time, state or pair. Whole numbers get an
    integer type, and text stays text.
    """
    array = lookup(archive, key)
    if array and array.fault and array.fault.startswith(("holds text", "holds object")):
        values = np.asarray(array.whole()).astype(str)
    else:
        array = find(archive, key)
        values = small_array(key, array, keeps_integers=True).reshape(array.shape)
    samples, times = reading.size("sample"), reading.size("time") if in_time else 1
    table = _by_names(values, array, reading) if array.is_labelled else None
    if table is None:
        values = np.atleast_1d(values.squeeze())
        if values.shape == (len(places),) and len(values) not in (samples, times):
            return values
        table = _by_shape(values, samples, times)
    if table is not None and table.shape[1] not in (1, times) and (table == table[:, :1]).all():
        table = table[:, :1]  # it was saved at every time or point
    if table is None or len(table) not in (1, samples) or table.shape[1] not in (1, times):
        raise InputError(
            f"the parameter {name} has shape {array.shape}, and needs a number for each of the "
            f"{samples:,} {'trajectories, or for each of their states' if in_time else 'samples'}"
        )
    return np.broadcast_to(table, (samples, times))[places[:, 0], places[:, 1]]


def _by_names(values: np.ndarray, array: StoredArray, reading: Reading) -> np.ndarray | None:
    """As (samples, anything else), if the file ties its axes to the field's."""
    roles = dict(zip(reading.array.dims, reading.roles, strict=False))
    long = [dim for dim, size in zip(array.dims, array.shape, strict=True) if size > 1]
    if not reading.array.is_labelled or not {*long} <= {*roles}:
        return None
    own = [roles.get(dim) for dim in array.dims]
    if "sample" in own:
        values = np.moveaxis(values, own.index("sample"), 0)
    table = values.reshape(len(values) if "sample" in own else 1, -1)
    if {roles[dim] for dim in long} <= {"sample", "time"}:
        return table
    return table[:, :1] if (table == table[:, :1]).all() else np.empty((0, 0))


def _by_shape(values: np.ndarray, samples: int, times: int) -> np.ndarray | None:
    if values.ndim == 1:
        return values[:, None] if len(values) == samples else values[None]
    if values.shape == (times, samples) != (samples, times):
        return values.T
    return values if values.ndim == 2 else None
