"""Networks on data with units of its own see each channel with mean 0 and variance 1.

The scaling comes from the train set alone, is stored with the weights, and is undone in every
prediction, so that scores are in the data's units. A built-in network on an equation in time
learns the change over a step, which is scaled in the same way.
"""

from dataclasses import replace

import numpy as np

from spanbench.bench.models.base import Model, RunSpec, Weights
from spanbench.calling.predictors import Predict
from spanbench.data.datasets import Dataset

_KEYS = ("state/scaling_f", "state/scaling_u")  # each holds the channels' means, then deviations


def as_trained_on(spec: RunSpec, data: Dataset) -> tuple[Dataset, Weights]:
    """The pairs that a network sees, and what its run must store to undo that."""
    if spec.learns_change:
        data = replace(data, u=data.u - data.f)
    if not spec.standardized:
        return data, {}
    scalings = [_moments(data.f, data.channels[0]), _moments(data.u, data.channels[1])]
    f, u = _apply(data.f, scalings[0]), _apply(data.u, scalings[1])
    scaled = replace(data, f=f, u=u, basis=None, coefficients=None)
    return scaled, dict(zip(_KEYS, scalings, strict=True))


def trained(model: Model, weights: Weights, key: str) -> Predict:
    """The predictor of a run, in the data's own units."""
    predict = _unscaled(model, weights, key)
    if model.spec.learns_change:
        return lambda f: f.reshape(len(f), -1) + predict(f)
    return predict


def _unscaled(model: Model, weights: Weights, key: str) -> Predict:
    predict = model.predictor({n: w for n, w in weights.items() if n not in _KEYS}, key)
    if _KEYS[0] not in weights:
        return predict
    mean, deviation = weights[_KEYS[1]]
    undo = np.array([-mean / deviation, 1 / deviation])
    return lambda f: _apply(predict(_apply(f, weights[_KEYS[0]])), undo)


def _moments(rows: np.ndarray, channels: int) -> np.ndarray:
    values = rows.reshape(len(rows), -1, channels)
    deviation = values.std(axis=(0, 1))
    return np.array([values.mean(axis=(0, 1)), np.where(deviation > 0, deviation, 1)])


def _apply(values: np.ndarray, scaling: np.ndarray) -> np.ndarray:
    mean, deviation = scaling
    return ((values.reshape(-1, len(mean)) - mean) / deviation).reshape(values.shape)
