"""A residual convolutional network (He et al., 2016), on f and the coordinates.

Each block adds two convolutions to its input. Their taps lie twice as far apart as those of the
block before, as in Stachenfeld et al. (2022), so an output sees 31 points to either side.
"""

from __future__ import annotations

from spanbench.bench.models.convolution import convolution
from spanbench.bench.models.lazy import torch
from spanbench.bench.models.network import Network, NetworkSettings
from spanbench.problems.settings import Count

_DILATIONS = (1, 2, 4, 8)


class CNN(Network):
    class Settings(NetworkSettings):
        width: Count = 32

    settings: Settings
    title = "CNN"
    needs = "even grid"
    libraries = ("torch", "torch._dynamo")
    step_ms = (25, 25)

    def build(self) -> torch.nn.Module:
        width = self.settings.width
        blocks = [self._block(min(dilation, *self.grid_in)) for dilation in _DILATIONS]
        layers = {
            "first": convolution(self.periodic, self.channels_with_coordinates, width, 3),
            "blocks": torch.nn.ModuleList(blocks),
            "last": convolution(self.periodic, width, self.channels[1], 1),
        }
        return torch.nn.ModuleDict(layers)

    def forward(self, module: torch.nn.Module, f: torch.Tensor) -> torch.Tensor:
        layers = dict(module.named_children())
        v = layers["first"](self.with_coordinates(f).movedim(-1, 1))
        for block in layers["blocks"].children():
            v = v + block(v)
        return layers["last"](v).movedim(1, -1).flatten(1)

    def _block(self, dilation: int) -> torch.nn.Module:
        width = self.settings.width
        return torch.nn.Sequential(
            convolution(self.periodic, width, width, 3, dilation=dilation),
            torch.nn.GELU(),
            convolution(self.periodic, width, width, 3, dilation=dilation),
        )


MODEL = CNN
