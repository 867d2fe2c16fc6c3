"""The fast forms against the libraries' modules; stacks and checkpoints."""

from dataclasses import replace

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import settings as examples
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from short_runs import GPU_ROUNDING, STACKABLE, interrupt, sets, short
from spanbench.bench.models.network import as_real, stacked, tensors_of
from spanbench.bench.training.batches import batch_rows
from spanbench.bench.training.checkpoints import Checkpoint
from spanbench.bench.training.fast import FastStepper
from spanbench.bench.training.loop import train
from spanbench.bench.training.runs import finish


def relative(actual, expected):
    return float(
        torch.linalg.norm((actual - expected).detach()) / torch.linalg.norm(expected.detach())
    )


@pytest.mark.parametrize("n_grid", [22, 15])
@pytest.mark.parametrize("name", ["deep_linear", *STACKABLE])
def test_fast_outputs_and_gradients_match_the_library(name, n_grid):
    data = sets("poly3", "cos4", n_grid=n_grid)  # of one rank, so that they compress alike
    model = short(name, data, k=0.7)
    assert model.is_fast
    torch.manual_seed(0)
    modules = [model.build() for _ in data]
    for parameter in (p for module in modules for p in module.parameters()):
        parameter.data += 0.02 * torch.randn_like(parameter)  # biases start at zero, gates at one
    stack = {k: v.requires_grad_() for k, v in stacked([tensors_of(m) for m in modules]).items()}

    outputs = model.fast_forward(stack, model.tensor(np.stack([d.f for d in data])))
    rows = [
        model.tensor(np.stack(arrays)) for arrays in zip(*map(model.fast_rows, data), strict=True)
    ]
    losses = model.fast_loss(stack, *rows)
    gradients = torch.autograd.grad(losses.sum(), list(stack.values()))
    for run, (module, one) in enumerate(zip(modules, data, strict=True)):
        f, u = model.tensor(one.f), model.tensor(one.u)
        assert relative(outputs[run], model.forward(module, f)) < 1e-5
        loss = model.loss(module, f, u)
        assert relative(losses[run], loss) < 1e-5
        loss.backward()
        for key, gradient in zip(stack, gradients, strict=True):
            assert relative(gradient[run], as_real(module.get_parameter(key).grad)) < 1e-5, key


@pytest.fixture(params=["native", "torch"])
def form(request, monkeypatch):
    """Each form of the fast route. Where the compiler fails, the steps are taken in torch."""
    if request.param == "torch":
        monkeypatch.setenv("CC", "false")
    return request.param


@pytest.mark.parametrize("name", STACKABLE)
@pytest.mark.slow
def test_fast_training_follows_the_stock_loop_and_loads_into_the_module(name, form):
    data = sets("cos3")
    fast_model, stock_model = (short(name, data, route=route) for route in ("fast", "stock"))
    (fast,), (stock,) = train(fast_model, data), train(stock_model, data)
    assert (fast.form, stock.form) == (form, "stock")
    assert_allclose(fast.curve, stock.curve, rtol=1e-4)
    expected = stock_model.predictor(stock.weights)(data[0].f)
    for model in (fast_model, stock_model):
        # Not entry by entry: where a gradient cancels to round-off, AdamW magnifies what is left.
        error = model.predictor(fast.weights)(data[0].f) - expected
        assert np.sqrt(np.mean(error**2)) < 1e-4


def test_a_grid_past_the_fast_form_takes_the_stock_route():
    data = sets("cos3", n_grid=70)
    model = short("fno", data, steps=2)
    assert not model.is_fast
    run = finish(model, train(model, data)[0], data[0])
    assert (run.status, run.form) == ("ok", "stock")


@pytest.mark.parametrize("name", STACKABLE)
@pytest.mark.slow
def test_stacked_runs_are_the_single_runs_even_beside_a_diverging_one(name, form):
    first, broken, last = sets("fem", "sin2", "cos3")
    data = [first, replace(broken, f=broken.f * 1e30), last]
    model = short(name, data)
    together = train(model, data)
    statuses = [finish(model, fit, one).status for fit, one in zip(together, data, strict=True)]
    assert statuses == ["ok", "diverged", "ok"]
    for index in (0, 2):
        (alone,) = train(short(name, data), [data[index]])
        assert_allclose(together[index].curve, alone.curve, rtol=1e-5)
        for key, weight in alone.weights.items():
            assert_allclose(together[index].weights[key], weight, atol=1e-4)


def test_each_train_set_has_its_own_start():
    data = sets("sin2", "sin4")
    one, other = train(short("mlp", data, steps=1, rate=1e-12), data)
    assert np.abs(one.weights["0.weight"] - other.weights["0.weight"]).max() > 0.1


