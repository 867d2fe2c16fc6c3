"""u = W2 (W1 f + b1) + b2, trained full-batch, and so on the compressed data."""

from __future__ import annotations

import numpy as np

from spanbench.bench.models.lazy import torch
from spanbench.bench.models.native_form import Arrays, NativeForm, dense
from spanbench.bench.models.network import Network, Stack, affine, mean_square
from spanbench.bench.models.schedule import BatchSchedule
from spanbench.data.datasets import Dataset
from spanbench.problems.settings import Count


class DeepLinear(Network):
    class Settings(BatchSchedule):
        batch_size: None = None  # type: ignore[assignment]
        width: Count

    settings: Settings
    title = "Deep linear"
    rule = "train_light"  # too small to gain from a GPU
    uses = ("route",)
    step_ms = (0.1, 15)
    has_fast_form = True

    def build(self) -> torch.nn.Module:
        width = self.settings.width
        return torch.nn.Sequential(
            torch.nn.Linear(self.n_in, width), torch.nn.Linear(width, self.n_out)
        )

    def fast_forward(self, stack: Stack, f: torch.Tensor) -> torch.Tensor:
        return affine(stack, "1", affine(stack, "0", f.mT)).mT

    def fast_rows(self, data: Dataset) -> tuple[np.ndarray, np.ndarray]:
        f, one, u = data.compressed()
        return np.hstack([f, one]), u

    def fast_loss(self, stack: Stack, f: torch.Tensor, u: torch.Tensor) -> torch.Tensor:
        """The last column of `f` is what compression made of the constant 1."""
        v, one = f.mT.split([self.n_in, 1], dim=1)
        for layer in "01":
            v = torch.baddbmm(stack[f"{layer}.bias"][..., None] * one, stack[f"{layer}.weight"], v)
        return mean_square(v - u.mT)

    def native_form(self) -> NativeForm | None:
        return NativeForm("deep_linear", (self.n_in, self.settings.width, self.n_out), _arrange)


def _arrange(weights: Arrays) -> list[np.ndarray]:
    return dense(weights, "0", is_first=True) + dense(weights, "1")


MODEL = DeepLinear
