"""u(x) = branch(f) . trunk(x) + b, by deepxde. The paper swaps the names branch and trunk."""

from __future__ import annotations

from typing import ClassVar

import numpy as np

from spanbench.bench.models.base import Needs
from spanbench.bench.models.deepxde_backend import import_deepxde
from spanbench.bench.models.lazy import torch
from spanbench.bench.models.native_form import Arrays, NativeForm, dense, padded
from spanbench.bench.models.network import Network, NetworkSettings, Stack, affine


class DeepONet(Network):
    Settings = NetworkSettings
    settings: NetworkSettings
    title = "DeepONet"
    needs: ClassVar[Needs] = "coordinates"
    libraries = ("deepxde",)
    step_ms = (0.65, 10)
    has_fast_form = True
    activation = "relu"

    def to(self, device: torch.device) -> None:
        super().to(device)
        points, channels = self.x.reshape(len(self.x), -1), self.channels[1]
        if channels > 1:  # the trunk is told which one is asked for
            which = np.tile(np.eye(channels), (len(points), 1))
            points = np.hstack([points.repeat(channels, axis=0), which])
        self.points = self.tensor(points)

    def build(self) -> torch.nn.Module:
        hidden = [self.settings.width] * 2
        return import_deepxde().nn.DeepONetCartesianProd(
            [self.n_in, *hidden], [self.points.shape[1], *hidden], self.activation, "Glorot normal"
        )

    def forward(self, module: torch.nn.Module, f: torch.Tensor) -> torch.Tensor:
        return module((f, self.points))

    def fast_forward(self, stack: Stack, f: torch.Tensor) -> torch.Tensor:
        trunk = self.points.T.expand(len(f), -1, -1)
        for layer in ("trunk.linears.0", "trunk.linears.1"):
            trunk = self._activate(affine(stack, layer, trunk))
        return (self.contract(stack, f, trunk) + stack["b.0"][:, None, None]).mT

    def contract(self, stack: Stack, f: torch.Tensor, trunk: torch.Tensor) -> torch.Tensor:
        """trunk . branch(f), from (runs, width, points) to (runs, points, batch).

        The branch's last layer is linear, so it is applied to the few points and not to the
        batch: T'(W h + b) = (T'W) h + T'b. That saves most of the arithmetic.
        """
        hidden = self._activate(affine(stack, "branch.linears.0", f.mT))
        weight = torch.bmm(trunk.mT, stack["branch.linears.1.weight"])
        bias = torch.bmm(trunk.mT, stack["branch.linears.1.bias"][..., None])
        return torch.baddbmm(bias, weight, hidden)

    def _activate(self, v: torch.Tensor) -> torch.Tensor:
        return getattr(torch, f"{self.activation}_")(v)

    def native_form(self) -> NativeForm:
        points = self.points.numpy()
        sizes = (self.n_in, self.settings.width, *points.shape)
        return NativeForm("deeponet", sizes, _arrange, [points])


def _arrange(weights: Arrays) -> list[np.ndarray]:
    weight, bias = weights["branch.linears.1.weight"], weights["branch.linears.1.bias"]
    return [
        *dense(weights, "branch.linears.0", is_first=True),
        np.hstack([padded(weight), padded(bias[:, None])]),
        *dense(weights, "trunk.linears.0", is_first=True),
        *dense(weights, "trunk.linears.1"),
        padded(weights["b.0"].ravel()),
    ]


MODEL = DeepONet
