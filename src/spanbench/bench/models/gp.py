"""The mean of a Gaussian process with a squared-exponential kernel: scikit-learn's KernelRidge.

The kernel's length and the ridge are chosen on a fifth of the training samples. Time grows as the
cube of the number of samples, and memory as its square.
"""

import itertools

import numpy as np

from spanbench.bench.models.base import Fit, SelfFitting, Weights
from spanbench.calling.predictors import Predict
from spanbench.data.datasets import Dataset
from spanbench.data.samples import hold_out
from spanbench.data.streams import stream
from spanbench.errors import InputError

MAX_SAMPLES = 10_000
_LENGTHS = (0.25, 1, 4, 16)  # in units of the samples' RMS distance from their mean
_RIDGES = (1e-10, 1e-6, 1e-2)
_CHOSEN_ON = 1000  # samples at most


class GaussianProcess(SelfFitting):
    title = "Gaussian process"
    libraries = ("sklearn.kernel_ridge",)

    def fit(self, data: Dataset, key: str) -> Fit:
        if not 2 <= len(data.f) <= MAX_SAMPLES:
            raise InputError(f"gp takes 2 to {MAX_SAMPLES:,} samples, not {len(data.f):,}")
        rng = stream(key, "validation")
        some = data.subset(rng.permutation(len(data.f))[:_CHOSEN_ON])
        rest, held = map(some.subset, hold_out(len(some.f), rng))

        def held_out_error(choice: tuple[float, float]) -> float:
            return self._error(_solve(rest, *choice), held)

        weights = _solve(data, *min(itertools.product(_LENGTHS, _RIDGES), key=held_out_error))
        return Fit(weights, np.array([[1, self._error(weights, data)]]))

    def predictor(self, weights: Weights, key: str = "") -> Predict:
        from sklearn.metrics.pairwise import rbf_kernel

        def predict(f: np.ndarray) -> np.ndarray:
            scaled = (f - weights["state/mean_f"]) / weights["length"]
            kernel = rbf_kernel(scaled, weights["state/inputs"], gamma=0.5)
            return kernel @ weights["duals"] + weights["mean_u"]

        return predict

    def _error(self, weights: Weights, data: Dataset) -> float:
        return float(np.mean((self.predictor(weights)(data.f) - data.u) ** 2))


def _solve(data: Dataset, length: float, ridge: float) -> Weights:
    from sklearn.kernel_ridge import KernelRidge

    mean_f, mean_u = data.f.mean(axis=0), data.u.mean(axis=0)
    length *= np.sqrt(data.f.var(axis=0).sum()) or 1
    inputs = (data.f - mean_f) / length
    fitted = KernelRidge(alpha=ridge, kernel="rbf", gamma=0.5).fit(inputs, data.u - mean_u)
    weights = {"duals": fitted.dual_coef_, "mean_u": mean_u, "length": np.array(length)}
    return weights | {"state/inputs": inputs, "state/mean_f": mean_f}


MODEL = GaussianProcess
