"""Does the energy outside the training span foretell which cells of a heatmap fail?"""

import numpy as np
import pandas as pd

from spanbench.data.datasets import Dataset
from spanbench.measures.blocks import cells
from spanbench.span.coverage import NEGLIGIBLE_ENERGY, span_of

FAILS = 2  # decades above the row's own error


def outside_table(trains: list[Dataset], tests: list[Dataset]) -> pd.DataFrame:
    """Each test set's mean fraction of energy outside the span found in each train set."""
    rows = []
    for train in trains:
        cover = span_of(train.f)
        for test in tests:
            outside = max(float(cover.outside(test.f).mean()), NEGLIGIBLE_ENERGY)
            rows.append((train.space, test.space, cover.rank, outside))
    return pd.DataFrame(rows, columns=["train", "test", "rank", "outside"])


def outcomes(table: pd.DataFrame, outside: pd.DataFrame) -> pd.DataFrame:
    joined = cells(table).merge(outside).dropna(subset="gap")
    return joined.assign(fails=joined.gap > FAILS)


def area_under_roc(forecast: pd.Series, positive: pd.Series) -> float:
    """The chance that a positive outscores a negative; ties count half. NaN without both."""
    from sklearn.metrics import roc_auc_score  # slow to import, and planning imports this file

    return float(roc_auc_score(positive, forecast)) if positive.nunique() == 2 else np.nan
