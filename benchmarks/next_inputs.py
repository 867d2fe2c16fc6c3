"""Which 50 more solves help a network most? python benchmarks/next_inputs.py [SEED]...

An FNO learns a step of Burgers' equation on a periodic line from 1,000 inputs with four
wavenumbers. It is trained again with each choice of 50 more, each repeated ten times, and scored
on test families that no shift made. Each training takes about 10 seconds on one core.
"""

import sys
from typing import Any

import numpy as np
import pandas as pd
import torch
from torch import nn

import spanbench
from spanbench.data.streams import stream
from spanbench.inputs.fields import Fields

POINTS, VISCOSITY, TIME, SUBSTEPS = 64, 0.02, 0.1, 80
SAMPLES, MORE, REPEATS, TESTED, STEPS = 1000, 50, 10, 100, 1500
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


def families(rng: np.random.Generator) -> dict[str, np.ndarray]:
    place = (X - rng.random((TESTED, 1)) + 0.5) % 1 - 0.5
    heights = RMS * rng.choice([-1, 1], (TESTED, 1)) * rng.uniform(0.7, 1.3, (TESTED, 1))
    return {
        "own": waves(TESTED, rng),
        **{f"{most} wavenumbers": waves(TESTED, rng, most) for most in (2, 6, 8)},
        "random field": waves(TESTED, rng, 20, decay=1.5),
        "narrow pulses": 3 * heights * np.exp(-((place / 0.06) ** 2)),
        "wide pulses": 2 * heights * np.exp(-((place / 0.2) ** 2)),
        "steps": heights * np.tanh(5 * np.sin(2 * np.pi * place)),
        "half the size": waves(TESTED, rng) / 2,
        "twice the size": waves(TESTED, rng) * 2,
    }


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


def trained(f: np.ndarray, u: np.ndarray, seed: int) -> FNO:
    torch.manual_seed(seed)
    network, inputs, targets = FNO(), torch.tensor(f).float(), torch.tensor(u).float()
    optimizer = torch.optim.Adam(network.parameters(), lr=5e-3, fused=True)
    schedule = torch.optim.lr_scheduler.LinearLR(optimizer, 1, 1e-3, STEPS)
    for batch in torch.randint(len(f), (STEPS, 32)):
        optimizer.zero_grad()
        nn.functional.mse_loss(network(inputs[batch]), targets[batch]).backward()
        optimizer.step()
        schedule.step()
    return network


def errors(network: FNO, tests: dict[str, np.ndarray]) -> dict[str, float | str]:
    """Relative L2 errors, each over a whole family."""
    found = {}
    for name, f in tests.items():
        u, answers = solve(f), network(torch.tensor(f).float()).detach().numpy()
        found[name] = np.linalg.norm(answers - u) / np.linalg.norm(u)
    return {
        "own": found["own"],
        "worst": max(found.values()),
        "on": max(found, key=found.__getitem__),
    }


def compare(seed: int) -> list[dict]:
    f, tests = waves(SAMPLES, stream("train", seed)), families(stream("test", seed))
    train = spanbench.load(f=f, u=solve(f), axes="sample,x", periodic=True)
    first = trained(train.f, train.u, seed)
    choices: dict[str, Any] = {
        "more of the same": waves(MORE, stream("more", seed)),
        "random shifts": Fields(train).varied(MORE, stream("shifts", seed)).f,
        "next_inputs": spanbench.next_inputs(train, MORE, seed=seed),
        "next_inputs, with symmetries": spanbench.next_inputs(
            train, MORE, model=first, symmetries=["translate", "reflect-odd"], seed=seed
        ),
    }
    rows = [{"seed": seed, "choice": "as it is", **errors(first, tests)}]
    for choice, more in choices.items():
        f = np.vstack([train.f, more.repeat(REPEATS, axis=0)])
        u = np.vstack([train.u, solve(more).repeat(REPEATS, axis=0)])
        rows.append({"seed": seed, "choice": choice, **errors(trained(f, u, seed), tests)})
    return rows


if __name__ == "__main__":
    torch.set_num_threads(1)
    table = pd.DataFrame(row for seed in sys.argv[1:] or (0, 1, 2) for row in compare(int(seed)))
    print(table.to_string(index=False, float_format="{:.2%}".format))
    means = np.exp(np.log(table[["own", "worst"]]).groupby(table.choice, sort=False).mean())
    means["own rises by"] = means.own / means.own.iloc[0]
    means["worst falls by"] = means.worst.iloc[0] / means.worst
    print(f"\nGeometric means:\n{means.to_string(float_format='{:.3g}'.format)}")
