"""u = W2 leaky_relu(W1 f + b1) + b2."""

from __future__ import annotations

import numpy as np

from spanbench.bench.models.lazy import torch
from spanbench.bench.models.native_form import Arrays, NativeForm, padded
from spanbench.bench.models.network import Network, NetworkSettings, Stack, affine

_SLOPE = 0.01
_STRIP = 32  # hidden units; both are as in mlp.c


class MLP(Network):
    Settings = NetworkSettings
    settings: NetworkSettings
    title = "MLP"
    step_ms = (0.9, 6)
    has_fast_form = True

    def build(self) -> torch.nn.Module:
        width = self.settings.width
        return torch.nn.Sequential(
            torch.nn.Linear(self.n_in, width),
            torch.nn.LeakyReLU(_SLOPE),
            torch.nn.Linear(width, self.n_out),
        )

    def fast_forward(self, stack: Stack, f: torch.Tensor) -> torch.Tensor:
        return affine(stack, "2", _first_layer(stack, f)).mT

    def native_form(self) -> NativeForm | None:
        strips = -(-self.settings.width // _STRIP)
        return NativeForm("mlp", (self.n_in, strips, self.n_out), _arrange)


def _arrange(weights: Arrays) -> list[np.ndarray]:
    wide = [weights["0.weight"].T, weights["0.bias"][None], padded(weights["2.weight"])]
    return [*map(_in_strips, wide), padded(weights["2.bias"])]


def _in_strips(matrix: np.ndarray) -> np.ndarray:
    """From (rows, units) to (strips, rows, units of a strip)."""
    matrix = np.pad(matrix, [(0, 0), (0, -matrix.shape[1] % _STRIP)])
    return matrix.reshape(len(matrix), -1, _STRIP).swapaxes(0, 1)


def _first_layer(stack: Stack, f: torch.Tensor) -> torch.Tensor:
    """With b1 as a column of W1, neither it nor its gradient takes a pass over the hidden layer."""
    inputs = torch.nn.functional.pad(f.mT, (0, 0, 0, 1), value=1)
    weight = torch.cat([stack["0.weight"], stack["0.bias"][..., None]], dim=2)
    return torch.nn.functional.leaky_relu_(torch.bmm(weight, inputs), _SLOPE)


MODEL = MLP
