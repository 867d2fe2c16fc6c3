"""u = W f + b, by the truncated least squares of the audit. It is the baseline for any data."""

import numpy as np

from spanbench.core.datasets import Dataset
from spanbench.core.least_squares import fit
from spanbench.core.predictors import Predict
from spanbench.core.summary import summarise
from spanbench.models.base import Fit, SelfFitting, Weights


class LeastSquares(SelfFitting):
    title = "Least squares"
    libraries = ("scipy.linalg",)

    def fit(self, data: Dataset, key: str) -> Fit:
        found = fit(summarise(data, np.arange(len(data.f))), data.weights, affine=True)
        loss = np.mean((found(data.f) - data.u) ** 2)
        stored = {"duals": found.duals, "responses": found.responses, "offset": found.offset}
        return Fit(stored, np.array([[1, loss]]))

    def predictor(self, weights: Weights, key: str = "") -> Predict:
        return lambda f: f @ weights["duals"].T @ weights["responses"] + weights["offset"]


MODEL = LeastSquares
