"""Models that are a torch module, trained in float32 by `spanbench.training`.

The library's module defines the model. A *fast form* is the same function written over that
module's parameters, each with one more leading axis, so that many runs train side by side.
"""

from abc import abstractmethod
from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from spanbench.models.base import Model, Predict, Weights
from spanbench.problems.datasets import Dataset

# Parameter name -> (runs, *shape). A complex parameter has a last axis (real, imaginary).
Stack = dict[str, Tensor]

_PREDICT_BATCH = 250


class Network(Model):
    has_fast_form = False

    def __init__(self, settings: dict[str, Any], x: np.ndarray, n_in: int) -> None:
        super().__init__(settings, x, n_in)
        self.to(torch.device("cpu"))

    def to(self, device: torch.device) -> None:
        """Put the model's constants on `device`."""
        self.device = device

    def tensor(self, array: np.ndarray) -> Tensor:
        return torch.tensor(array, dtype=torch.float32, device=self.device)

    @property
    def is_fast(self) -> bool:
        return self.has_fast_form and self.settings["route"] == "fast"

    @abstractmethod
    def build(self) -> nn.Module:
        """A new module on the CPU, with weights from torch's current random state."""

    def forward(self, module: nn.Module, f: Tensor) -> Tensor:
        """(batch, n_in) -> (batch, n_out)."""
        return module(f)

    def loss(self, module: nn.Module, f: Tensor, u: Tensor) -> Tensor:
        return nn.functional.mse_loss(self.forward(module, f), u)

    def fast_forward(self, stack: Stack, f: Tensor) -> Tensor:
        """(runs, batch, n_in) -> (runs, batch, n_out)."""
        raise NotImplementedError

    def fast_loss(self, stack: Stack, f: Tensor, u: Tensor) -> Tensor:
        """One loss a run, on rows of `fast_rows`."""
        return mean_square(self.fast_forward(stack, f).mT - u.mT)

    def fast_gradients(self, stack: Stack, f: Tensor, u: Tensor) -> tuple[Tensor, list[Tensor]]:
        """`fast_loss`, and its gradients in the order of `stack`."""
        return differentiate(self.fast_loss, stack, f, u)

    def fast_rows(self, data: Dataset) -> tuple[np.ndarray, np.ndarray]:
        return self.pairs(data)

    def predictor(self, weights: Weights) -> Predict:
        state = {name: torch.tensor(value, device=self.device) for name, value in weights.items()}
        if self.is_fast:
            stack = stacked([state])
            return self._batched(lambda f: self.fast_forward(stack, f[None])[0])
        module = self.build().to(self.device).eval()
        module.load_state_dict(state)
        return self._batched(lambda f: self.forward(module, f))

    def _batched(self, forward: Callable[[Tensor], Tensor]) -> Predict:
        @torch.no_grad()
        def predict(f: np.ndarray) -> np.ndarray:
            batches = self.tensor(f).split(_PREDICT_BATCH)
            return torch.cat([forward(batch) for batch in batches]).cpu().double().numpy()

        return predict


def differentiate(
    loss: Callable[..., Tensor], stack: Stack, f: Tensor, u: Tensor
) -> tuple[Tensor, list[Tensor]]:
    losses = loss(stack, f, u)
    return losses, list(torch.autograd.grad(losses.sum(), list(stack.values())))


def tensors_of(module: nn.Module) -> dict[str, Tensor]:
    """The module's state, less entries that are not tensors (neuraloperator adds one)."""
    return {name: value for name, value in module.state_dict().items() if torch.is_tensor(value)}


def as_real(tensor: Tensor) -> Tensor:
    return torch.view_as_real(tensor) if tensor.is_complex() else tensor


def stacked(states: list[dict[str, Tensor]]) -> Stack:
    return {name: torch.stack([as_real(state[name]) for state in states]) for name in states[0]}


def affine(stack: Stack, layer: str, inputs: Tensor) -> Tensor:
    """A linear layer on (runs, features, batch). With the batch last, no gradient is copied."""
    return torch.baddbmm(stack[f"{layer}.bias"][..., None], stack[f"{layer}.weight"], inputs)


def mean_square(residual: Tensor) -> Tensor:
    """Over the last two axes."""
    return (residual * residual).mean((-2, -1))
