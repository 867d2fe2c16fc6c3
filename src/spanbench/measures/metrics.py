"""The figures that reviewers ask for. They add columns to a table, and judge nothing.

Each takes a solved set, the answers to it and the training mean, and gives an array of shape
(samples, named channels). All weigh points as the error does. docs/measures.md has the formulas.
"""

from collections.abc import Callable, Sequence

import numpy as np

from spanbench.data.datasets import Dataset
from spanbench.errors import InputError
from spanbench.measures.errors import ratio
from spanbench.measures.weights import Weights
from spanbench.words import unknown

_WELL_EPSILON = 1e-7  # The Well adds this to the variance


def rmse(test: Dataset, u: np.ndarray, mean: np.ndarray) -> np.ndarray:
    """With weights from latitude, this is WeatherBench's weighted RMSE."""
    return Weights.of(test).rms(u, less=test.u)


def nrmse(test: Dataset, u: np.ndarray, mean: np.ndarray) -> np.ndarray:
    """PDEBench's: the RMSE over the solution's RMS."""
    return ratio(rmse(test, u, mean), Weights.of(test).rms(test.u))


def vrmse(test: Dataset, u: np.ndarray, mean: np.ndarray) -> np.ndarray:
    """The Well's: the RMSE over the solution's standard deviation in space."""
    weights = Weights.of(test)
    deviations = weights.rms(test.u, less=weights.spread_over_rows(weights.mean(test.u)))
    return rmse(test, u, mean) / np.sqrt(deviations**2 + _WELL_EPSILON)


def h1(test: Dataset, u: np.ndarray, mean: np.ndarray) -> np.ndarray:
    """The relative error of the values and their first derivatives together."""
    return ratio(_h1_norms(test, u - test.u), _h1_norms(test, test.u))


def max_error(test: Dataset, u: np.ndarray, mean: np.ndarray) -> np.ndarray:
    """The largest absolute error at any point that counts."""
    weights = Weights.of(test)
    misses = np.abs(u - test.u).reshape(len(u), *weights.values.shape[1:])
    misses = np.where(weights.values > 0, np.nan_to_num(misses, nan=np.inf, posinf=np.inf), 0)
    return np.column_stack(
        [misses[:, :, each].max(axis=(1, 2)) for each in weights.channels.values()]
    )


def acc(test: Dataset, u: np.ndarray, mean: np.ndarray) -> np.ndarray:
    """WeatherBench's anomaly correlation, with the training mean as the climatology."""
    return correlations(Weights.of(test), u - mean, test.u - mean)


def correlations(weights: Weights, ours: np.ndarray, truth: np.ndarray) -> np.ndarray:
    """The cosine between two sets of anomalies. It is 0 if ours is only rounding, or not finite."""
    our_size, true_size = weights.rms(ours), weights.rms(truth)
    with np.errstate(all="ignore"):
        cosines = weights.mean(ours * truth) / (our_size * true_size)
    return np.where(np.isfinite(cosines) & (our_size > 1e-9 * true_size), cosines, 0.0)


METRICS: dict[str, Callable[[Dataset, np.ndarray, np.ndarray], np.ndarray]] = {
    metric.__name__: metric for metric in (rmse, nrmse, vrmse, h1, max_error, acc)
}


def check_metrics(names: Sequence[str] | None, template: Dataset) -> list[str]:
    """The metrics that a user names, in lower case."""
    chosen = [str(name).lower() for name in ([names] if isinstance(names, str) else names or ())]
    grid = template.layout_u.grid
    for name in chosen:
        if name not in METRICS:
            raise InputError(unknown("metric", name, list(METRICS)))
        if name in ("vrmse", "h1", "acc") and grid.size == 1:
            raise InputError(f"the metric {name} is for fields, and these outputs are numbers")
        if name == "h1" and grid.axes is None:
            raise InputError("the metric h1 takes derivatives, and needs a rectangular grid")
    return list(dict.fromkeys(chosen))


def _h1_norms(test: Dataset, rows: np.ndarray) -> np.ndarray:
    """By central differences. A difference that reaches a missing point counts as zero."""
    weights, grid = Weights.of(test), test.layout_u.grid
    if grid.axes is None:
        raise InputError("the metric h1 takes derivatives, and needs a rectangular grid")
    squares = weights.rms(rows) ** 2
    fields = test.layout_u.fields(rows if test.mask is None else np.where(test.mask, rows, np.nan))
    for axis, nodes in enumerate(grid.axes):
        if len(nodes) < 2:
            continue
        with np.errstate(all="ignore"):
            if grid.periodic[axis]:
                step = grid.lengths[axis] / len(nodes)
                slopes = (np.roll(fields, -1, axis + 1) - np.roll(fields, 1, axis + 1)) / (2 * step)
            else:
                slopes = np.gradient(fields, nodes, axis=axis + 1)
        squares += weights.rms(np.nan_to_num(slopes).reshape(len(rows), -1)) ** 2
    return np.sqrt(squares)
