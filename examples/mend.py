"""Take a trained network through the stress test, the guard and the remedy: python mend.py"""

import numpy as np
import torch
from torch import nn

import spanbench

STEPS = 3000


def train(f: np.ndarray, u: np.ndarray) -> nn.Module:
    """Your own training goes here."""
    torch.manual_seed(0)
    inputs, targets = torch.tensor(f).float(), torch.tensor(u).float()
    network = nn.Sequential(nn.Linear(23, 256), nn.GELU(), nn.Linear(256, 23))
    optimizer = torch.optim.AdamW(network.parameters(), lr=3e-3)
    schedule = torch.optim.lr_scheduler.LinearLR(optimizer, 1, 1e-3, STEPS)
    for batch in torch.randint(len(f), (STEPS, 128)):
        optimizer.zero_grad()
        nn.functional.mse_loss(network(inputs[batch]), targets[batch]).backward()
        optimizer.step()
        schedule.step()
    return network


data = spanbench.dataset("sin3", count=5000)
network = train(data.f, data.u)

# 1. Where does it fail?
before = spanbench.stress_test(network, equation="poisson", trained_on=data.f)
print(before.attrs["summary"])
spanbench.plot(before).savefig("stress.png")

# 2. Refuse the inputs that it should not be asked about.
cover = spanbench.coverage(data.f)
for space in ("sin3", "sin5"):
    queries = spanbench.dataset(space, seed=1).f
    print(f"The guard accepts {cover.accepts(queries).mean():.0%} of {space}.")

# 3. Solve each missing direction once, mix those into every sample, and train again.
more_f = cover.suggest(23)
more_u = spanbench.solve(more_f)
mended = train(*spanbench.superpose(data.f, data.u, more_f, more_u))
after = spanbench.stress_test(mended, equation="poisson")
print(
    f"With {len(more_f)} more solves, the worst relative MSE goes from "
    f"{before.relative_mse.max():.1e} to {after.relative_mse.max():.1e}."
)
