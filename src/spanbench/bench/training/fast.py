"""The fast route: runs side by side on a leading axis, fused AdamW, and on a GPU a CUDA graph.

Runs are independent. The loss is a sum of one term a run, and AdamW acts entry by entry.
"""

from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor, nn
from torch.optim.adamw import adamw

from spanbench.bench.models.base import Weights
from spanbench.bench.models.network import Network, as_real, copied, stacked, tensors_of
from spanbench.bench.models.schedule import BETAS, EPSILON
from spanbench.data.datasets import Dataset


class FastStepper:
    """A step reads and writes only tensors made here, so it can be captured and replayed."""

    form = "torch"

    def __init__(
        self, model: Network, modules: list[nn.Module], sets: list[Dataset], chunk: int
    ) -> None:
        self.model, self.modules, device = model, modules, model.device
        initial = stacked([tensors_of(module) for module in modules])
        self.stack = {name: value.to(device).requires_grad_() for name, value in initial.items()}
        self.weights = list(self.stack.values())
        self.means = [torch.zeros_like(weight) for weight in self.weights]
        self.squares = [torch.zeros_like(weight) for weight in self.weights]
        self.counts = [torch.zeros((), device=device) for _ in self.weights]

        rows = zip(*(model.fast_rows(data) for data in sets), strict=True)
        self.f, self.u = (model.tensor(np.stack(arrays)) for arrays in rows)
        runs, count, _ = self.f.shape
        self.first_rows = count * np.arange(runs)[:, None]
        size = model.settings.batch_size or 0
        self.order = torch.zeros((chunk, runs * size), dtype=torch.long, device=device)
        self.rates = torch.zeros(chunk, device=device)
        self.cursor = torch.zeros(1, dtype=torch.long, device=device)
        self.losses = torch.zeros(runs, device=device)

        self.loss = model.fast_loss
        self.step: Callable[[], None] = self._step
        if device.type == "cuda":
            if getattr(model.settings, "compile", False):
                self.loss = torch.compile(model.fast_loss, dynamic=False)
            self.step = self._capture()

    def advance(self, start: int, rates: np.ndarray, rows: np.ndarray | None) -> Tensor:
        steps = len(rates)
        self.rates[:steps] = torch.from_numpy(rates)
        if rows is not None:
            self.order[:steps] = torch.from_numpy((rows + self.first_rows).reshape(steps, -1))
        self.cursor.zero_()
        self.losses.zero_()
        for _ in range(steps):
            self.step()
        return self.losses / steps

    def state(self) -> Weights:
        return {name: copied(tensor) for name, tensor in self._tensors().items()}

    def restore(self, state: Weights) -> None:
        for name, tensor in self._tensors().items():
            tensor.copy_(torch.from_numpy(state[name]))

    def trained_modules(self) -> list[nn.Module]:
        for run, module in enumerate(self.modules):
            for name, tensor in tensors_of(module).items():
                as_real(tensor).copy_(self.stack[name].detach()[run])
        return self.modules

    def _tensors(self) -> dict[str, Tensor]:
        tensors = self.weights + self.means + self.squares + self.counts
        return {str(index): tensor.detach() for index, tensor in enumerate(tensors)}

    def _step(self) -> None:
        f, u = self.f, self.u
        if self.order.numel():
            rows = self.order.index_select(0, self.cursor)[0]
            f, u = (
                data.flatten(0, 1).index_select(0, rows).view(len(data), -1, data.shape[2])
                for data in (f, u)
            )
        losses = self.loss(self.stack, f, u)
        gradients = torch.autograd.grad(losses.sum(), self.weights)
        with torch.no_grad():
            # The function, not the class: constructing an optimizer imports dynamo, for seconds.
            adamw(
                self.weights,
                [gradient.contiguous() for gradient in gradients],
                self.means,
                self.squares,
                [],
                self.counts,
                fused=True,
                capturable=self.rates.is_cuda,
                amsgrad=False,
                beta1=BETAS[0],
                beta2=BETAS[1],
                lr=self.rates.index_select(0, self.cursor)[0],
                weight_decay=self.model.settings.weight_decay,
                eps=EPSILON,
                maximize=False,
            )
            self.losses += losses
            self.cursor += 1

    def _capture(self) -> Callable[[], None]:
        """Record one step as a CUDA graph. The warm-up that capture needs is undone."""
        initial = self.state()
        side = torch.cuda.Stream()
        side.wait_stream(torch.cuda.current_stream())
        with torch.cuda.stream(side):
            for _ in range(3):
                self._step()
                self.cursor.zero_()
        torch.cuda.current_stream().wait_stream(side)
        graph = torch.cuda.CUDAGraph()
        with torch.cuda.graph(graph):
            self._step()
        self.restore(initial)
        return graph.replay
