"""Does an error rise with the degree? A rank correlation, and the runs that it needs."""

from dataclasses import dataclass
from typing import TypeVar

import numpy as np
import pandas as pd

# For an 80% chance of finding a rank correlation of 0.5, one-sided at the 5% level (Fisher's z).
ENOUGH_RUNS = 25

Values = TypeVar("Values", pd.Series, pd.DataFrame)


@dataclass(frozen=True)
class Trend:
    rho: float
    p: float
    runs: int

    def __str__(self) -> str:
        return f"rank correlation {self.rho:.2f}, p = {self.p:.2g}, {self.runs} runs"


def by_degree(values: Values) -> Values:
    """Absolute values whose index was `poly1`, `poly2`, .. and is now 1, 2, .."""
    return values.abs().rename(lambda space: int(space.removeprefix("poly"))).rename_axis("degree")


def degree_trend(errors: pd.Series) -> Trend:
    """`errors` are indexed by degree. p is one-sided."""
    from scipy.stats import spearmanr  # slow to import, and planning imports this file

    if errors.index.nunique() < 2:
        return Trend(np.nan, np.nan, len(errors))
    rho, p = spearmanr(errors.index, errors, alternative="greater")
    return Trend(rho, p, len(errors))
