"""A step of Burgers' equation on a periodic line, and small networks that learn it."""

from collections.abc import Callable

import numpy as np
import torch
from torch import nn

POINTS, VISCOSITY, TIME, SUBSTEPS = 64, 0.02, 0.1, 80
STEPS = 1500  # of training
RMS = 0.5  # of the training inputs
X = np.arange(POINTS) / POINTS


def solve(f: np.ndarray) -> np.ndarray:
    """By Fourier series on twice the points, and Runge-Kutta with an integrating factor."""
    k, step = 2 * np.pi * np.arange(POINTS + 1), TIME / SUBSTEPS
    half = np.exp(-VISCOSITY * k**2 * step / 2)
    slope = -0.5j * k * step * (np.arange(len(k)) < 2 * POINTS / 3)

    def advection(v: np.ndarray) -> np.ndarray:
        return slope * np.fft.rfft(np.fft.irfft(v) ** 2)

    v = np.pad(2 * np.fft.rfft(f)[:, :-1], [(0, 0), (0, POINTS // 2 + 1)])
    for _ in range(SUBSTEPS):
        a = advection(v)
        b = advection(half * (v + a / 2))
        c = advection(half * v + b / 2)
        d = advection(half**2 * v + half * c)
        v = half**2 * (v + a / 6) + half * (b + c) / 3 + d / 6
    return np.fft.irfft(v)[:, ::2]


def waves(count: int, rng: np.random.Generator, most: int = 4, decay: float = 0) -> np.ndarray:
    k = np.arange(1.0, most + 1)
    sizes = RMS * k**-decay / np.linalg.norm(k**-decay)
    weights = sizes * (rng.normal(size=(count, most)) + 1j * rng.normal(size=(count, most)))
    return (weights @ np.exp(2j * np.pi * np.outer(k, X))).real


class FNO(nn.Module):
    def __init__(self, width: int = 16, modes: int = 12, depth: int = 3) -> None:
        super().__init__()
        self.lift, self.project = nn.Linear(1, width), nn.Linear(width, 1)
        self.spectral = nn.Parameter(torch.randn(depth, modes, width, width, 2) / width / 2**0.5)
        self.local = nn.ModuleList(nn.Linear(width, width) for _ in range(depth))

    def forward(self, f: torch.Tensor) -> torch.Tensor:
        v = self.lift(f.T[..., None])
        for weights, local in zip(torch.view_as_complex(self.spectral), self.local, strict=True):
            mixed = torch.fft.rfft(v, dim=0)[: len(weights)] @ weights
            v = nn.functional.gelu(local(v) + torch.fft.irfft(mixed, len(v), dim=0))
        return self.project(v)[..., 0].T


def mlp(width: int = 128) -> nn.Module:
    hidden = [nn.Linear(POINTS, width), nn.GELU(), nn.Linear(width, width), nn.GELU()]
    return nn.Sequential(*hidden, nn.Linear(width, POINTS))


def cnn(width: int = 16) -> nn.Module:
    def layer(inputs: int, outputs: int) -> nn.Module:
        return nn.Conv1d(inputs, outputs, 9, padding=4, padding_mode="circular")

    hidden = [layer(1, width), nn.GELU(), layer(width, width), nn.GELU(), layer(width, 1)]
    return nn.Sequential(nn.Unflatten(1, (1, POINTS)), *hidden, nn.Flatten())


def trained(build: Callable[[], nn.Module], f: np.ndarray, u: np.ndarray, seed: int) -> nn.Module:
    torch.set_num_threads(1)
    torch.manual_seed(seed)
    network, inputs, targets = build(), torch.tensor(f).float(), torch.tensor(u).float()
    optimizer = torch.optim.Adam(network.parameters(), lr=5e-3, fused=True)
    schedule = torch.optim.lr_scheduler.LinearLR(optimizer, 1, 1e-3, STEPS)
    for batch in torch.randint(len(f), (STEPS, 32)):
        optimizer.zero_grad()
        nn.functional.mse_loss(network(inputs[batch]), targets[batch]).backward()
        optimizer.step()
        schedule.step()
    return network


def answers(network: nn.Module, f: np.ndarray) -> np.ndarray:
    with torch.no_grad():
        return network(torch.tensor(f).float()).numpy()


vars(solve)["batched"] = True
