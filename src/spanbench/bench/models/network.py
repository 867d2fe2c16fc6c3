"""Models that are a torch module, trained by `spanbench.bench.training`.

The library's module defines the model. A *fast form* is the same function written over that
module's parameters, each with one more leading axis, so that many runs train side by side.
A *native form* is its whole training step in C, which takes the fast form's place on a CPU.
"""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Callable
from typing import ClassVar

import numpy as np

from spanbench.bench.models.base import Model, RunSpec, Weights
from spanbench.bench.models.lazy import torch
from spanbench.bench.models.native_form import NativeForm
from spanbench.bench.models.schedule import BatchSchedule
from spanbench.calling.predictors import Predict
from spanbench.data.datasets import Dataset
from spanbench.data.layouts import as_array
from spanbench.data.streams import library_seed
from spanbench.problems.settings import Count

# Parameter name -> (runs, *shape). A complex parameter has a last axis (real, imaginary).
Stack = dict[str, "torch.Tensor"]

_PREDICT_BATCH = 250
_PREDICT_VALUES = 2**15  # in a batch of inputs, so that a large grid's activations stay small


class NetworkSettings(BatchSchedule):
    width: Count
    compile: bool = False  # pass the step through torch.compile, on a GPU only


class Network(Model):
    settings: BatchSchedule
    rule = "train_network"
    uses: ClassVar[tuple[str, ...]] = ("route", "device")
    libraries: ClassVar[tuple[str, ...]] = ("torch",)
    has_fast_form = False
    precision = "float32"

    def __init__(self, spec: RunSpec, data: Dataset) -> None:
        super().__init__(spec, data)
        self.to(torch.device("cpu"))

    def to(self, device: torch.device) -> None:
        """Put the model's constants on `device`."""
        self.device = device

    def tensor(self, array: np.ndarray) -> torch.Tensor:
        return torch.tensor(array, dtype=getattr(torch, self.precision), device=self.device)

    @property
    def is_fast(self) -> bool:
        return self.has_fast_form and self.spec.route == "fast"

    @abstractmethod
    def build(self) -> torch.nn.Module:
        """A new module on the CPU, with weights from torch's current random state."""

    def initial_module(self, key: str) -> torch.nn.Module:
        """The module that the run `key` starts from."""
        torch.manual_seed(library_seed(key, "weights"))
        return self.build()

    def forward(self, module: torch.nn.Module, f: torch.Tensor) -> torch.Tensor:
        """(batch, n_in) -> (batch, n_out)."""
        return module(f)

    def as_fields(self, f: torch.Tensor) -> torch.Tensor:
        """(batch, *grid, channels), which an input on another grid already is."""
        return f if f.ndim > 2 else f.reshape(len(f), *self.grid_in, -1)

    def with_coordinates(self, f: torch.Tensor) -> torch.Tensor:
        """`as_fields`, with channels that say where each point is, unless that cannot matter.

        An axis has one, which runs from 0 to 1. A periodic axis has a cosine and a sine instead.
        """
        fields = self.as_fields(f)
        if self.is_homogeneous:
            return fields
        axes = [
            torch.linspace(0, 1, points + wraps, device=f.device)[:points]
            for points, wraps in zip(fields.shape[1:-1], self.periodic, strict=True)
        ]
        channels = []
        for along, wraps in zip(torch.meshgrid(axes, indexing="ij"), self.periodic, strict=True):
            angle = 2 * torch.pi * along
            channels += [angle.cos(), angle.sin()] if wraps else [along]
        grid = torch.stack(channels, dim=-1)
        return torch.cat([fields, grid.expand(len(f), *grid.shape)], dim=-1)

    @property
    def channels_with_coordinates(self) -> int:
        """How many `with_coordinates` gives."""
        added = 0 if self.is_homogeneous else len(self.periodic) + sum(self.periodic)
        return self.channels[0] + added

    def own_optimizer(self, module: torch.nn.Module) -> torch.optim.Optimizer | None:
        """In place of AdamW."""
        return None

    def loss(self, module: torch.nn.Module, f: torch.Tensor, u: torch.Tensor) -> torch.Tensor:
        return torch.nn.functional.mse_loss(self.forward(module, f), u)

    def fast_forward(self, stack: Stack, f: torch.Tensor) -> torch.Tensor:
        """(runs, batch, n_in) -> (runs, batch, n_out)."""
        raise NotImplementedError

    def fast_loss(self, stack: Stack, f: torch.Tensor, u: torch.Tensor) -> torch.Tensor:
        """One loss a run, on rows of `fast_rows`."""
        return mean_square(self.fast_forward(stack, f).mT - u.mT)

    def fast_rows(self, data: Dataset) -> tuple[np.ndarray, np.ndarray]:
        return self.pairs(data)

    def native_form(self) -> NativeForm | None:
        """It trains on rows of `fast_rows`. None if the C does not cover this model or shape."""
        return None

    def place(self, module: torch.nn.Module) -> torch.nn.Module:
        return module.to(self.device)

    def state_of(self, module: torch.nn.Module) -> Weights:
        return {name: copied(tensor) for name, tensor in tensors_of(module).items()}

    def restore(self, module: torch.nn.Module, weights: Weights, key: str) -> None:
        module.load_state_dict({name: torch.tensor(value) for name, value in weights.items()})

    def final_weights(self, module: torch.nn.Module) -> Weights:
        """What a finished run stores."""
        return self.state_of(module)

    def predictor(self, weights: Weights, key: str = "") -> Predict:
        return self._fast_predictor(weights) if self.is_fast else self.stock_predictor(weights, key)

    def _fast_predictor(self, weights: Weights) -> Predict:
        stack = stacked([{n: torch.tensor(w, device=self.device) for n, w in weights.items()}])
        return lambda f: in_batches(lambda v: self.fast_forward(stack, v[None])[0], self.tensor(f))

    def stock_predictor(self, weights: Weights, key: str) -> Predict:
        module = self.place(self.build()).eval().requires_grad_(False)
        self.restore(module, weights, key)
        return lambda f: in_batches(lambda batch: self.forward(module, batch), self.tensor(f))


def in_batches(forward: Callable[[torch.Tensor], torch.Tensor], f: torch.Tensor) -> np.ndarray:
    size = min(_PREDICT_BATCH, max(2, _PREDICT_VALUES // f.shape[1:].numel()))
    return torch.cat([forward(batch) for batch in f.split(size)]).cpu().double().numpy()


def tensors_of(module: torch.nn.Module) -> dict[str, torch.Tensor]:
    """The module's state, less entries that are not tensors (neuraloperator adds one)."""
    return {name: value for name, value in module.state_dict().items() if torch.is_tensor(value)}


def copied(tensor: torch.Tensor) -> np.ndarray:
    return as_array(tensor).copy()


def as_real(tensor: torch.Tensor) -> torch.Tensor:
    return torch.view_as_real(tensor) if tensor.is_complex() else tensor


def stacked(states: list[dict[str, torch.Tensor]]) -> Stack:
    return {name: torch.stack([as_real(state[name]) for state in states]) for name in states[0]}


def affine(stack: Stack, layer: str, inputs: torch.Tensor) -> torch.Tensor:
    """A linear layer on (runs, features, batch). With the batch last, no gradient is copied."""
    return torch.baddbmm(stack[f"{layer}.bias"][..., None], stack[f"{layer}.weight"], inputs)


def mean_square(residual: torch.Tensor) -> torch.Tensor:
    """Over the last two axes."""
    return (residual * residual).mean((-2, -1))
