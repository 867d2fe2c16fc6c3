"""The inputs' span as a question about places: which are next to which, and which have no data."""

from dataclasses import replace

import numpy as np

from spanbench.data.datasets import Dataset
from spanbench.data.grids import Grid
from spanbench.readers.pairs import missing_inputs
from spanbench.span.coverage import Span


def wrapped(points: np.ndarray, grid: Grid) -> np.ndarray:
    """With each periodic axis bent into a circle, so that its two ends are neighbours."""
    columns = []
    for column, length, wraps in zip(points.T, grid.lengths, grid.periodic, strict=True):
        if wraps:
            radius = length / (2 * np.pi)
            columns += [radius * np.cos(column / radius), radius * np.sin(column / radius)]
        else:
            columns.append(column)
    return np.column_stack(columns)


def without_masked(cover: Span, pairs: Dataset) -> tuple[Span, np.ndarray | slice]:
    """The same span on the points that have data, and which values of f those hold."""
    has_data = ~missing_inputs(pairs).reshape(-1, cover.channels).all(axis=1)
    if has_data.all():
        return cover, slice(None)
    kept = has_data.repeat(cover.channels)
    return replace(cover, basis=cover.basis[:, kept], x=cover.x[has_data]), kept
