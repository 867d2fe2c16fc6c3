"""Take an emulator of the Kuramoto-Sivashinsky equation to the rollout page, in about a minute."""

import numpy as np
import torch
from torch import nn

import spanbench


def solve(f: np.ndarray) -> np.ndarray:
    return spanbench.solve(f, equation="ks")


solve.batched = True


def trajectories(count: int, seed: int) -> np.ndarray:
    """(sample, time, x), from after the first 50 steps, by when the flow is chaotic."""
    states = [spanbench.dataset("fourier8", equation="ks", count=count, seed=seed).f]
    for _ in range(130):
        states.append(solve(states[-1]))
    return np.stack(states[50:], axis=1)


class Emulator(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        layers = [
            nn.Conv1d(n_in, n_out, 9, padding=4, padding_mode="circular")
            for n_in, n_out in [(1, 16), (16, 16), (16, 16), (16, 1)]
        ]
        self.change = nn.Sequential(*(part for layer in layers for part in (nn.GELU(), layer)))[1:]

    def forward(self, state: torch.Tensor) -> torch.Tensor:
        return state + self.change(state[:, None])[:, 0]


train, held_out = (
    spanbench.load(trajectories=states, axes="sample,time,x", periodic=True, length=64)
    for states in (trajectories(100, seed=0), trajectories(16, seed=1))
)

torch.manual_seed(0)
network = Emulator()
inputs, outputs = (torch.tensor(each).float() for each in (train.inputs, train.outputs))
optimizer = torch.optim.Adam(network.parameters(), 5e-3)
schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimizer, 2000)
for batch in torch.randint(len(inputs), (2000, 16)):
    optimizer.zero_grad()
    nn.functional.mse_loss(network(inputs[batch]), outputs[batch]).backward()
    optimizer.step()
    schedule.step()

table = spanbench.rollout(network, held_out, 400, equation=solve, trained_on=train, out="rollout")
print(table.attrs["summary"])
print("The page is rollout/report.html")
