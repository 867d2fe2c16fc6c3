"""The stock route: the library's module and torch's eager AdamW, one run after another."""

import numpy as np
import torch
from torch import Tensor, nn

from spanbench.core.datasets import Dataset
from spanbench.core.streams import seed_globals
from spanbench.models.base import Weights
from spanbench.models.network import Network, as_array


class StockStepper:
    def __init__(
        self, model: Network, modules: list[nn.Module], sets: list[Dataset], keys: list[str]
    ) -> None:
        self.model, self.keys = model, keys
        self.modules = [model.place(module).train() for module in modules]
        self.data = [[model.tensor(array) for array in model.pairs(data)] for data in sets]
        self.optimizers = [
            torch.optim.AdamW(module.parameters(), weight_decay=model.settings.weight_decay)
            for module in self.modules
        ]

    def advance(self, start: int, rates: np.ndarray, rows: np.ndarray | None) -> Tensor:
        losses = torch.zeros(len(self.modules), device=self.model.device)
        order = None if rows is None else torch.tensor(rows, device=self.model.device)
        for run, (module, optimizer) in enumerate(zip(self.modules, self.optimizers, strict=True)):
            # For dropout and the like: with this, a resumed run needs no saved random state.
            seed_globals(self.keys[run], "noise", start)
            f, u = self.data[run]
            for step, rate in enumerate(rates.tolist()):
                batch = slice(None) if order is None else order[step, run]
                optimizer.param_groups[0]["lr"] = rate
                optimizer.zero_grad()
                loss = self.model.loss(module, f[batch], u[batch])
                loss.backward()
                optimizer.step()
                losses[run] += loss.detach()
        return losses / len(rates)

    def state(self) -> Weights:
        state: Weights = {}
        for run, (module, optimizer) in enumerate(zip(self.modules, self.optimizers, strict=True)):
            state |= {f"{run}/module/{name}": v for name, v in self.model.state_of(module).items()}
            for index, moments in optimizer.state_dict()["state"].items():
                state |= {f"{run}/{index}/{name}": as_array(v) for name, v in moments.items()}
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
