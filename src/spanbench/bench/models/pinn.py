"""The PINN inverse problem (Eq. 12), by deepxde in float64: fit u and w to a single solution.

It learns a parameter and no operator, so it has no heatmap. The fast route gives deepxde's network
and torch's optimizers a gradient that is taken by hand.
"""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from spanbench.bench.models.base import Fit, ModelSettings, SelfFitting, Weights
from spanbench.bench.models.deepxde_backend import import_deepxde
from spanbench.bench.models.lazy import torch
from spanbench.bench.models.network import tensors_of
from spanbench.bench.models.pinn_loss import loss_and_gradients
from spanbench.calling.predictors import Predict
from spanbench.data.datasets import Dataset
from spanbench.data.streams import library_seed
from spanbench.problems.settings import Count, Positive

_CURVE_SPACING = 50  # steps of Adam


class PINN(SelfFitting):
    class Settings(ModelSettings):
        """`steps` are of L-BFGS, after `adam_steps` of Adam at `rate`."""

        adam_steps: Count
        rate: Positive
        width: Count
        initial_w: float

    settings: Settings
    title = "PINN"
    needs = "poisson"
    learns = "parameter"
    rule = "train_pinn"
    uses = ("route",)
    libraries = ("deepxde", "torch._dynamo")
    step_ms = (4, 20)

    def pairs(self, data: Dataset) -> tuple[np.ndarray, np.ndarray]:
        return data.x[:, None], data.u[0][:, None]

    def fit(self, data: Dataset, key: str) -> Fit:
        return (self._fit_stock if self.spec.route == "stock" else self._fit_fast)(data, key)

    def _fit_fast(self, data: Dataset, key: str) -> Fit:
        with _float64() as dde, torch.random.fork_rng(devices=[]):
            torch.manual_seed(library_seed(key, "weights"))
            start = {name: value.numpy() for name, value in tensors_of(self._network(dde)).items()}
        start["w"] = np.array(self.settings.initial_w)
        # The optimizers see one vector. `weights` are views of its memory.
        vector = torch.tensor(np.concatenate([value.ravel() for value in start.values()]))
        parts = vector.split([value.size for value in start.values()])
        weights = {n: p.numpy().reshape(start[n].shape) for n, p in zip(start, parts, strict=True)}

        def differentiate() -> float:
            loss, gradients = loss_and_gradients([*weights.values()], data.x, data.f[0], data.u[0])
            vector.grad = torch.from_numpy(np.concatenate([part.ravel() for part in gradients]))
            return loss

        curve, adam_steps = [], self.settings.adam_steps
        adam = torch.optim.Adam([vector], lr=self.settings.rate)
        for step in range(adam_steps):
            loss = adam.step(differentiate)
            if step % _CURVE_SPACING == 0:
                curve.append((step, loss))
        curve.append((adam_steps, differentiate()))

        lbfgs = torch.optim.LBFGS(  # with deepxde's options
            [vector],
            max_iter=self.settings.steps,
            max_eval=self.settings.steps * 5 // 4 + 1,
            tolerance_grad=1e-8,
            tolerance_change=0,
            line_search_fn="strong_wolfe",
        )
        lbfgs.step(differentiate)
        curve.append((adam_steps + lbfgs.state[vector]["n_iter"], differentiate()))
        return Fit(weights, np.array(curve))

    def _fit_stock(self, data: Dataset, key: str) -> Fit:
        x, u = self.pairs(data)
        with _float64() as dde, torch.random.fork_rng(devices=[]):
            torch.manual_seed(library_seed(key, "weights"))
            w = dde.Variable(self.settings.initial_w)
            problem = dde.data.PDE(
                dde.geometry.Interval(0, 1),
                lambda at, value, f: w * dde.grad.hessian(value, at) + f,
                [dde.icbc.PointSetBC(x, u)],
                anchors=x,
                auxiliary_var_function=lambda at: np.interp(at, data.x, data.f[0]),
            )
            model = dde.Model(problem, self._network(dde))
            model.compile("adam", lr=self.settings.rate, external_trainable_variables=w, verbose=0)
            model.train(
                iterations=self.settings.adam_steps, display_every=_CURVE_SPACING, verbose=0
            )
            # deepxde looks at `maxiter` only between blocks, so make it all one block.
            steps = self.settings.steps
            dde.optimizers.set_LBFGS_options(maxiter=steps)
            dde.optimizers.LBFGS_options.update(
                iter_per_step=steps, fun_per_step=steps * 5 // 4 + 1
            )
            model.compile("L-BFGS", external_trainable_variables=w, verbose=0)
            history, _ = model.train(verbose=0)
        weights = {name: value.numpy() for name, value in tensors_of(model.net).items()}
        curve = np.column_stack([history.steps, np.sum(history.loss_train, axis=1)])
        return Fit({**weights, "w": w.detach().numpy()}, curve)

    def predictor(self, weights: Weights, key: str = "") -> Predict:
        with _float64() as dde:
            network = self._network(dde)
        network.load_state_dict({name: torch.tensor(weights[name]) for name in tensors_of(network)})
        return lambda x: network(torch.tensor(x)).detach().numpy()

    def _network(self, dde: Any) -> torch.nn.Module:
        return dde.nn.FNN([1, *[self.settings.width] * 3, 1], "tanh", "Glorot uniform")


@contextmanager
def _float64() -> Iterator[Any]:
    """deepxde's precision is a setting of the whole process, and changes torch's."""
    dde = import_deepxde()
    dde.config.set_default_float("float64")
    try:
        yield dde
    finally:
        dde.config.set_default_float("float32")


MODEL = PINN
