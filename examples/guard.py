"""Take a network through the stress test, the guard, new solves and retraining, in two minutes."""

from typing import Any

import numpy as np
import torch
from neuralop.models import FNO

import spanbench

STEPS, MORE, REPEATS = 1000, 50, 10


def solve(f: np.ndarray) -> np.ndarray:
    """Your own solver goes here. This is one step of Kuramoto-Sivashinsky, for one state."""
    return spanbench.solve(f, equation="ks")


def trained(f: np.ndarray, u: np.ndarray) -> FNO:
    """Your own training goes here."""
    torch.manual_seed(0)
    network = FNO((48,), 1, 1, hidden_channels=12, n_layers=3, positional_embedding=None)
    inputs, targets = torch.tensor(f).float(), torch.tensor(u).float()
    optimizer = torch.optim.Adam(network.parameters(), lr=1e-2)
    schedule = torch.optim.lr_scheduler.LinearLR(optimizer, 1, 1e-3, STEPS)
    for batch in torch.randint(len(f), (STEPS, 16)):
        optimizer.zero_grad()
        torch.nn.functional.mse_loss(network(inputs[batch]), targets[batch]).backward()
        optimizer.step()
        schedule.step()
    return network


def states(space: str, count: int, amplitude: float = 1, seed: int = 1) -> Any:
    """Pairs of states, in the network's axes."""
    data = spanbench.dataset(space, equation="ks", count=count, amplitude=amplitude, seed=seed)
    f, u = data.f[:, None], data.u[:, None]
    return spanbench.load(f=f, u=u, axes="sample,channel,x", periodic=True, length=64)


train = states("fourier6", 1000, seed=0)
network = trained(train.inputs, train.outputs)
tests = {
    "held out": states("fourier6", 100),
    "more waves": states("fourier10", 100),
    "twice the size": states("fourier6", 100, amplitude=2),
}

# 1. Where does it fail? The page is stress/report.html.
before = spanbench.stress_test(network, trained_on=train, tests=tests, equation=solve, out="stress")
print(before.attrs["summary"])

# 2. In deployment, check each query first. The guard has learned from the stress test's solves.
guard = spanbench.guard("stress/guard.npz", model=network)
query = states("fourier6", 1).inputs
print(guard.check(np.vstack([query, 1.5 * query, 3 * query, query + 1])).to_string())

# 3. Solve 50 more inputs where it is worst, and train again. A few would drown, so repeat each.
more_f = spanbench.next_inputs(train, MORE, guard=guard)
more_u = np.array([solve(each) for each in more_f])
mended = trained(
    np.vstack([train.inputs, more_f.repeat(REPEATS, axis=0)]),
    np.vstack([train.outputs, more_u.repeat(REPEATS, axis=0)]),
)
after = spanbench.stress_test(mended, tests=tests)
for name in tests:
    old, new = (table.error[table.test == name].item() for table in (before, after))
    print(f"On {name!r}, {MORE} more solves take the error from {old:.1%} to {new:.1%}.")
