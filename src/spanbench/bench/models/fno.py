"""The Fourier neural operator of neuraloperator, with its default four blocks.

The fast form covers one channel on 1D grids so small that the FNO keeps all their modes: up to 65
nodes for `modes: 64`. There the DFT is a small matrix, and the linear skip joins each mode's
weights. Activations are (runs, nodes, channels, batch), so no step needs a transpose.
"""

from __future__ import annotations

from functools import cache

import numpy as np
from pydantic import Field

from spanbench.bench.models.base import RunSpec, Weights
from spanbench.bench.models.lazy import torch
from spanbench.bench.models.mode_order import modes_in_order
from spanbench.bench.models.native_form import Arrays, NativeForm, dense, padded
from spanbench.bench.models.network import Network, NetworkSettings, Stack
from spanbench.bench.models.real_fft import hermitian_irfftn
from spanbench.calling.predictors import Predict
from spanbench.data.datasets import Dataset

_BLOCKS = 4
_MAX_NATIVE_MODES = 129  # as in spectral.h


class FNO(Network):
    class Settings(NetworkSettings):
        modes: int = Field(ge=2)

    settings: Settings
    title = "FNO"
    needs = "even grid"
    libraries = ("neuralop",)
    step_ms = (11, 190)
    any_grid = True

    def __init__(self, spec: RunSpec, data: Dataset) -> None:
        self.live_modes = data.f.shape[1] // 2 + 1
        super().__init__(spec, data)
        self.has_fast_form = self._is_small()

    def to(self, device: torch.device) -> None:
        super().to(device)
        if not self._is_small():
            return
        n = self.n_in
        spectrum = np.fft.rfft(np.eye(n), axis=0, norm="forward")
        units = np.kron(np.eye(self.live_modes), [1, 1j])
        # Rows of the first and columns of the second alternate real and imaginary parts.
        self.dft = self.tensor(np.stack([spectrum.real, spectrum.imag], axis=1).reshape(-1, n))
        self.inverse_dft = self.tensor(np.fft.irfft(units, n, axis=0, norm="forward"))
        self.grid = self.tensor(np.arange(n)[:, None] / n)

    def build(self) -> torch.nn.Module:
        from neuralop.models import FNO as LibraryFNO

        live = tuple(min(self.settings.modes, points) for points in self.grid_in)
        is_periodic = any(self.periodic)
        module = LibraryFNO(
            n_modes=live if len(live) > 1 else (self.settings.modes,),
            in_channels=self.channels_with_coordinates if is_periodic else self.channels[0],
            positional_embedding=None if is_periodic else "grid",  # whose ramp jumps at the seam
            out_channels=self.channels[1],
            hidden_channels=self.settings.width,
            n_layers=_BLOCKS,
        )
        module.n_modes = live  # or a finer grid would use modes that were never trained
        return module

    def predictor(self, weights: Weights, key: str = "") -> Predict:
        usual, stock = (
            super().predictor(weights, key),
            cache(lambda: self.stock_predictor(weights, key)),
        )
        return lambda f: usual(f) if f.ndim == 2 else stock()(f)

    def _is_small(self) -> bool:
        is_plain = self.channels == (1, 1) and self.periodic == (False,)
        return is_plain and self.live_modes <= self.settings.modes // 2 + 1

    def forward(self, module: torch.nn.Module, f: torch.Tensor) -> torch.Tensor:
        fields = self.with_coordinates(f) if any(self.periodic) else self.as_fields(f)
        weights = [weight for weight in module.parameters() if weight.is_complex()]
        with hermitian_irfftn(self.device), modes_in_order(len(self.grid_in), weights):
            return module(fields.movedim(-1, 1)).movedim(1, -1).flatten(1)

    def fast_forward(self, stack: Stack, f: torch.Tensor) -> torch.Tensor:
        f = f.mT
        v = _channel_mlp(stack, "lifting", torch.stack([f, self.grid.expand_as(f)], dim=2))
        for block in range(_BLOCKS):
            activation = _gelu if block < _BLOCKS - 1 else _identity
            mixed = activation(self._convolve(stack, block, v))
            mixed = _channel_mlp(stack, f"fno_blocks.channel_mlp.{block}", mixed)
            gate = stack[f"fno_blocks.channel_mlp_skips.{block}.weight"]
            v = activation(torch.addcmul(mixed, gate, v))
        return _channel_mlp(stack, "projection", v)[:, :, 0].mT

    def _convolve(self, stack: Stack, block: int, v: torch.Tensor) -> torch.Tensor:
        """The spectral convolution, its bias and the linear skip."""
        runs, _, channels, batch = v.shape
        weight = stack[f"fno_blocks.convs.{block}.weight.tensor"][:, :, :, : self.live_modes]
        real, imaginary = weight.permute(4, 0, 3, 2, 1)  # each (runs, modes, out, in)
        real = real + stack[f"fno_blocks.fno_skips.{block}.conv.weight"][:, None, :, :, 0]
        rows = [torch.cat([real, -imaginary], dim=3), torch.cat([imaginary, real], dim=3)]

        spectrum = torch.bmm(self.dft.expand(runs, -1, -1), v.flatten(2))
        spectrum = torch.cat(rows, dim=2) @ spectrum.view(runs, -1, 2 * channels, batch)
        bias = stack[f"fno_blocks.convs.{block}.bias"].expand(-1, -1, batch).reshape(runs, 1, -1)
        inverse = self.inverse_dft.expand(runs, -1, -1)
        return torch.baddbmm(bias, inverse, spectrum.view(runs, -1, channels * batch)).view(v.shape)

    def native_form(self) -> NativeForm | None:
        if self.live_modes > _MAX_NATIVE_MODES:
            return None
        nodes, width = self.n_in, self.settings.width
        modes = np.arange(self.live_modes)
        angles = 2 * np.pi * np.outer(modes, modes) / nodes
        complex_modes = slice(1, (nodes + 1) // 2)
        inputs = np.column_stack([np.zeros(nodes), np.arange(nodes) / nodes])  # f goes first
        constants = [np.cos(angles), -np.sin(angles[complex_modes, complex_modes]), inputs]
        hidden = 2 * width, round(width / 2)  # neuraloperator's, at the two ends and in a block
        return NativeForm("fno", (nodes, width, *hidden), self._arrange, constants)

    def _arrange(self, weights: Arrays) -> list[np.ndarray]:
        matrices = dense(weights, "lifting.fcs.0", is_first=True) + dense(weights, "lifting.fcs.1")
        for block in range(_BLOCKS):
            matrices += [
                padded(weights[f"fno_blocks.fno_skips.{block}.conv.weight"][:, :, 0].T),
                padded(weights[f"fno_blocks.convs.{block}.bias"].ravel()),
            ]
            spectral = weights[f"fno_blocks.convs.{block}.weight.tensor"]
            for mode in range(self.live_modes):
                parts = 2 if 0 < 2 * mode < self.n_in else 1  # the first and last may be real
                matrices += [padded(spectral[:, :, mode, part]) for part in range(parts)]
            matrices += dense(weights, f"fno_blocks.channel_mlp.{block}.fcs.0")
            matrices += dense(weights, f"fno_blocks.channel_mlp.{block}.fcs.1")
            matrices.append(padded(weights[f"fno_blocks.channel_mlp_skips.{block}.weight"].ravel()))
        matrices += dense(weights, "projection.fcs.0")
        last = [weights[f"projection.fcs.1.{name}"].ravel() for name in ("weight", "bias")]
        return [*matrices, *map(padded, last)]


def _gelu(v: torch.Tensor) -> torch.Tensor:
    return torch.nn.functional.gelu(v)


def _identity(v: torch.Tensor) -> torch.Tensor:
    return v


def _channel_mlp(stack: Stack, name: str, v: torch.Tensor) -> torch.Tensor:
    return _pointwise(stack, f"{name}.fcs.1", _gelu(_pointwise(stack, f"{name}.fcs.0", v)))


def _pointwise(stack: Stack, layer: str, v: torch.Tensor) -> torch.Tensor:
    runs, nodes, _, batch = v.shape
    weight = stack[f"{layer}.weight"][:, None, :, :, 0].expand(-1, nodes, -1, -1).flatten(0, 1)
    bias = stack[f"{layer}.bias"][:, None, :, None].expand(-1, nodes, -1, -1).flatten(0, 1)
    return torch.baddbmm(bias, weight, v.flatten(0, 1)).view(runs, nodes, -1, batch)


MODEL = FNO
