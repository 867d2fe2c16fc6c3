"""The native form of the fast route: a whole chunk of steps is one call into C."""

import ctypes

import numpy as np
import torch
from torch import Tensor, nn

from spanbench.bench.models.base import Weights
from spanbench.bench.models.native_form import Arrays, NativeForm
from spanbench.bench.models.network import Network, as_real, tensors_of
from spanbench.bench.training.native.trainer import Trainer
from spanbench.data.datasets import Dataset


class NativeStepper:
    """Trains its runs one after another. Its state is that of `FastStepper`, so either resumes."""

    form = "native"

    def __init__(
        self,
        model: Network,
        modules: list[nn.Module],
        sets: list[Dataset],
        library: ctypes.CDLL,
        form: NativeForm,
    ) -> None:
        self.modules, self.weight_decay, self.done = modules, model.settings.weight_decay, 0
        # Views of the modules' memory. They hold the entries that the C leaves out.
        self.views = [
            {name: as_real(tensor).numpy() for name, tensor in tensors_of(module).items()}
            for module in modules
        ]
        self.trainers = []
        for weights, data in zip(self.views, sets, strict=True):
            f, u = model.fast_rows(data)
            batch = model.settings.batch_size or len(f)
            self.trainers.append(Trainer(library, form, weights, (f, u), batch))

    def advance(self, start: int, rates: np.ndarray, rows: np.ndarray | None) -> Tensor:
        losses = []
        for run, trainer in enumerate(self.trainers):
            every_row = np.broadcast_to(np.arange(trainer.batch), (len(rates), trainer.batch))
            batches = every_row if rows is None else rows[:, run]
            losses.append(trainer.train(self.done, rates, batches, self.weight_decay))
            # A weight with no gradient, such as that of a mode beyond the grid, only decays.
            kept = np.float32(np.prod(1 - rates * self.weight_decay))
            for weight in self.views[run].values():
                weight *= kept
        self.done += len(rates)
        return torch.tensor(losses)

    def state(self) -> Weights:
        weights = self._weights()
        means = [trainer.layout.unpack(trainer.means) for trainer in self.trainers]
        squares = [trainer.layout.unpack(trainer.squares) for trainer in self.trainers]
        names = list(weights[0])
        arrays = [
            np.stack([run[name] for run in runs])
            for runs in (weights, means, squares)
            for name in names
        ]
        arrays += [np.array(self.done, dtype=np.float32) for _ in names]
        return {str(index): array for index, array in enumerate(arrays)}

    def restore(self, state: Weights) -> None:
        names = list(self.views[0])
        for run, trainer in enumerate(self.trainers):
            for part, flat in enumerate([trainer.weights, trainer.means, trainer.squares]):
                numbered = enumerate(names, start=part * len(names))
                trainer.layout.pack({name: state[str(i)][run] for i, name in numbered}, flat)
            for index, weight in enumerate(self.views[run].values()):
                weight[...] = state[str(index)][run]
        self.done = int(state[str(3 * len(names))])

    def trained_modules(self) -> list[nn.Module]:
        for views, weights in zip(self.views, self._weights(), strict=True):
            for name, view in views.items():
                view[...] = weights[name]
        return self.modules

    def _weights(self) -> list[Arrays]:
        return [
            trainer.layout.unpack(trainer.weights, left_out=views)
            for trainer, views in zip(self.trainers, self.views, strict=True)
        ]
