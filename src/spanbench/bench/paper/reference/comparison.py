"""A table beside the reference's, block by block."""

import numpy as np
import pandas as pd

from spanbench.measures.blocks import best_rows, log_error
from spanbench.problems.spaces import split

BLOCK = ["train_family", "test_family", "inside"]
COLUMNS = [*BLOCK, "yours", "reference", "spread", "verdict"]


def compare(
    yours: pd.DataFrame, reference: pd.DataFrame, spans: pd.DataFrame, *, equal: bool
) -> pd.DataFrame:
    """Each block's median log10 relative error, over the cells that both tables have.

    A block is a pair of families, split into cells inside and outside the training span. At `equal`
    schedules it has `moved` when its median differs by over a decade and over the spread of seeds,
    which is the wider of the two tables' ranges of that median.
    """
    shared = set(yours.test) & set(reference.test)
    spans = spans[spans.train.isin(shared) & spans.test.isin(shared)]
    tables = {"yours": yours, "reference": reference}
    found = pd.DataFrame(
        {name: _medians(best_rows(table), spans) for name, table in tables.items()}
    )
    found["spread"] = np.fmax(*(_spread(table, spans) for table in tables.values()))
    # A block whose runs all diverged has no median, and counts as moved.
    stayed = (found.yours - found.reference).abs() <= np.fmax(1, found.spread)
    found["verdict"] = np.where(stayed, "agrees", "moved") if equal else "other schedule"
    return found.reset_index()[COLUMNS]


def _medians(rows: pd.DataFrame, spans: pd.DataFrame) -> pd.Series:
    joined = rows.merge(spans)
    families = [joined[side].map(lambda name: split(name)[0]) for side in ("train", "test")]
    errors = log_error(joined.relative_mse)
    return errors.groupby([*families, joined.contains]).median().rename_axis(BLOCK)


def _spread(table: pd.DataFrame, spans: pd.DataFrame) -> pd.Series:
    by_seed = pd.concat([_medians(rows, spans) for _, rows in table.groupby("seed")], axis=1)
    return by_seed.max(axis=1) - by_seed.min(axis=1)
