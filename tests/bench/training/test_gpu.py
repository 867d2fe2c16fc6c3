"""The built-in steps, what users bring, and the workflow, on a real GPU."""

import copy

import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose
from torch import nn

import spanbench
from harness import SLICE, errors, own, settings, table_of
from short_runs import GPU_ROUNDING, STACKABLE, interrupt, sets, short
from spanbench.bench.models.base import create
from spanbench.bench.training.checkpoints import Checkpoint
from spanbench.bench.training.loop import train
from spanbench.bench.training.runs import finish, read_run, write_run
from spanbench.bench.training.scaling import trained
from spanbench.bench.training.trial import try_model

GPU = "cuda"
pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA GPU")


@pytest.mark.parametrize("changes", [{}, {"compile": True}, {"route": "stock"}])
@pytest.mark.parametrize("name", STACKABLE)
def test_the_gpu_follows_the_cpu(name, changes):
    data = sets("fem", "cos3")
    on_cpu = train(short(name, data), data)
    model = short(name, data, device=GPU, **changes)
    for fit, expected, one in zip(train(model, data), on_cpu, data, strict=True):
        assert_allclose(fit.curve, expected.curve, rtol=GPU_ROUNDING)
        assert finish(model, fit, one).status == "ok"


@pytest.mark.parametrize("name", STACKABLE)
def test_a_cuda_graph_moves_on_to_the_next_batch_and_rate_within_a_chunk(name):
    data, longer = sets("fem"), {"steps": 200, "rate": 2e-5, "final_rate": 1e-7}
    (expected,) = train(short(name, data, **longer), data)
    (fit,) = train(short(name, data, device=GPU, **longer), data)
    assert fit.curve[0, 0] == 4
    assert_allclose(fit.curve, expected.curve, rtol=GPU_ROUNDING)


def test_a_cuda_graph_resumes_from_a_checkpoint(tmp_path):
    data, path = sets("fem", "cos3"), tmp_path / "checkpoint.npz"
    model = short("mlp", data, device=GPU)
    interrupt(model, data, path)
    resumed = train(model, data, Checkpoint(path, 99, "settings and code"))
    assert_allclose(resumed[1].curve, train(model, data)[1].curve, rtol=1e-6)


USERS = """
from neuralop.models import FNO
from torch import nn

def spectral(n, m):
    return FNO(n_modes=(16,), in_channels=1, out_channels=1, hidden_channels=32)

def normalized(n, m):
    return nn.Sequential(nn.Linear(n, 64), nn.BatchNorm1d(64), nn.GELU(), nn.Linear(64, m))
"""


@pytest.mark.parametrize("name", ["unet", "cnn", "transformer", "spectral", "normalized"])
def test_a_module_trains_as_on_the_cpu_and_is_scored_there(name, tmp_path):
    (tmp_path / "own.py").write_text(USERS)
    data, brief = spanbench.dataset("sin3", count=96), {"steps": 8, "batch_size": 40, "rate": 1e-3}
    is_own = f"def {name}" in USERS
    spec = own(f"{tmp_path}/own.py:{name}", **brief) if is_own else settings(name, **brief)
    (expected,) = train(create(spec, data), [data])

    spec = spec.changed(device=GPU)
    if is_own:
        try_model(spec, data)
    model = create(spec, data)
    write_run(tmp_path / "run.npz", finish(model, train(model, [data])[0], data))
    run = read_run(tmp_path / "run.npz")
    assert_allclose(run.curve, expected.curve, rtol=GPU_ROUNDING)
    on_cpu = trained(create(run.spec, data), run.weights, run.key)(data.f)
    assert np.mean((on_cpu - data.u) ** 2) == pytest.approx(run.train_mse, rel=1e-3)


def test_a_stack_on_the_gpu_gives_the_table_of_single_runs_on_the_cpu(folder):
    config = [*SLICE, "fem_solver=exact", "models={deeponet: {steps: 20}}"]
    folder.call(folder.command(table_of("deeponet"), config=config))
    expected = errors(folder.table("deeponet"))
    config += [f"device={GPU}", "stacked=true"]
    folder.call(folder.command(table_of("deeponet"), config=config))
    assert read_run(folder.results / "runs/poisson/deeponet/sin2/seed0.npz").spec.device == GPU
    assert_allclose(errors(folder.table("deeponet")), expected, rtol=1e-2)


def diffused(f):
    """A short time of the heat equation, on a periodic square of 16 by 16 points."""
    waves = np.fft.fftfreq(16, 1 / 16)
    damping = np.exp(-0.05 * (waves[:, None] ** 2 + waves**2))
    return np.fft.ifft2(np.fft.fft2(f) * damping).real


@pytest.fixture
def trained_on_the_gpu(monkeypatch):
    """A CNN and its data. Its convolutions round to ten bits, as is torch's default on a GPU."""
    monkeypatch.setattr(torch.backends.cudnn, "allow_tf32", True)
    f = diffused(diffused(np.random.default_rng(0).normal(size=(300, 1, 16, 16))))
    torch.manual_seed(0)
    sizes = [(1, 64), (64, 64), (64, 64), (64, 1)]
    layers = [nn.Conv2d(*size, 3, padding=1, padding_mode="circular") for size in sizes]
    network = nn.Sequential(*[each for layer in layers for each in (layer, nn.GELU())][:-1]).to(GPU)
    inputs, outputs = (torch.tensor(each).float().to(GPU) for each in (f, diffused(f)))
    optimizer = torch.optim.Adam(network.parameters(), 1e-3)
    for batch in torch.randint(300, (150, 8)):
        optimizer.zero_grad()
        nn.functional.mse_loss(network(inputs[batch]), outputs[batch]).backward()
        optimizer.step()
    return network, spanbench.load(f=inputs, u=outputs, axes="sample,channel,x,y", periodic=True)


def test_a_users_network_gets_the_same_errors_on_either_device(trained_on_the_gpu):
    network, data = trained_on_the_gpu
    found, expected = (
        spanbench.stress_test(model, trained_on=data, equation=diffused, shifts=["amplitude"])
        for model in (network, copy.deepcopy(network).cpu())
    )
    assert next(network.parameters()).device.type == GPU
    assert_allclose(found.relative_mse, expected.relative_mse, rtol=0.05)


def test_a_guard_made_on_the_gpu_knows_its_model_on_the_cpu(trained_on_the_gpu, tmp_path):
    network, data = trained_on_the_gpu
    made = spanbench.guard(data, model=network, equation=diffused, tolerance=0.2)
    made.save(tmp_path / "guard.npz")
    queries = torch.tensor(np.stack([data.inputs[0], data.inputs[0] + 3])).to(GPU)
    assert made.check(queries).accepted.tolist() == [True, False]
    opened = spanbench.guard(tmp_path / "guard.npz", model=network.cpu())
    assert opened.check(queries).accepted.tolist() == [True, False]
