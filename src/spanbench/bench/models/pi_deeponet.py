"""A DeepONet trained on -k u'' = f and the zero ends alone (Eq. 13). It never sees u.

It uses tanh, because a ReLU trunk has u'' = 0. The two mean squares have equal weight.
"""

from __future__ import annotations

from dataclasses import replace
from functools import cached_property
from types import SimpleNamespace
from typing import Any

import numpy as np

from spanbench.bench.models.deeponet import DeepONet
from spanbench.bench.models.deepxde_backend import import_deepxde
from spanbench.bench.models.lazy import torch
from spanbench.bench.models.native_form import NativeForm
from spanbench.bench.models.network import Stack, mean_square


class PhysicsInformedDeepONet(DeepONet):
    title = "Physics-informed DeepONet"
    needs = "poisson"
    sees_solutions = False
    uses = ("route", "device", "k")
    step_ms = (0.95, 60)
    activation = "tanh"

    def loss(self, module: torch.nn.Module, f: torch.Tensor, u: torch.Tensor) -> torch.Tensor:
        """deepxde's own loss, with derivatives by its zero coordinate shift."""
        problem = self._problem
        problem.num_func = len(f)
        shift = torch.zeros((), device=self.device, requires_grad=True)
        # deepxde's points are the two ends and then the grid.
        module.auxiliary_vars = torch.cat([f[:, :: self.n_out - 1], f], dim=1)
        inputs = (f, self.tensor(problem.pde.train_x) + shift)
        owner = SimpleNamespace(net=module, zcs_parameters={"leaves": [shift]})
        with self.device:
            mse = torch.nn.functional.mse_loss
            losses = problem.losses_train(None, module(inputs), mse, inputs, owner)
        return torch.stack(losses).sum()

    @cached_property
    def _problem(self) -> Any:
        dde, k = import_deepxde(), self.spec.k
        interval, nodes = dde.geometry.Interval(0, 1), self.x[:, None]
        pde = dde.data.PDE(
            interval,
            lambda shifts, u, f: k * dde.zcs.LazyGrad(shifts, u).compute((2,)) + f,
            dde.icbc.DirichletBC(interval, lambda x: 0, lambda x, on_boundary: on_boundary),
            anchors=nodes,
        )
        # The class insists on drawing forcings; they are never used.
        return dde.zcs.PDEOperatorCartesianProd(pde, dde.data.PowerSeries(1), nodes, 1)

    def fast_loss(self, stack: Stack, f: torch.Tensor, u: torch.Tensor) -> torch.Tensor:
        """Only the trunk depends on x, so carry (value, d/dx, d2/dx2) through its two layers."""
        slope = stack["trunk.linears.0.weight"]
        h = torch.tanh(
            torch.addcmul(stack["trunk.linears.0.bias"][..., None], slope, self.points.T)
        )
        h_x = (1 - h * h) * slope
        jet = torch.cat([h, h_x, -2 * slope * h * h_x], dim=2)
        z, z_x, z_xx = torch.bmm(stack["trunk.linears.1.weight"], jet).chunk(3, dim=2)
        t = torch.tanh(z + stack["trunk.linears.1.bias"][..., None])
        t_xx = (1 - t * t) * torch.addcmul(z_xx, t, z_x * z_x, value=-2)

        both = self.contract(stack, f, torch.cat([t_xx, t[..., :: self.n_out - 1]], dim=2))
        u_xx, ends = both.split([self.n_out, 2], dim=1)
        equation = self.spec.k * u_xx + f.mT
        return mean_square(equation) + mean_square(ends + stack["b.0"][:, None, None])

    def native_form(self) -> NativeForm:
        form = super().native_form()
        return replace(form, name="pi_deeponet", constants=[*form.constants, np.array(self.spec.k)])


MODEL = PhysicsInformedDeepONet
