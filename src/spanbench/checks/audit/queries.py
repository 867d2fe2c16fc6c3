"""What the data says of each query: the guard's answer, and how much of it the inputs span."""

import numpy as np
import pandas as pd
from scipy.cluster.vq import vq

from spanbench.checks.audit.diagnose import MAX_OUTSIDE
from spanbench.span.coverage import Span
from spanbench.words import percent

# For a map that may not be linear the span promises nothing, and warns only of a large miss.
MAX_OUTSIDE_IF_NOT_LINEAR = 0.25


def with_span(table: pd.DataFrame, span: Span, rows: np.ndarray, is_linear: bool) -> pd.DataFrame:
    """The guard's table, with how much of each query is `outside`, and whether it is `covered`."""
    energy, outside = np.einsum("ij,ij->i", rows, rows), span.outside(rows)
    noise = 2 * span.noise**2 * (rows.shape[1] - span.rank)
    most = MAX_OUTSIDE if is_linear else MAX_OUTSIDE_IF_NOT_LINEAR
    allowed = most * energy + np.minimum(noise, MAX_OUTSIDE_IF_NOT_LINEAR * energy)
    table = table.assign(outside=outside, covered=outside * energy <= allowed)
    table["doubtful"] = ~(table.accepted & table.covered)
    table["verdict"] = np.select(
        [~table.accepted, ~table.covered], ["refused", "not covered"], "accepted"
    )
    for row in table.index[table.verdict == "not covered"]:
        table.loc[row, "reason"] = f"{percent(outside[row])} of its energy is outside the span"
    return table


def nearest_input(f: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """The distance from each query to the nearest input, over the query's own norm."""
    norms, mean = np.linalg.norm(rows, axis=1), f.mean(axis=0)
    blocks = np.array_split(f, min(len(f), 1 + len(f) * max(rows.shape) // 2**22))
    distances = np.min([vq(rows - mean, block - mean)[1] for block in blocks], axis=0)
    return distances / np.where(norms > 0, norms, 1)
