"""From a long table to a heatmap, and from a heatmap to the gaps of its blocks."""

from typing import Any

import numpy as np
import pandas as pd

from spanbench.problems.spaces import split

FLOOR = 1e-24  # smaller errors are round-off, and count as this
LEARNED = 0.1  # a model that predicts zero has gaps of 0, so gaps need an own error below this


def log_error(relative_mse: Any) -> Any:
    """log10 of a column or matrix of errors, kept between -24 and 24 so that it can be drawn."""
    return np.log10(relative_mse.clip(FLOOR, 1 / FLOOR))


def best_rows(table: pd.DataFrame) -> pd.DataFrame:
    """For each train set, the seed with the lowest training error (Section 4.3).

    That is `loss`, for a model that never sees u and has this column.
    A diverged run is kept only where all seeds diverged, and then its errors are NaN.
    """
    runs = table.drop_duplicates(["train", "seed"])
    error = runs.get("loss", runs.train_mse).where(runs.status == "ok").fillna(np.inf)
    best = runs.loc[error.groupby(runs.train, sort=False).idxmin(), ["train", "seed"]]
    return best.merge(table)[table.columns]


def cells(table: pd.DataFrame) -> pd.DataFrame:
    """The best rows, with `error` floored, `own` (the row's diagonal) and `gap` in decades."""
    best = best_rows(table)
    best = best.assign(error=best.relative_mse.clip(lower=FLOOR))
    own = best[best.train == best.test].set_index("train").error
    best = best.assign(own=best.train.map(own))
    return best.assign(gap=np.log10(best.error / best.own))


def own_errors(table: pd.DataFrame) -> pd.Series:
    return cells(table).groupby("train", sort=False).own.first()


def block_gaps(table: pd.DataFrame, spans: pd.DataFrame) -> pd.DataFrame:
    """By block: the median own error, the two gaps, and the two verdicts that follow from them."""
    joined = cells(table).merge(spans)
    joined["block"] = [_block(*pair) for pair in zip(joined.train, joined.test, strict=True)]
    rows = {}
    for name, block in joined.dropna(subset=["block", "gap"]).groupby("block", sort=False):
        inside, larger = (
            block[block.contains & ~block.within],
            block[block.within & ~block.contains],
        )
        if len(inside) and len(larger):
            own = block.drop_duplicates("train").own.median()
            rows[name] = (own, inside.gap.median(), larger.gap.median())
    gaps = pd.DataFrame.from_dict(rows, "index", columns=["own", "subspace", "outside"])
    learned = gaps.own < LEARNED
    return gaps.assign(
        generalizes=learned & (gaps.subspace <= 1), has_boundary=learned & (gaps.outside >= 1)
    )


def _block(train: str, test: str) -> str | None:
    """The family that two spaces share; in 2D, the one axis along which they differ."""
    (family, order), (other_family, other_order) = split(train), split(test)
    if family != other_family or train == test:
        return None
    if "x" not in order:
        return family
    (p, q), (other_p, other_q) = order.split("x"), other_order.split("x")
    return "along x" if q == other_q else "along y" if p == other_p else None
