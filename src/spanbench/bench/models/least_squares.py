"""u = W f + b, by the truncated least squares of the audit. It is the baseline for any data."""

import numpy as np

from spanbench.bench.models.base import Fit, SelfFitting, Weights
from spanbench.calling.predictors import Predict
from spanbench.data.datasets import Dataset
from spanbench.span.least_squares import fit
from spanbench.span.summary import summarise


class LeastSquares(SelfFitting):
    title = "Least squares"
    libraries = ("scipy.linalg",)

    def fit(self, data: Dataset, key: str) -> Fit:
        found = fit(summarise(data, np.arange(len(data.f))), data.input_weights, affine=True)
        loss = np.mean((found(data.f) - data.u) ** 2)
        stored = {"duals": found.duals, "responses": found.responses, "offset": found.offset}
        return Fit(stored, np.array([[1, loss]]))

    def predictor(self, weights: Weights, key: str = "") -> Predict:
        return lambda f: f @ weights["duals"].T @ weights["responses"] + weights["offset"]


MODEL = LeastSquares
