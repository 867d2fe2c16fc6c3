"""What is scored is what was trained, and a user's module works as it is."""

import sys

import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose
from sklearn.linear_model import Ridge

import spanbench
from harness import errors, own
from spanbench.bench.models import module_state
from spanbench.bench.models.base import create
from spanbench.bench.training.loop import train
from spanbench.bench.training.runs import finish, read_run, write_run
from spanbench.bench.training.trial import try_model
from spanbench.errors import InputError

DATA = spanbench.dataset("sin2", count=251)  # the last batch to be predicted has one row
NET = """
import argparse, numpy as np, torch
from torch import nn
{top}
class Net(nn.Module):
    def __init__(self, n, m):
        super().__init__()
        self.layer = nn.Linear(n, m)
        {init}
    def forward(self, f):
        {forward}
    {more}
def build(n_in, n_out):
    return Net(n_in, n_out)
"""
MODULES = {
    "a random attribute": {"init": "self.B = torch.randn(n, n) / n", "forward": "return self.layer(f @ self.B)"},
    "a NumPy draw": {
        "init": "self.B = np.random.default_rng().normal(size=(n, n)) / n",
        "forward": "return self.layer(f @ torch.tensor(self.B).float())",
    },
    "a scale from the first batch": {
        "init": "self.scale = None",
        "forward": "self.scale = self.scale or f.std().item(); return self.layer(f / self.scale)",
    },
    "a buffer that starts as None": {
        "init": "self.register_buffer('scale', None)",
        "forward": "self.scale = f.std() if self.scale is None else self.scale; return self.layer(f / self.scale)",
    },
    "autograd in forward": {
        "forward": "f = f.requires_grad_(); return torch.autograd.grad((self.layer(f) * f).sum(), f, create_graph=True)[0]"
    },
    "bfloat16": {"init": "self.bfloat16()", "forward": "return self.layer(f.bfloat16())"},
    "float64": {"init": "self.double()"},
    "extra state": {
        "init": "self.gain = float(torch.rand(())) + 1",
        "forward": "return self.gain * self.layer(f)",
        "more": "get_extra_state = lambda s: {'gain': s.gain}; set_extra_state = lambda s, d: vars(s).update(d)",
    },
    "squeeze": {"forward": "return self.layer(f[..., None].squeeze()).flatten(1)"},
    "channels first": {"init": "self.conv = nn.Conv1d(1, 1, 1)", "forward": "return self.layer(self.conv(f))"},
    "argparse at the top": {"top": "options = argparse.ArgumentParser().parse_args()"},
    "a reused output": {
        "init": "self.out = torch.zeros(250, m)",
        "forward": "return self.layer(f) if self.training else self.out[: len(f)].copy_(self.layer(f).detach())",
    },
}  # fmt: skip


@pytest.fixture(autouse=True)
def in_a_project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", [*sys.path])
    yield
    for name in [name for name in sys.modules if name.partition(".")[0] == "pkg"]:
        del sys.modules[name]


def write(path, **parts):
    defaults = {"top": "", "init": "", "forward": "return self.layer(f)", "more": ""}
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(NET.format(**defaults | parts))
    return f"{path}:build"


def scored(source, folder, **changes):
    """The loss at the end of training, and the error of the run once stored and loaded afresh."""
    spec = own(source, **{"steps": 100, "rate": 1e-2} | changes)
    try_model(spec, DATA)
    model = create(spec, DATA)
    (fit,) = train(model, [DATA])
    write_run(folder / "run.npz", finish(model, fit, DATA))
    run = read_run(folder / "run.npz")
    prediction = create(run.spec, DATA).predictor(run.weights, run.key)(DATA.f)
    return fit.curve[-1, 1], np.mean((prediction - DATA.u) ** 2)


@pytest.mark.parametrize("kind", MODULES)
@pytest.mark.slow
def test_the_score_is_that_of_the_trained_module(kind, tmp_path):
    loss, error = scored(write(tmp_path / "own.py", **MODULES[kind]), tmp_path)
    assert loss / 2 < error < 2 * loss


