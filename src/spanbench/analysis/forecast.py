"""Does the energy outside the training span foretell which cells of a heatmap fail?"""

import numpy as np
import pandas as pd

from spanbench.analysis.blocks import cells

FAILS = 2  # decades above the row's own error


def outcomes(table: pd.DataFrame, outside: pd.DataFrame) -> pd.DataFrame:
    joined = cells(table).merge(outside).dropna(subset="gap")
    return joined.assign(fails=joined.gap > FAILS)


def area_under_roc(score: pd.Series, positive: pd.Series) -> float:
    """The chance that a positive outscores a negative; ties count half. NaN without both."""
    positives, negatives = int(positive.sum()), int((~positive).sum())
    if not positives or not negatives:
        return np.nan
    wins = score.rank()[positive].sum() - positives * (positives + 1) / 2
    return float(wins / (positives * negatives))
