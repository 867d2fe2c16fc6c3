"""u(x) = branch(f) . trunk(x) + b, by deepxde. The paper swaps the names branch and trunk."""

import torch
from torch import Tensor, nn

from spanbench.models.deepxde_backend import import_deepxde
from spanbench.models.network import Network, Stack, affine


class DeepONet(Network):
    has_fast_form = True
    activation = "relu"

    def to(self, device: torch.device) -> None:
        super().to(device)
        self.points = self.tensor(self.x.reshape(self.n_out, -1))

    def build(self) -> nn.Module:
        hidden = [self.settings["width"]] * 2
        return import_deepxde().nn.DeepONetCartesianProd(
            [self.n_in, *hidden], [self.points.shape[1], *hidden], self.activation, "Glorot normal"
        )

    def forward(self, module: nn.Module, f: Tensor) -> Tensor:
        return module((f, self.points))

    def fast_forward(self, stack: Stack, f: Tensor) -> Tensor:
        trunk = self.points.T.expand(len(f), -1, -1)
        for layer in ("trunk.linears.0", "trunk.linears.1"):
            trunk = self._activate(affine(stack, layer, trunk))
        return (self.contract(stack, f, trunk) + stack["b.0"][:, None, None]).mT

    def contract(self, stack: Stack, f: Tensor, trunk: Tensor) -> Tensor:
        """trunk . branch(f), from (runs, width, points) to (runs, points, batch).

        The branch's last layer is linear, so it is applied to the few points and not to the
        batch: T'(W h + b) = (T'W) h + T'b. That saves most of the arithmetic.
        """
        hidden = self._activate(affine(stack, "branch.linears.0", f.mT))
        weight = torch.bmm(trunk.mT, stack["branch.linears.1.weight"])
        bias = torch.bmm(trunk.mT, stack["branch.linears.1.bias"][..., None])
        return torch.baddbmm(bias, weight, hidden)

    def _activate(self, v: Tensor) -> Tensor:
        return getattr(torch, f"{self.activation}_")(v)


MODEL = DeepONet
