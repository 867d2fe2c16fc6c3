"""Finite differences: the w in -w u'' = f, by pysindy (Eq. 7), with the three-point stencil.

This model runs backwards. It predicts f from u, on the nodes where its stencil fits.
"""

from typing import Annotated

import numpy as np
from pydantic import AfterValidator

from spanbench.bench.models.base import Fit, ModelSettings, SelfFitting, Weights
from spanbench.calling.predictors import Predict
from spanbench.data.datasets import Dataset
from spanbench.problems.settings import Count


class FiniteDifference(SelfFitting):
    class Settings(ModelSettings):
        steps: Annotated[Count, AfterValidator(lambda _: 1)] = 1  # one solve, whatever is asked

    title = "Finite difference"
    needs = "poisson"
    learns = "stencil"
    libraries = ("pysindy",)
    order = 2

    def as_scored(self, data: Dataset) -> Dataset:
        return Dataset.of(data.u, self._interior(data.f), meta=data.meta)

    def fit(self, data: Dataset, key: str) -> Fit:
        import pysindy

        feature, target = self._stencil(data.u).reshape(-1, 1), self._interior(data.f)
        # No threshold and no ridge: the defaults would bias w, or set a small one to zero.
        regression = pysindy.SINDy(
            feature_library=pysindy.IdentityLibrary(),
            optimizer=pysindy.STLSQ(threshold=0, alpha=0),
        )
        regression.fit(feature, t=1.0, x_dot=target.reshape(-1, 1))
        w = np.asarray(regression.coefficients(), dtype=float).reshape(())
        loss = np.mean((w * feature.ravel() - target.ravel()) ** 2)
        return Fit({"w": w}, np.array([[1, loss]]))

    def predictor(self, weights: Weights, key: str = "") -> Predict:
        return lambda u: weights["w"] * self._stencil(u)

    def _stencil(self, u: np.ndarray) -> np.ndarray:
        """-u'' along each row, by central differences alone."""
        import pysindy

        difference = pysindy.FiniteDifference(d=2, order=self.order, axis=1, drop_endpoints=True)
        return -self._interior(np.asarray(difference(u, t=self.x[1] - self.x[0])))

    def _interior(self, values: np.ndarray) -> np.ndarray:
        return values[:, self.order // 2 : -(self.order // 2)]


MODEL = FiniteDifference
