"""An attention-based operator: the Galerkin transformer (Cao, 2021), with a token for each point.

Its attention has no softmax. It is Q (K'V) / points, a quadrature over the grid, so it costs time
in proportion to the points, and the same weights serve any grid.
"""

from __future__ import annotations

from pydantic import Field

from spanbench.bench.models.base import RunSpec
from spanbench.bench.models.lazy import torch
from spanbench.bench.models.network import Network, NetworkSettings
from spanbench.data.datasets import Dataset

_BLOCKS = 3
_FREQUENCIES = 4  # of the sines and cosines that tell a token where it is


class Transformer(Network):
    class Settings(NetworkSettings):
        width: int = Field(32, ge=2)

    settings: Settings
    title = "Transformer"
    needs = "even grid"
    libraries = ("torch", "torch._dynamo")
    step_ms = (25, 25)
    any_grid = True

    def __init__(self, spec: RunSpec, data: Dataset) -> None:
        super().__init__(spec, data)
        self.is_homogeneous = False  # without coordinates, no token could find its neighbours

    def build(self) -> torch.nn.Module:
        nn, width = torch.nn, self.settings.width
        coordinates = self.channels_with_coordinates - self.channels[0]
        features = self.channels[0] + coordinates * (1 + 2 * _FREQUENCIES)

        def two_layers(n_in: int, n_out: int) -> torch.nn.Module:
            return nn.Sequential(nn.Linear(n_in, 2 * width), nn.GELU(), nn.Linear(2 * width, n_out))

        layers = {
            "lift": two_layers(features, width),
            "attend": nn.ModuleList(nn.Linear(width, 3 * width) for _ in range(_BLOCKS)),
            "mix": nn.ModuleList(two_layers(width, width) for _ in range(_BLOCKS)),
            "project": two_layers(width, self.channels[1]),
        }
        return nn.ModuleDict(layers)

    def forward(self, module: torch.nn.Module, f: torch.Tensor) -> torch.Tensor:
        layers = dict(module.named_children())
        v = layers["lift"](self._tokens(f))
        for attend, mix in zip(layers["attend"].children(), layers["mix"].children(), strict=True):
            queries, keys, values = attend(v).chunk(3, dim=-1)
            keys, values = (torch.nn.functional.layer_norm(a, a.shape[2:]) for a in (keys, values))
            v = v + queries @ (keys.mT @ values / v[0].numel())
            v = v + mix(v)
        return layers["project"](v).flatten(1)

    def _tokens(self, f: torch.Tensor) -> torch.Tensor:
        """(batch, points, features)."""
        tokens = self.with_coordinates(f).flatten(1, -2)
        orders = torch.arange(1, _FREQUENCIES + 1, device=f.device)
        angles = (torch.pi * tokens[..., self.channels[0] :, None] * orders).flatten(2)
        return torch.cat([tokens, angles.sin(), angles.cos()], dim=-1)


MODEL = Transformer
