"""Which of two models is better on a set, by an interval on their paired errors."""

from itertools import combinations

import numpy as np
import pandas as pd

from spanbench.measures.verdicts import CONFIDENCE, variance_of_mean

COLUMNS = ["test", "size", "first", "second", "difference", "ci_low", "ci_high", "better"]


def compare(samples: pd.DataFrame) -> pd.DataFrame:
    """A row for each set and each pair of models, from the long table.

    `difference` is the first model's error less the second's. `better` names the one with the
    lower error, and is empty if the interval holds zero, so that they cannot be told apart.
    """
    if "error" not in samples:
        return pd.DataFrame(columns=COLUMNS)
    rows, solved = [], samples[samples.error.notna() & (samples.kind != "train")]
    for (test, size, _), own in solved.groupby(
        ["test", "size", "inputs"], sort=False, dropna=False
    ):
        errors = {
            name: each.pivot(index="sample", columns="seed", values="error").to_numpy()
            for name, each in own.groupby("model", sort=False)
        }
        groups = own.drop_duplicates("sample").trajectory if "trajectory" in own else None
        for first, second in combinations(errors, 2):
            difference, low, high = _interval(errors[first], errors[second], groups)
            better = first if high < 0 else second if low > 0 else ""
            rows.append([test, size, first, second, difference, low, high, better])
    return pd.DataFrame(rows, columns=COLUMNS)


def _interval(
    first: np.ndarray, second: np.ndarray, groups: pd.Series | None
) -> tuple[float, float, float]:
    """Both are (samples, seeds). Other samples would give another mean, and so would other seeds.

    The variances from both add up, with Welch and Satterthwaite's degrees of freedom.
    """
    from scipy.special import stdtrit

    with np.errstate(invalid="ignore"):
        differences = first.mean(axis=1) - second.mean(axis=1)
        mean = float(differences.mean())
    if not np.isfinite(mean):
        return mean, mean, mean
    parts = [variance_of_mean(differences, groups)]
    parts += [variance_of_mean(each.mean(axis=0)) for each in (first, second) if each.shape[1] > 1]
    variance = sum(part for part, _ in parts)
    if not variance > 0:
        return mean, mean + variance, mean + variance  # NaN, for a single draw
    freedom = 1 / sum((part / variance) ** 2 / (draws - 1) for part, draws in parts)
    reach = float(stdtrit(freedom, (1 + CONFIDENCE) / 2) * np.sqrt(variance)) + 1e-12
    return mean, mean - reach, mean + reach
