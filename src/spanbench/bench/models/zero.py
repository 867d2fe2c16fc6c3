"""u = 0, whatever f is. It has a relative error of 1 everywhere, and so earns no digit."""

import numpy as np

from spanbench.bench.models.base import Fit, SelfFitting, Weights
from spanbench.calling.predictors import Predict
from spanbench.data.datasets import Dataset


class Zero(SelfFitting):
    title = "Zero"

    def fit(self, data: Dataset, key: str) -> Fit:
        return Fit({}, np.array([[1, np.mean(data.u**2)]]))

    def predictor(self, weights: Weights, key: str = "") -> Predict:
        return lambda f: np.zeros((len(f), self.n_out))


MODEL = Zero
