"""From the measures of a set's samples to its row in a table: means, an interval and a verdict."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from spanbench.measures.errors import ratio
from spanbench.measures.metrics import METRICS

HOLDS, MIXED, FAILS, NO_SKILL, UNKNOWN = "holds", "mixed", "fails", "no skill", "unknown"
FEW_FAILED = 0.1  # a set still holds if no larger a share of its samples is past the tolerance
SKILL = 0.5  # a model has skill if its error is at most this share of the baseline's
ENOUGH = 10  # independent samples, on which a verdict can be sure
CONFIDENCE = 0.95  # of each interval
_NOTHING_TO_BEAT = 1e-7  # a baseline this good means that the channel never changes


def summarise(samples: Any) -> dict[str, Any]:
    """`samples` has the columns of `measure`, and may have `trajectory`. A DataFrame will do."""
    names, baselines = judged_names(samples), _baselines(samples)
    channels = list(baselines)

    def mean(column: str) -> float:
        return float(np.mean(samples[column]))

    def worst_mean(key: str) -> float:
        return float(np.max([samples[f"{key}_{name}"] for name in channels], axis=0).mean())

    unskilled = without_skill(samples)
    excesses = {name: mean(f"excess_{name}") for name in names}
    deciding = max(names, key=lambda name: excesses[name])
    if max(worst_mean("excess"), excesses[deciding]) > 1 + 1e-12:
        verdict = FAILS
    elif unskilled:
        verdict, deciding = NO_SKILL, unskilled[0]
    else:
        verdict = HOLDS if mean("failed") <= FEW_FAILED + 1e-12 else MIXED

    groups = samples.get("trajectory")
    low, high = interval(samples["error"], groups)
    row = {"count": len(samples["error"]), "verdict": verdict, "error": mean("error")}
    row |= {"ci_low": max(low, 0.0), "ci_high": high}
    row["baseline"] = min(map(worst_mean, _guesses(samples)))
    row |= {"tolerance": _first(samples[f"tolerance_{deciding}"]), "deciding": deciding}
    row["failed"] = mean("failed")
    least, most = interval(samples["excess"], groups)
    is_clear = least > 1 if verdict == FAILS else most <= 1
    draws = len(samples["error"] if groups is None else np.unique(groups))
    row["sure"] = bool(is_clear and draws >= ENOUGH)
    for name in names:
        row[f"error_{name}"] = mean(f"error_{name}")
        if len(names) > 1:
            row[f"tolerance_{name}"] = _first(samples[f"tolerance_{name}"])
        if len(channels) > 1 and name in channels:
            row[f"baseline_{name}"] = baselines[name]
        if f"atol_{name}" in samples:
            row[f"atol_{name}"] = _first(samples[f"atol_{name}"])
            row[f"absolute_{name}"] = mean(f"absolute_{name}")
    metrics = [each for m in METRICS for each in (m, *(f"{m}_{name}" for name in channels))]
    return row | {m: mean(m) for m in metrics if m in samples} | _pooled(samples, channels)


def without_skill(samples: Any) -> list[str]:
    """The channels in which a model's error is over half its baseline's.

    One with an atol needs no skill, and nor does one in which there is nothing to predict.
    """
    return [
        name
        for name, baseline in _baselines(samples).items()
        if f"atol_{name}" not in samples
        and baseline > _NOTHING_TO_BEAT
        and np.mean(samples[f"error_{name}"]) > SKILL * baseline
    ]


def judged_names(columns: Iterable[str]) -> list[str]:
    """The channels and quantities that a table has errors for."""
    return [name.removeprefix("error_") for name in columns if name.startswith("error_")]


def interval(values: Any, groups: Any = None) -> tuple[float, float]:
    """Student's interval for the mean of `values`. Those of one group count as one draw.

    It is NaN for a single draw, and infinite if the mean is.
    """
    from scipy.special import stdtrit

    mean = float(np.mean(values))
    if not np.isfinite(mean):
        return mean, mean
    variance, draws = variance_of_mean(values, groups)
    reach = float(stdtrit(draws - 1, (1 + CONFIDENCE) / 2) * np.sqrt(variance))
    return mean - reach, mean + reach


def variance_of_mean(values: Any, groups: Any = None) -> tuple[float, int]:
    """The squared standard error of the mean, and the number of independent draws behind it."""
    offsets = np.asarray(values, float) - np.mean(values)
    if groups is not None and not np.isnan(np.asarray(groups, float)).any():
        sums = np.bincount(np.unique(groups, return_inverse=True)[1], offsets)
    else:
        sums = offsets
    draws = len(sums)
    if draws < 2:
        return np.nan, draws
    with np.errstate(over="ignore"):
        return float(sums @ sums / len(offsets) ** 2 * draws / (draws - 1)), draws


def _guesses(samples: Any) -> list[str]:
    """What needs no model: the training mean, and for steps in time, not moving."""
    first = judged_names(samples)[0]
    return [key for key in ("baseline", "unmoved") if f"{key}_{first}" in samples]


def _baselines(samples: Any) -> dict[str, float]:
    """For each channel, the error of the better guess."""
    channels = [name for name in judged_names(samples) if f"baseline_{name}" in samples]
    return {
        name: min(float(np.mean(samples[f"{key}_{name}"])) for key in _guesses(samples))
        for name in channels
    }


def _pooled(samples: Any, channels: list[str]) -> dict[str, float]:
    """Sums over the whole set, in which large samples count most. The paper uses these."""
    mse = float(np.mean(samples["mse"]))
    pooled = {"mse": mse, "relative_mse": float(ratio(mse, np.mean(samples["mean_square"])))}
    for number, name in enumerate(channels if len(channels) > 1 else []):
        with np.errstate(over="ignore"):
            miss, size = (np.mean(samples[f"{key}_{name}"] ** 2) for key in ("absolute", "norm"))
        pooled[f"relative_mse_{number}"] = float(
            ratio(miss, size or np.mean(samples["mean_square"]))
        )
    return pooled


def _first(column: Any) -> float:
    return float(np.asarray(column)[0])
