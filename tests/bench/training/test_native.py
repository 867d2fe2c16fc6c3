"""The step in C against the libraries' modules, and the cache of its builds."""

import numpy as np
import pytest
import torch

import spanbench
from harness import settings
from spanbench.bench.models.base import create
from spanbench.bench.models.network import as_real, tensors_of
from spanbench.bench.training.native.library import load_library
from spanbench.bench.training.native.trainer import Trainer

NATIVE = ["deep_linear", "mlp", "deeponet", "pi_deeponet", "fno"]


def assert_matches_the_library(name, n_grid, width, batch):
    data = spanbench.dataset("fem", count=batch + 5, n_grid=n_grid)
    model = create(settings(name, width=width, k=0.7), data)
    torch.manual_seed(0)
    module = model.build()
    for parameter in module.parameters():
        parameter.data += 0.02 * torch.randn_like(parameter)  # biases start at zero, gates at one
    weights = {key: as_real(tensor).numpy() for key, tensor in tensors_of(module).items()}
    pairs = model.fast_rows(data)
    if model.settings.batch_size:
        rows = samples = np.random.default_rng(0).permutation(len(data.f))[:batch]
    else:  # all the samples, which the step sees compressed
        rows, samples = np.arange(len(pairs[0])), slice(None)

    trainer = Trainer(load_library(), model.native_form(), weights, pairs, len(rows))
    trainer.differentiate(rows[::-1] // 2)  # nothing of an earlier batch may be left behind
    loss, gradients = trainer.differentiate(rows)

    expected = model.loss(module, model.tensor(data.f[samples]), model.tensor(data.u[samples]))
    expected.backward()
    assert loss == pytest.approx(expected.item(), rel=1e-5)
    for key, parameter in module.named_parameters():
        exact = as_real(parameter.grad).numpy()
        assert np.linalg.norm(gradients[key] - exact) < 1e-5 * np.linalg.norm(exact), key


@pytest.mark.parametrize(
    ("n_grid", "width", "batch"), [(22, 32, 256), (15, 20, 7), (8, 5, 33), (4, 48, 1), (64, 71, 26)]
)
@pytest.mark.parametrize("name", NATIVE)
def test_the_loss_and_every_gradient_match_the_library(name, n_grid, width, batch):
    assert_matches_the_library(name, n_grid, width, batch)
