"""u = W f (Eq. 4): no bias, a zero start, and full-batch AdamW.

The fast route takes the same steps on the compressed data, in NumPy, so it never imports torch.
"""

from typing import Literal

import numpy as np

from spanbench.bench.models.base import Fit, SelfFitting, Weights
from spanbench.bench.models.schedule import BETAS, EPSILON, Schedule
from spanbench.calling.predictors import Predict
from spanbench.data.datasets import Dataset

_BLOCK = 16_384  # entries of W trained together; with their moments they stay in the CPU's cache


class Linear(SelfFitting):
    class Settings(Schedule):
        precision: Literal["float32", "float64"]

    settings: Settings
    title = "Linear"
    uses = ("route",)
    step_ms = (0.1, 4)

    def fit(self, data: Dataset, key: str) -> Fit:
        route = self._fit_stock if self.spec.route == "stock" else self._fit_compressed
        matrix, losses = route(data)
        return Fit({"matrix": matrix}, np.column_stack([np.arange(1, len(losses) + 1), losses]))

    def predictor(self, weights: Weights, key: str = "") -> Predict:
        matrix = weights["matrix"]
        return lambda f: f.astype(matrix.dtype, copy=False) @ matrix.T

    def _fit_compressed(self, data: Dataset) -> tuple[np.ndarray, np.ndarray]:
        """Rows of W do not interact, and an entry whose f or u is always zero never moves."""
        f, _, u = (array.astype(self.settings.precision) for array in data.compressed())
        rows, columns = np.flatnonzero(u.any(axis=0)), np.flatnonzero(f.any(axis=0))
        matrix = np.zeros((self.n_out, self.n_in), dtype=f.dtype)
        losses = np.zeros(self.settings.steps)
        for block in np.array_split(rows, 1 + len(rows) * len(columns) // _BLOCK):
            part = self._adamw(f[:, columns], u[:, block], 1 / u.size, losses)
            matrix[np.ix_(block, columns)] = part
        return matrix, losses

    def _adamw(self, f: np.ndarray, u: np.ndarray, weight: float, losses: np.ndarray) -> np.ndarray:
        """Minimize weight * |W f - u|^2, adding each step's value to `losses`."""
        beta1, beta2 = BETAS
        matrix, mean, square, work = np.zeros((4, u.shape[1], f.shape[1]), dtype=f.dtype)
        forward, backward, target = f.T.copy(), 2 * weight * (1 - beta1) * f, u.T.copy()
        for step, rate in enumerate(self.settings.learning_rates().tolist(), start=1):
            residual = matrix @ forward - target
            losses[step - 1] += weight * np.vdot(residual, residual)
            np.matmul(residual, backward, out=work)  # (1 - beta1) times the gradient
            mean *= beta1
            mean += work
            work *= work
            square *= beta2
            square += work
            # The constant factors of both moments, and their bias corrections, are gathered here.
            root = ((1 - beta2) / (1 - beta2**step)) ** 0.5 / (1 - beta1)
            np.sqrt(square, out=work)
            work += EPSILON / root
            np.divide(mean, work, out=work)
            work *= rate / (1 - beta1**step) / root
            if self.settings.weight_decay:
                matrix *= 1 - rate * self.settings.weight_decay
            matrix -= work
        return matrix

    def _fit_stock(self, data: Dataset) -> tuple[np.ndarray, np.ndarray]:
        import torch

        dtype = getattr(torch, self.settings.precision)
        f, u = (torch.tensor(array, dtype=dtype) for array in self.pairs(data))
        matrix = torch.zeros(self.n_out, self.n_in, dtype=dtype, requires_grad=True)
        optimizer = torch.optim.AdamW([matrix], weight_decay=self.settings.weight_decay)
        losses = []
        for rate in self.settings.learning_rates().tolist():
            optimizer.param_groups[0]["lr"] = rate
            optimizer.zero_grad()
            loss = torch.nn.functional.mse_loss(f @ matrix.T, u)
            loss.backward()
            optimizer.step()
            losses.append(loss.item())
        return matrix.detach().numpy(), np.array(losses)


MODEL = Linear
