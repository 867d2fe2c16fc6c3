"""Measure a model's answers to a solved set, into columns with an entry for each sample."""

import numpy as np

from spanbench.data.datasets import Dataset
from spanbench.measures.criteria import Criteria
from spanbench.measures.errors import ratio
from spanbench.measures.metrics import METRICS
from spanbench.measures.quantities import quantity_values
from spanbench.measures.reference import Reference
from spanbench.measures.weights import Weights

Columns = dict[str, np.ndarray]


def measure(
    test: Dataset,
    u: np.ndarray,
    criteria: Criteria,
    reference: Reference,
    unmoved: np.ndarray | None = None,
) -> Columns:
    """The columns that docs/measures.md defines, for the answers `u` to `test`.

    An answer with NaN or infinity gets an infinite error. `unmoved` is what a stepper would give
    if it did not move; by default the inputs, where the data is of steps in time.
    """
    weights, mean = Weights.of(test), reference.mean_on(test)
    misses, norms = weights.rms(u, less=test.u), weights.rms(test.u)
    guesses = {"baseline": mean}
    if unmoved is not None or (reference.is_stepping and test.f.shape == test.u.shape):
        guesses["unmoved"] = test.f if unmoved is None else unmoved
    guess_misses = {key: weights.rms(test.u, less=guess) for key, guess in guesses.items()}

    columns: Columns = {}
    for place, name in enumerate(criteria.channels):
        size = reference.size(name, norms[:, place])
        columns |= _judged(name, misses[:, place], norms[:, place], size, criteria)
        for key, each in guess_misses.items():
            columns[f"{key}_{name}"] = ratio(each[:, place], size)
        if test.layout_u.grid.size == 1:
            columns |= {f"true_{name}": test.u[:, place], f"predicted_{name}": u[:, place]}
    for name, quantity in criteria.quantities.items():
        true, predicted = (quantity_values(name, quantity, test, rows) for rows in (test.u, u))
        miss = np.nan_to_num(np.abs(predicted - true), nan=np.inf, posinf=np.inf)
        columns |= _judged(name, miss, np.abs(true), reference.size(name, np.abs(true)), criteria)
        columns |= {f"true_{name}": true, f"predicted_{name}": predicted}

    def worst(key: str, names: list[str]) -> np.ndarray:
        return np.max([columns[f"{key}_{name}"] for name in names], axis=0)

    excess = worst("excess", list(criteria.tolerances))
    shares = np.array([len(each) for each in weights.channels.values()]) / test.layout_u.channels
    with np.errstate(over="ignore"):
        mse, mean_square = misses**2 @ shares, norms**2 @ shares
    overall = {
        "error": worst("error", criteria.channels),
        "baseline": np.min([worst(key, criteria.channels) for key in guesses], axis=0),
        "excess": excess,
        "failed": ~(excess <= 1),
        "mse": mse,
        "relative_mse": ratio(mse, mean_square),
        "mean_square": mean_square,
    }
    return overall | columns | _metrics(test, u, mean, criteria)


def _judged(
    name: str, miss: np.ndarray, norm: np.ndarray, size: np.ndarray, criteria: Criteria
) -> Columns:
    """The excess is the miss over the most that is allowed, so it passes up to 1."""
    error, tolerance = ratio(miss, size), criteria.tolerances[name]
    found = {"error": error, "absolute": miss, "norm": norm, "excess": error / tolerance}
    found["tolerance"] = np.full(len(miss), tolerance)
    if name in criteria.atols:
        found["atol"] = np.full(len(miss), criteria.atols[name])
        found["excess"] = np.minimum(found["excess"], miss / criteria.atols[name])
    return {f"{key}_{name}": values for key, values in found.items()}


def _metrics(test: Dataset, u: np.ndarray, mean: np.ndarray, criteria: Criteria) -> Columns:
    """The mean over the channels, as PDEBench and The Well report it, and each channel's own."""
    columns = {}
    for metric in criteria.metrics:
        values = METRICS[metric](test, u, mean)
        columns[metric] = values.mean(axis=1)
        if len(criteria.channels) > 1:
            names = [f"{metric}_{name}" for name in criteria.channels]
            columns |= dict(zip(names, values.T, strict=True))
    return columns
