"""Training runs of a few steps, for the tests on the CPU and on the GPU."""

import pytest

import spanbench
from harness import own, settings
from spanbench.bench.models.base import create
from spanbench.bench.training.checkpoints import Checkpoint
from spanbench.bench.training.loop import train

STACKABLE = ["mlp", "deeponet", "pi_deeponet", "fno"]
# How far a GPU's loss curve may be from the CPU's. Another BLAS moves the MLP's by 3e-4.
GPU_ROUNDING = 2e-3


def sets(*spaces, n_grid=22):
    return [spanbench.dataset(space, count=96, n_grid=n_grid) for space in spaces]


def short(name, data, **changes):
    brief = {"steps": 8, "rate": 1e-3} | ({} if name == "deep_linear" else {"batch_size": 40})
    spec = own(name, **brief) if ":" in name else settings(name, **brief | changes)
    return create(spec, data[0])


class Killed(Checkpoint):
    def save(self, arrays):
        super().save(arrays)
        if len(arrays["curve"]) == 3:
            raise KeyboardInterrupt


def interrupt(model, data, path):
    with pytest.raises(KeyboardInterrupt):
        train(model, data, Killed(path, 0, "settings and code"))