def test_a_users_module_takes_the_steps_of_torchs_eager_adamw(tmp_path):
    spec = own(write(tmp_path / "own.py"), steps=20, rate=1e-2, weight_decay=0.5)
    eager = spec.model_copy(update={"route": "stock"})
    (ours,), (theirs,) = (train(create(each, DATA), [DATA]) for each in (spec, eager))
    assert_allclose(ours.weights["layer.weight"], theirs.weights["layer.weight"], atol=1e-5)


def test_neuraloperators_fno_as_it_comes(tmp_path):
    (tmp_path / "own.py").write_text(
        "from neuralop.models import FNO\n"
        "def build(n, m): return FNO((8,), 1, 1, hidden_channels=8, n_layers=1)"
    )
    loss, error = scored("own.py:build", tmp_path, steps=30)
    assert loss / 2 < error < 2 * loss


@pytest.mark.parametrize("source", ["pkg/nets/net.py:build", "pkg.nets.net:build"])
@pytest.mark.parametrize("top", ["from ..parts import GAIN", "from pkg.parts import GAIN"])
def test_a_file_inside_a_package(source, top, tmp_path):
    write(tmp_path / "pkg/nets/net.py", top=top, forward="return GAIN * self.layer(f)")
    for name, text in {"__init__": "", "nets/__init__": "", "parts": "GAIN = 0"}.items():
        (tmp_path / f"pkg/{name}.py").write_text(text)
    assert scored(source, tmp_path, steps=3)[1] == pytest.approx(np.mean(DATA.u**2))


def test_seeds_differ_and_repeat_whatever_the_file_seeds(tmp_path):
    top, init = "torch.manual_seed(0); np.random.seed(0)", "self.drawn = np.random.rand()"
    source = write(tmp_path / "own.py", top=top, init=init)
    specs = [own(source, seed) for seed in (0, 0, 1)]
    first, again, other = (create(s, DATA).initial_module(s.key("sin2")) for s in specs)
    assert torch.equal(first.layer.weight, again.layer.weight) and first.drawn == again.drawn
    assert not torch.equal(first.layer.weight, other.layer.weight) and first.drawn != other.drawn


def test_state_that_cannot_be_stored_fails_the_trial(tmp_path):
    init = "gain = np.random.default_rng().random() + 1; self.scaled = lambda f: gain * f"
    source = write(tmp_path / "own.py", init=init, forward="return self.layer(self.scaled(f))")
    with pytest.raises(InputError, match="keeps state in a closure"):
        try_model(own(source), DATA)


def test_tensors_kept_as_attributes_move_with_the_module():
    module = torch.nn.Sequential(torch.nn.Linear(2, 2))
    module[0].plain, module[0].listed = torch.ones(2), [{"deep": torch.ones(2)}]
    module_state.move(module, torch.device("meta"))
    assert (
        module[0].plain.is_meta and module[0].listed[0]["deep"].is_meta and module[0].weight.is_meta
    )


def test_a_predictor_may_reuse_its_output(tmp_path):
    def fit(f, u):
        matrix, out = np.linalg.lstsq(f, u, rcond=None)[0], np.empty((10_000, u.shape[1]))
        return lambda new: np.matmul(new, matrix, out=out[: len(new)])

    assert (
        errors(spanbench.cross_validate(fit, ["fem", "poly1"], count=99)).loc["fem"].max() < 1e-20
    )
    data = spanbench.dataset("fem")
    exact = np.linalg.lstsq(data.f, data.u, rcond=None)[0].T
    for around in (None, data.f[:9]):
        found = spanbench.extract_green(fit(data.f, data.u), data.x, around=around)
        assert_allclose(found.matrix, exact, atol=1e-12)


def test_estimators_and_modules_work_as_they_are():
    estimator = Ridge(1e-9)
    found = errors(spanbench.cross_validate(estimator, ["sin2", "sin4"], count=99))
    assert found.loc["sin4", "sin2"] < 1e-12 < 1e-3 < found.loc["sin2", "sin4"]
    assert not hasattr(estimator, "coef_")
    estimator.fit(DATA.f, DATA.u)
    assert_allclose(spanbench.extract_green(estimator, DATA.x).matrix, estimator.coef_, atol=1e-12)
    module = torch.nn.Sequential(torch.nn.Linear(23, 23), torch.nn.Dropout())
    assert_allclose(
        spanbench.extract_green(module, DATA.x).matrix, module[0].weight.detach(), atol=1e-6
    )
    assert module.training