@examples(max_examples=30, derandomize=True, deadline=None, database=None)
@given(st.integers(8, 50), st.integers(1, 70), st.integers(0, 59))
def test_batches_see_each_sample_once_an_epoch_wherever_they_resume(count, size, start):
    rows = batch_rows("key", count, size, 0, 60)
    epochs = rows.ravel()[: rows.size // count * count].reshape(-1, count)
    assert (np.sort(epochs) == np.arange(count)).all()
    assert_array_equal(batch_rows("key", count, size, start, 60), rows[start:])
    assert not np.array_equal(batch_rows("other", count, size, 0, 60), rows)


@pytest.mark.parametrize("kind", ["native", "torch", "stock", "dropout"])
@pytest.mark.slow
def test_a_resumed_run_ends_with_the_same_weights(kind, tmp_path, capsys, monkeypatch):
    data, path = sets("fem", "cos3"), tmp_path / "checkpoint.npz"
    name, changes = "fno", {"route": "stock" if kind == "stock" else "fast"}
    if kind == "torch":
        monkeypatch.setenv("CC", "false")
    if kind == "dropout":
        (tmp_path / "own.py").write_text(
            "from torch.nn import *\n"
            "def build(n, m): return Sequential(Linear(n, m), Dropout(), BatchNorm1d(m))"
        )
        name = f"{tmp_path}/own.py:build"
    interrupt(short(name, data, **changes), data, path)
    resumed = train(short(name, data, **changes), data, Checkpoint(path, 99, "settings and code"))
    log = capsys.readouterr().out
    assert "resuming from step 3" in log and "step 8/8  loss" in log and "left" in log
    for ours, whole in zip(resumed, train(short(name, data, **changes), data), strict=True):
        assert_array_equal(ours.curve, whole.curve)
        assert all(np.array_equal(ours.weights[key], whole.weights[key]) for key in whole.weights)


@pytest.mark.parametrize("compilers", [("cc", "false"), ("false", "cc")])
def test_a_run_goes_on_where_it_gains_or_loses_its_compiler(compilers, tmp_path, monkeypatch):
    data, path = sets("fem", "cos3"), tmp_path / "checkpoint.npz"
    monkeypatch.setenv("CC", compilers[0])
    whole = train(short("fno", data), data)
    interrupt(short("fno", data), data, path)
    monkeypatch.setenv("CC", compilers[1])
    resumed = train(short("fno", data), data, Checkpoint(path, 99, "settings and code"))
    for ours, expected in zip(resumed, whole, strict=True):
        assert ours.form == "native+torch"
        assert_allclose(ours.curve, expected.curve, rtol=1e-5)


def test_a_checkpoint_of_other_settings_or_data_or_a_damaged_one_is_not_used(tmp_path):
    data, path = sets("fem"), tmp_path / "checkpoint.npz"
    interrupt(short("mlp", data), data, path)
    assert Checkpoint(path, 0, "settings and code").load()
    assert Checkpoint(path, 0, "other code or data").load() is None
    path.write_bytes(path.read_bytes()[:-50])
    assert Checkpoint(path, 0, "settings and code").load() is None


def test_the_fno_step_traces_as_one_graph():
    """What `compile: true` needs on a GPU."""
    data = sets("fem")
    model = short("fno", data)
    arguments = (
        stacked([tensors_of(model.build())]),
        *(model.tensor(a)[None] for a in model.pairs(data[0])),
    )
    compiled = torch.compile(model.fast_loss, fullgraph=True, backend="eager")
    assert torch.equal(compiled(*arguments), model.fast_loss(*arguments))


@pytest.mark.parametrize("fault", ["half the rate", "rate stuck", "batch stuck"])
@pytest.mark.parametrize("name", STACKABLE)
@pytest.mark.slow
def test_the_gpus_tolerance_would_catch_a_wrong_update(name, fault, monkeypatch):
    """The last two are what a CUDA graph does if it captures a value in place of a tensor."""
    monkeypatch.setenv("CC", "false")  # as on a GPU, the steps are taken in torch
    data, advance = sets("fem"), FastStepper.advance
    (right,), first = train(short(name, data), data), {}

    def faulty(self, start, rates, rows):
        stuck_rates, stuck_rows = first.setdefault("call", (rates, rows))
        rates = {"half the rate": rates / 2, "rate stuck": stuck_rates}.get(fault, rates)
        return advance(self, start, rates, stuck_rows if fault == "batch stuck" else rows)

    monkeypatch.setattr(FastStepper, "advance", faulty)
    (wrong,) = train(short(name, data), data)
    assert np.abs(wrong.curve / right.curve - 1).max() > 2 * GPU_ROUNDING
