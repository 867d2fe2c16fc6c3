"""u = W2 (W1 f + b1) + b2, trained full-batch, and so on the compressed data."""

import numpy as np
import torch
from torch import Tensor, nn

from spanbench.models.network import Network, Stack, affine, mean_square
from spanbench.problems.datasets import Dataset


class DeepLinear(Network):
    has_fast_form = True

    def build(self) -> nn.Module:
        width = self.settings["width"]
        return nn.Sequential(nn.Linear(self.n_in, width), nn.Linear(width, self.n_out))

    def fast_forward(self, stack: Stack, f: Tensor) -> Tensor:
        return affine(stack, "1", affine(stack, "0", f.mT)).mT

    def fast_rows(self, data: Dataset) -> tuple[np.ndarray, np.ndarray]:
        f, one, u = data.compressed()
        return np.hstack([f, one]), u

    def fast_loss(self, stack: Stack, f: Tensor, u: Tensor) -> Tensor:
        """The last column of `f` is what compression made of the constant 1."""
        v, one = f.mT.split([self.n_in, 1], dim=1)
        for layer in "01":
            v = torch.baddbmm(stack[f"{layer}.bias"][..., None] * one, stack[f"{layer}.weight"], v)
        return mean_square(v - u.mT)


MODEL = DeepLinear
