"""Tell a table of unrelated numbers from a field on a few points, or ask which it is."""

from itertools import pairwise

import numpy as np

from spanbench.data.datasets import Dataset
from spanbench.errors import InputError

FEW = 20  # a row of more values than this is taken for a field
_UNRELATED = 10  # neighbouring points of a field do not differ by this factor in how much they vary
_LEAST_SAMPLES = 8  # with fewer, how much a column varies is left to chance
_AS_TABLE = {
    "f": 'If they are design parameters, give them as parameters={"name": column, ...} and no f',
    "u": 'If they are separate outputs, give them as u={"name": column, ...}',
}


def refuse_tables_read_as_fields(data: Dataset) -> None:
    """Errors are pooled over a field's points, so a small column would hide behind a large one."""
    for role, rows, layout in (("f", data.f, data.layout_f), ("u", data.u, data.layout_u)):
        is_plain = layout.grid.is_unknown and layout.channels == 1 and data.trajectory is None
        if is_plain and 1 < rows.shape[1] <= FEW and (evidence := _unrelated_columns(rows)):
            raise table_or_field(
                role, rows.shape, f" Its columns have unrelated scales: {evidence}."
            )


def table_or_field(role: str, shape: tuple[int, ...], evidence: str = "") -> InputError:
    return InputError(
        f"{role} has shape {shape} and no coordinates, so it could be a table or a field."
        f"{evidence} {_AS_TABLE[role]}. If they are the values of one field, give its {shape[1]} "
        f"points as x_{role}"
    )


def _unrelated_columns(rows: np.ndarray) -> str:
    """Words on two neighbouring columns that no field would have, or "" if there are none."""
    if len(rows) < _LEAST_SAMPLES:
        return ""
    low, high = rows.min(axis=0), rows.max(axis=0)
    spread = high - low
    varying = spread > 1e-6 * np.maximum(abs(low), abs(high))
    for end, inner in ((0, 1), (-1, -2)):  # a boundary value of zero may be rounding noise
        noise = 1e-6 if low[end] <= 0 else 1e-14
        varying[end] &= spread[end] > noise * spread[inner]
    columns = np.flatnonzero(varying)
    for left, right in pairwise(columns):
        if max(spread[[left, right]]) > _UNRELATED * min(spread[[left, right]]):
            spans = [f"column {n} runs from {low[n]:.3g} to {high[n]:.3g}" for n in (left, right)]
            return ", and ".join(spans)
    return ""
