"""A model that its owner trains: `fit(f, u)` returns `predict(f)`, with NumPy in and out."""

from collections.abc import Callable
from typing import Any

import numpy as np

from spanbench.errors import InputError
from spanbench.problems import plugins
from spanbench.problems.datasets import Dataset


def fit_foreign(
    fit: Callable[..., Any], data: Dataset, seed: int
) -> Callable[[np.ndarray], np.ndarray]:
    """Their `predict`, with its shape checked. They get copies, which they may overwrite."""
    fitted = plugins.call(fit, data.f.copy(), data.u.copy(), x=data.x.copy(), seed=seed)
    theirs = getattr(fitted, "predict", fitted)
    if not callable(theirs):
        raise InputError(
            "fit(f, u) must return a function predict(f), or an object with a predict method, "
            f"but returned {type(fitted).__name__}"
        )

    def predict(f: np.ndarray) -> np.ndarray:
        u, expected = np.asarray(theirs(f.copy()), dtype=float), (len(f), data.u.shape[1])
        if u.shape != expected:
            raise InputError(f"predict must map shape {f.shape} to {expected}, but gave {u.shape}")
        return u

    return predict
