"""A user's torch module, from their `build(n_in, n_out)`, taken as it comes.

What is scored must be what was trained, though a module may keep state outside its `state_dict`.
So a stored run is loaded by building the module under the same seeds, showing it the first batch
again, and restoring its attributes. It must then repeat the trained module's answers to a few
stored inputs, or loading fails.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from spanbench.bench.models import module_state
from spanbench.bench.models.base import RunSpec, Weights
from spanbench.bench.models.lazy import torch
from spanbench.bench.models.network import Network, in_batches
from spanbench.bench.models.real_fft import hermitian_irfftn
from spanbench.bench.models.schedule import BatchSchedule
from spanbench.calling import plugins
from spanbench.calling.conventions import Convention
from spanbench.calling.predictors import Predict
from spanbench.calling.probing import check_independence, find_convention
from spanbench.calling.user_models import UserModel
from spanbench.data.datasets import Dataset
from spanbench.data.streams import seed_globals
from spanbench.errors import InputError


class OwnModule(Network):
    class Settings(BatchSchedule):
        build: str
        optimizer: str = ""  # optimizer(parameters, lr), in place of AdamW
        loss: str = ""  # loss(prediction, target), in place of the mean squared error

    settings: Settings
    uses = ("device",)
    libraries = ("torch", "torch._dynamo")
    step_ms = (50, 50)
    any_grid = None

    def __init__(self, spec: RunSpec, data: Dataset) -> None:
        super().__init__(spec, data)
        self._sample = np.resize(data.f[:7], (7, self.n_in))
        self._like = data.subset(slice(20)).as_rows()
        self._convention: Convention | None = None
        self._first_batches: dict[torch.nn.Module, np.ndarray] = {}
        self._own_loss: Callable[..., torch.Tensor] | None = None

    def build(self) -> torch.nn.Module:
        return self.initial_module("")

    def initial_module(self, key: str) -> torch.nn.Module:
        if self._convention is None:
            self._convention = find_convention(self._trial_module, self._like)
            is_double = self._convention.array_type.dtype == torch.float64
            self.precision = "float64" if is_double else "float32"
            if self.settings.loss:
                loss = plugins.load(self.settings.loss)
                loss = loss() if isinstance(loss, type) else loss
                self._own_loss = module_state.move(loss, self.device)
        return self._build(key)

    def forward(self, module: torch.nn.Module, f: torch.Tensor) -> torch.Tensor:
        assert self._convention is not None
        like = self._like if f.ndim == 2 else self._like.on(f.shape[1:-1])
        with hermitian_irfftn(self.device):
            return self._convention.call(module, f.flatten(1), like).to(f.dtype)

    def loss(self, module: torch.nn.Module, f: torch.Tensor, u: torch.Tensor) -> torch.Tensor:
        if module not in self._first_batches:
            self._first_batches[module] = f.cpu().numpy().copy()
        if self._own_loss is None:
            return super().loss(module, f, u)
        prediction = self.forward(module, f)
        value = plugins.call(self._own_loss, prediction, u, f=f, x=self.tensor(self.x))
        if not torch.is_tensor(value) or value.numel() != 1:
            raise InputError(f"{self.settings.loss} must return a tensor with one number")
        return value.reshape(())

    def own_optimizer(self, module: torch.nn.Module) -> torch.optim.Optimizer | None:
        if not self.settings.optimizer:
            return None
        make = plugins.load(self.settings.optimizer)
        made = make(list(module.parameters()), lr=self.settings.rate)
        if not isinstance(made, torch.optim.Optimizer):
            raise InputError(f"{self.settings.optimizer} must return a torch optimizer")
        return made

    def place(self, module: torch.nn.Module) -> torch.nn.Module:
        return module_state.move(module, self.device)

    def state_of(self, module: torch.nn.Module) -> Weights:
        return module_state.capture(module) | {"state/first_batch": self._first_batches[module]}

    def restore(self, module: torch.nn.Module, weights: Weights, key: str) -> None:
        if "state/first_batch" in weights:
            first = self._first_batches[module] = weights["state/first_batch"]
            seed_globals(key, "noise", 0)
            self.forward(module.train(), self.tensor(first))
        module_state.restore(module, weights, self.device)

    def final_weights(self, module: torch.nn.Module) -> Weights:
        assert self._convention is not None
        weights = self.state_of(module)
        with hermitian_irfftn(self.device):  # training may have woken what mixes the samples
            check_independence(self._convention, UserModel.of(module, by_forward=True), self._like)
        answers = self._predictor(module)(self._sample)
        return weights | {"state/check_f": self._sample, "state/check_u": answers}

    def predictor(self, weights: Weights, key: str = "") -> Predict:
        module = self.place(self.initial_module(key))
        self.restore(module, weights, key)
        predict = self._predictor(module)
        if "state/check_f" in weights:
            self._check(predict(weights["state/check_f"]), weights["state/check_u"])
        return predict

    def _build(self, key: str) -> torch.nn.Module:
        torch.manual_seed(0)  # the first use imports torch, which `seed_globals` then finds
        seed_globals("import")
        build = plugins.load(self.settings.build)
        seed_globals(key, "weights")  # after the import, which may fix a seed of its own
        offered = {
            "x": self.x.copy(),
            "seed": self.spec.seed,
            "grid": self.grid_in,
            "channels": self.channels,
        }
        module = plugins.call(build, self.n_in, self.n_out, **offered)
        if not isinstance(module, torch.nn.Module):
            raise InputError(
                f"{self.settings.build} must return a torch.nn.Module, not "
                f"{type(module).__name__}; for a function fit(f, u), use `--fit` (or `fit:` in "
                "the config)"
            )
        module_state.forget_training(module)
        return module

    def _trial_module(self) -> UserModel:
        """One to try a convention on, and then to throw away."""
        module = self.place(self._build(""))
        weights = [weight for weight in module.parameters() if weight.requires_grad]
        if not weights:
            raise InputError("the module has no parameters to train; to score it as is, use `fit`")
        for weight in weights:  # a layer that starts at zero would hide a wrong convention
            if not torch.nn.parameter.is_lazy(weight) and not weight.any():
                weight.data += 0.1
        theirs, is_new = UserModel.of(module, by_forward=True), True
        self.any_grid = theirs.any_grid

        def call(*arguments: torch.Tensor, **named: torch.Tensor) -> torch.Tensor:
            nonlocal is_new
            with hermitian_irfftn(self.device):
                if is_new:  # it may set itself up from the first batch that it trains on
                    module.train()(*(each.clone() for each in arguments), **named)
                is_new = False
                module.eval()
                return theirs.function(*arguments, **named)

        return replace(theirs, function=call)

    def _predictor(self, module: torch.nn.Module) -> Predict:
        """Gradients stay on, for a module that takes derivatives inside `forward`."""
        module.eval()

        def answer(f: torch.Tensor) -> torch.Tensor:
            doubled = torch.cat([f, f]) if len(f) == 1 else f  # `squeeze` would drop a batch of one
            return self.forward(module, doubled).detach()[: len(f)].clone()

        def predict(f: np.ndarray) -> np.ndarray:
            seed_globals("predict")  # for a module that stays random in eval mode
            return in_batches(answer, self.tensor(f))

        return predict

    def _check(self, found: np.ndarray, expected: np.ndarray) -> None:
        assert self._convention is not None
        if not np.isfinite(expected).all():
            return  # it diverged, and will be recorded so
        # Room for another processor's rounding, in single precision at best.
        rounding = max(
            torch.finfo(self._convention.array_type.dtype).eps, torch.finfo(torch.float32).eps
        )
        change = np.abs(found - expected).max()
        if not change <= np.sqrt(rounding) / 3 * np.abs(expected).max():
            raise InputError(
                f"the module from {self.settings.build} answers differently, by {change:.1e}, once "
                "stored and reloaded. Either its code has changed, or it keeps state in a closure "
                "or a global: make that an attribute of the module"
            )


MODEL = OwnModule
