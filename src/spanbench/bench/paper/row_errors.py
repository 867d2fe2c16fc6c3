"""One error for each train set of a model. Claims compare these, and a figure shows them."""

import pandas as pd

from spanbench.bench.experiments.probes import Probes
from spanbench.measures.blocks import cells
from spanbench.measures.green import distance, interior_inverse

SHOWS = 0.25  # impulse responses this near to A show the Green's function


def worst_errors(table: pd.DataFrame) -> pd.Series:
    """The largest relative MSE over all test sets, of the best seed."""
    return cells(table).groupby("train", sort=False).error.max().dropna()


def impulse_errors(probes: Probes) -> pd.Series:
    """How far the responses to impulses (Eq. 14, less its offset) are from A."""
    errors = {space: distance(row["impulse"], probes.exact) for space, row in probes.rows.items()}
    return pd.Series(errors, dtype=float).dropna()


def inverse_errors(probes: Probes) -> pd.Series:
    """How far the inverse of the impulse responses is from A's. Infinite if there is none."""
    exact = interior_inverse(probes.exact)
    errors = {
        space: distance(interior_inverse(probes.rows[space]["impulse"]), exact)
        for space in impulse_errors(probes).index
    }
    return pd.Series(errors, dtype=float).fillna(float("inf"))
