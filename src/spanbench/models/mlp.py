"""u = W2 leaky_relu(W1 f + b1) + b2."""

import torch
from torch import Tensor, nn

from spanbench.models.network import Network, Stack, affine


class MLP(Network):
    has_fast_form = True

    def build(self) -> nn.Module:
        width = self.settings["width"]
        return nn.Sequential(
            nn.Linear(self.n_in, width), nn.LeakyReLU(), nn.Linear(width, self.n_out)
        )

    def fast_forward(self, stack: Stack, f: Tensor) -> Tensor:
        # With b1 as a column of W1, neither it nor its gradient takes a pass over the hidden layer.
        first = torch.cat([stack["0.weight"], stack["0.bias"][..., None]], dim=2)
        hidden = torch.bmm(first, nn.functional.pad(f.mT, (0, 0, 0, 1), value=1))
        return affine(stack, "2", nn.functional.leaky_relu_(hidden)).mT


MODEL = MLP
