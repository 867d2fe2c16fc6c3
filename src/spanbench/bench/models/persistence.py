"""u = f: the state does not move. A model in time that does no better has learned nothing."""

import numpy as np

from spanbench.bench.models.base import Fit, SelfFitting, Weights
from spanbench.calling.predictors import Predict
from spanbench.data.datasets import Dataset


class Persistence(SelfFitting):
    title = "Persistence"
    needs = "time"

    def fit(self, data: Dataset, key: str) -> Fit:
        return Fit({}, np.array([[1, np.mean((data.u - data.f) ** 2)]]))

    def predictor(self, weights: Weights, key: str = "") -> Predict:
        return lambda f: f.copy()


MODEL = Persistence
