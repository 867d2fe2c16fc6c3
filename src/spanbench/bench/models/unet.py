"""A U-Net (Ronneberger et al., 2015) in 1D or 2D, on f and the coordinates.

The grid is halved until it has 4 points a side or fewer, so every output sees every input.
"""

from __future__ import annotations

import math

from spanbench.bench.models.convolution import convolution
from spanbench.bench.models.lazy import torch
from spanbench.bench.models.network import Network, NetworkSettings
from spanbench.problems.settings import Count

_COARSEST = 4


class UNet(Network):
    class Settings(NetworkSettings):
        width: Count = 16  # channels on the finest grid; they double twice on the way down

    settings: Settings
    title = "U-Net"
    needs = "even grid"
    libraries = ("torch", "torch._dynamo")
    step_ms = (25, 25)

    def build(self) -> torch.nn.Module:
        halvings = max(1, math.ceil(math.log2(max(self.grid_in) / _COARSEST)))
        widths = [self.settings.width * 2 ** min(level, 2) for level in range(halvings + 1)]
        finer, coarser = widths[:-1], widths[1:]
        down = [self._block(a, b, stride=2) for a, b in zip(finer, coarser, strict=True)]
        up = [self._block(a + b, a) for a, b in zip(finer, coarser, strict=True)]
        layers = {
            "first": self._block(self.channels_with_coordinates, widths[0]),
            "down": torch.nn.ModuleList(down),
            "up": torch.nn.ModuleList(reversed(up)),
            "last": self._convolution(widths[0], self.channels[1], size=1),
        }
        return torch.nn.ModuleDict(layers)

    def forward(self, module: torch.nn.Module, f: torch.Tensor) -> torch.Tensor:
        layers = dict(module.named_children())
        v, skipped = layers["first"](self.with_coordinates(f).movedim(-1, 1)), []
        for block in layers["down"].children():
            skipped.append(v)
            v = block(v)
        for block in layers["up"].children():
            finer = skipped.pop()
            v = torch.nn.functional.interpolate(v, finer.shape[2:])
            v = block(torch.cat([finer, v], dim=1))
        return layers["last"](v).movedim(1, -1).flatten(1)

    def _block(self, n_in: int, n_out: int, stride: int = 1) -> torch.nn.Module:
        return torch.nn.Sequential(
            self._convolution(n_in, n_out, stride=stride),
            torch.nn.GELU(),
            self._convolution(n_out, n_out),
            torch.nn.GELU(),
        )

    def _convolution(
        self, n_in: int, n_out: int, size: int = 3, stride: int = 1
    ) -> torch.nn.Module:
        layer = convolution(self.periodic, n_in, n_out, size, stride=stride)
        # With torch's default, the signal from the coarse levels all but dies on its way up.
        torch.nn.init.kaiming_normal_(layer.weight, nonlinearity="relu" if size > 1 else "linear")
        return layer


MODEL = UNet
