"""Ask a trained model about a test set, which may lie on another grid than it was trained on."""

import contextlib

import numpy as np

from spanbench.core.datasets import Dataset
from spanbench.core.predictors import Predict


def answer(
    predict: Predict, test: Dataset, like: Dataset, *, tries_other_grids: bool = True
) -> tuple[np.ndarray, bool]:
    """The predictions, and whether they were interpolated. `like` is on the training grid.

    A model that cannot take the grid gets the inputs interpolated to its own, and its outputs are
    interpolated back.
    """
    if test.shares_grids(like):
        return predict(test.f), False
    if tries_other_grids:
        with contextlib.suppress(Exception):  # this is how a model says that it cannot
            if (u := predict(test.form_f.fields(test.f))).shape == test.u.shape:
                return u, False
    u = predict(test.form_f.grid.resample(test.f, like.form_f.grid))
    return like.form_u.grid.resample(u, test.form_u.grid), True
