"""Take a network for periodic Burgers from a file to the stress test's page, in under a minute."""

import numpy as np
import torch
from torch import nn

import spanbench

POINTS, VISCOSITY, TIME = 64, 0.02, 0.2


def solve(f: np.ndarray) -> np.ndarray:
    """u_t + u u_x = 0.02 u_xx on the periodic unit interval, by Cole and Hopf's formula."""
    x = np.arange(POINTS) / POINTS
    y = np.arange(-8 * POINTS, 12 * POINTS) / (4 * POINTS)  # finer, and over five periods
    start = np.tile(4 * np.fft.irfft(np.fft.rfft(f), 4 * POINTS), 5)
    integral = (np.cumsum(start) - start / 2) / (4 * POINTS)
    speed = (x[:, None] - y) / TIME
    exponent = -(integral + TIME * speed**2 / 2) / (2 * VISCOSITY)
    weights = np.exp(exponent - exponent.max(axis=1, keepdims=True))
    return np.sum(speed * weights, axis=1) / weights.sum(axis=1)


# The training data, as a user would have it: 1,000 sums of four waves, in a file.
rng = np.random.default_rng(0)
waves = np.exp(2j * np.pi * np.outer([1, 2, 3, 4], np.arange(POINTS) / POINTS))
f = 0.15 * (rng.normal(size=(1000, 4, 2)) @ [1, 1j] @ waves).real
np.savez("burgers.npz", f=f, u=[solve(each) for each in f])
train = spanbench.load("burgers.npz", axes="sample,x", periodic=True)

torch.manual_seed(0)
layers = [nn.Linear(POINTS, 256), nn.GELU(), nn.Linear(256, 256), nn.GELU(), nn.Linear(256, POINTS)]
network = nn.Sequential(*layers)
inputs, outputs = (torch.tensor(each).float() for each in (train.inputs, train.outputs))
optimizer = torch.optim.Adam(network.parameters(), 3e-3)
schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimizer, 4000)
for batch in torch.randint(1000, (4000, 64)):
    optimizer.zero_grad()
    nn.functional.mse_loss(network(inputs[batch]), outputs[batch]).backward()
    optimizer.step()
    schedule.step()

table = spanbench.stress_test(
    network,
    trained_on=train,
    equation=solve,
    symmetries=["translate", "reflect-odd"],
    out="stress",
)
print(table.attrs["summary"])
print("The page is stress/report.html")
