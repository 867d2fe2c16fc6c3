"""Ask a trained model about a test set, which may lie on another grid than it was trained on."""

import contextlib

import numpy as np

from spanbench.core.datasets import Dataset, same_grid
from spanbench.core.grids import resample
from spanbench.core.predictors import Predict


def answer(
    predict: Predict, test: Dataset, like: Dataset, *, tries_other_grids: bool = True
) -> tuple[np.ndarray, bool]:
    """The predictions, and whether they were interpolated. `like` is on the training grid.

    A model that cannot take the grid gets the inputs interpolated to its own, and its outputs are
    interpolated back.
    """
    if is_on_grid(test, like):
        return predict(test.f), False
    if tries_other_grids:
        with contextlib.suppress(Exception):  # this is how a model says that it cannot
            if (u := predict(test.fields)).shape == test.u.shape:
                return u, False
    assert test.x_f is not None and like.x_f is not None
    return resample(predict(resample(test.f, test.x_f, like.x_f)), like.x, test.x), True


def is_on_grid(test: Dataset, like: Dataset) -> bool:
    sizes = [(data.f.shape[1], data.u.shape[1]) for data in (test, like)]
    return sizes[0] == sizes[1] and same_grid(test.x_f, like.x_f) and same_grid(test.x_u, like.x_u)
