"""The stock route: the library's module and torch's AdamW, one run after another."""

from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.optim import Optimizer

from spanbench.bench.models.base import Weights
from spanbench.bench.models.network import Network, copied
from spanbench.data.datasets import Dataset
from spanbench.data.streams import seed_globals


class StockStepper:
    form = "stock"

    def __init__(
        self, model: Network, modules: list[nn.Module], sets: list[Dataset], keys: list[str]
    ) -> None:
        self.model, self.keys = model, keys
        self.modules = [model.place(module).train() for module in modules]
        self.data = [[model.tensor(array) for array in model.pairs(data)] for data in sets]
        self.optimizers = [model.own_optimizer(each) or self._adamw(each) for each in self.modules]

    def advance(self, start: int, rates: np.ndarray, rows: np.ndarray | None) -> Tensor:
        losses = torch.zeros(len(self.modules), device=self.model.device)
        order = None if rows is None else torch.tensor(rows, device=self.model.device)
        for run, (module, optimizer) in enumerate(zip(self.modules, self.optimizers, strict=True)):
            # For dropout and the like: with this, a resumed run needs no saved random state.
            seed_globals(self.keys[run], "noise", start)
            f, u = self.data[run]
            for step, rate in enumerate(rates.tolist()):
                batch = slice(None) if order is None else order[step, run]
                losses[run] += self._step(module, optimizer, f[batch], u[batch], rate)
        return losses / len(rates)

    def state(self) -> Weights:
        state: Weights = {}
        for run, (module, optimizer) in enumerate(zip(self.modules, self.optimizers, strict=True)):
            state |= {f"{run}/module/{name}": v for name, v in self.model.state_of(module).items()}
            for index, moments in optimizer.state_dict()["state"].items():
                state |= {f"{run}/{index}/{name}": copied(v) for name, v in moments.items()}
        return state

    def restore(self, state: Weights) -> None:
        for run, (module, optimizer) in enumerate(zip(self.modules, self.optimizers, strict=True)):
            parts: dict[str, Weights] = {}
            for key, value in state.items():
                owner, part, name = key.split("/", 2)
                if int(owner) == run:
                    parts.setdefault(part, {})[name] = value
            self.model.restore(module, parts.pop("module"), self.keys[run])
            moments = {
                int(index): {name: torch.from_numpy(value) for name, value in values.items()}
                for index, values in parts.items()
            }
            optimizer.load_state_dict({**optimizer.state_dict(), "state": moments})

    def trained_modules(self) -> list[nn.Module]:
        return self.modules

    def _step(
        self, module: nn.Module, optimizer: Optimizer, f: Tensor, u: Tensor, rate: float
    ) -> Tensor:
        """Each group's rate follows the schedule in proportion. L-BFGS needs the closure."""
        for group in optimizer.param_groups:
            first = group.setdefault("initial_lr", group["lr"])
            group["lr"] = first / self.model.settings.rate * rate
        losses = []

        def closure() -> Any:
            module.zero_grad()
            loss = self.model.loss(module, f, u)
            loss.backward()
            losses.append(loss.detach())
            return loss

        if isinstance(optimizer, torch.optim.LBFGS):
            optimizer.step(closure)
        else:
            closure()
            optimizer.step()
        return losses[0]

    def _adamw(self, module: nn.Module) -> Optimizer:
        """Fused, except as the baseline `route: stock`, or for weights that it cannot take."""
        weights, settings = list(module.parameters()), self.model.settings
        is_plain = all(w.is_floating_point() and w.is_contiguous() for w in weights)
        fused = self.model.spec.route == "fast" and is_plain
        return torch.optim.AdamW(
            weights, settings.rate, weight_decay=settings.weight_decay, fused=fused
        )
