"""A user's model is run as it is, or refused. It is never misread."""

import numpy as np
import pytest
import torch
from model_forms import MATRIX, MODULES, TRAINED, N, Rows, WithPredict
from torch import nn

import spanbench
from harness import own
from spanbench.bench.experiments.cross_evaluation import evaluate
from spanbench.bench.models.base import create
from spanbench.bench.training.loop import train
from spanbench.bench.training.runs import finish
from spanbench.bench.training.trial import try_model

pytestmark = pytest.mark.filterwarnings("ignore:`torch.jit")


def problem(kind):
    is_2d = kind.startswith("2D")
    return ("sin2x3" if is_2d else "fem"), {"equation": "poisson2d" if is_2d else "poisson"}


def stressed(model, space="fem", **options):
    options = {"equation": "poisson", "progress": False} | options
    return spanbench.stress_test(model, space, n_grid=N - 1, count=20, **options)


def trained_by_the_workflow(expression, kind, folder, **changes):
    """What `evaluate` runs: the trial, a training job, and cross-evaluation."""
    (folder / "own.py").write_text(f"import model_forms\ndef build(n, m): return {expression}")
    space, options = problem(kind)
    data = spanbench.dataset(space, n_grid=N - 1, count=40, **options)
    spec = own(f"{folder}/own.py:build", **{"steps": 1, "rate": 1e-12} | changes)
    try_model(spec, data)
    model = create(spec, data)
    return evaluate([finish(model, train(model, [data])[0], data)], [data]).relative_mse.item()


@pytest.mark.parametrize("kind", MODULES | TRAINED)
@pytest.mark.slow
def test_each_form_of_model_gets_the_same_score_on_every_path(kind, tmp_path):
    model, (space, options) = (MODULES | TRAINED)[kind](), problem(kind)
    sizes = {"n_grid": N - 1, "count": 20, "progress": False}
    scores = [
        stressed(model, space, **options).relative_mse.item(),
        spanbench.cross_validate(lambda f, u: model, space, **sizes, **options).relative_mse.item(),
    ]
    if kind in MODULES:
        scores.append(trained_by_the_workflow(f"model_forms.MODULES[{kind!r}]()", kind, tmp_path))
    assert scores == pytest.approx([0.01] * len(scores), rel=1e-3)


def test_a_layer_that_starts_at_zero_does_not_hide_the_layout(tmp_path):
    changes = {"steps": 100, "rate": 0.05, "batch_size": 8}
    assert trained_by_the_workflow("model_forms.StartsAtZero()", "2D", tmp_path, **changes) < 1e-3


def test_neuraloperators_2d_fno_gets_what_a_plain_call_gives(capsys):
    from neuralop.models import FNO

    model = FNO((4, 4), 1, 1, hidden_channels=4, n_layers=1)

    def solve(f, x):
        fields = torch.tensor(f).float().reshape(-1, 1, N + 1, N + 1)
        return model(fields).detach().numpy().reshape(f.shape)

    solve.dimension, solve.batched = 2, False
    table = spanbench.stress_test(model, "sin2", equation=solve, n_grid=N, count=5)
    assert table.relative_mse.item() < 1e-10
    assert "(sample, channel, x, y) = (N, 1, 10, 10)" in capsys.readouterr().err


def test_a_module_is_left_as_it_was():
    model = WithPredict()
    model.norm[0].momentum, model.norm[1].training = 0.1, False
    stressed(model.predict)
    assert model.training and model.norm[0].training and not model.norm[1].training
    assert not model.norm[0].running_mean.any()


class Ambiguous(nn.Module):
    def forward(self, f):
        return f.cumsum(-1)


@pytest.mark.parametrize(
    ("model", "words"),
    [
        (lambda f: (f @ MATRIX, None), "gave a tuple"),
        (lambda f: {"a": f, "b": f @ MATRIX}, "gave the keys 'a', 'b'"),
        (lambda f: f * np.nan, "gave NaN"),
        (lambda f: f * (1 + 1j), "gave complex values"),
        (lambda f: f[:1] @ MATRIX, r"but gave shape \(1, 9\)"),
        (lambda f: f / f.std() @ MATRIX, "changes by .* with the other inputs of its batch"),
        (lambda f: f.cumsum(axis=0), "with the other inputs of its batch"),
        (lambda f, t: f * t, "needs the argument `t`"),
    ],
)
def test_what_cannot_be_run_as_it_is_gets_a_line(model, words):
    with pytest.raises(ValueError, match=words):
        stressed(model)


def test_one_row_is_not_broadcast_over_a_large_batch():
    with pytest.raises(ValueError, match=r"gave shape \(1, 9\)"):
        stressed(lambda f: f[: 1 if len(f) > 15 else None] @ MATRIX)


def test_a_layout_that_cannot_be_told_is_asked_for():
    def along_y(f, x):
        return f.reshape(N, N).cumsum(axis=1).ravel()

    along_y.dimension, model = 2, Ambiguous()
    with pytest.raises(ValueError, match=r"takes both .* model.axes"):
        stressed(model, "sin2", equation=along_y)
    model.axes = "sample,x,y"
    assert stressed(model, "sin2", equation=along_y).relative_mse.item() < 1e-12


@pytest.mark.parametrize(
    "error", [MemoryError(), RuntimeError("CUDA out of memory"), FileNotFoundError("a.npy")]
)
def test_a_fault_on_a_finer_grid_is_not_scored_as_interpolated(error):
    def predict(f):
        if f.shape[1] > N:
            raise error
        return f @ MATRIX

    with pytest.raises(type(error)):
        stressed(predict, grids=[N - 1, 44])


def test_interpolation_is_explained_and_can_be_overruled():
    model = Rows()
    assert "so it was interpolated" in stressed(model, grids=[44]).attrs["summary"]
    model.any_grid = True
    with pytest.raises(RuntimeError, match="shapes cannot be multiplied"):
        stressed(model, grids=[44])


def test_nan_on_some_spaces_is_named():
    table = stressed(lambda f: np.where(f[:, :1] != 0, np.nan, f @ MATRIX), ["sin2", "cos2"])
    assert "gave NaN or infinity on cos2." in table.attrs["summary"]


@pytest.mark.parametrize("given", ["parts.NET", "torch.nn.Sequential(parts.NET)"])
def test_a_build_that_shares_a_module_starts_afresh_each_time(given, tmp_path, monkeypatch):
    parts = type(torch)("parts")
    parts.NET = nn.Sequential(nn.Linear(N, N), nn.BatchNorm1d(N))
    monkeypatch.setitem(__import__("sys").modules, "parts", parts)
    (tmp_path / "own.py").write_text(f"import parts, torch\ndef build(n, m): return {given}")
    data = spanbench.dataset("fem", n_grid=N - 1, count=40)
    spec = own(f"{tmp_path}/own.py:build", steps=10, rate=0.1, batch_size=8)
    first, second = (train(create(spec, data), [data])[0] for _ in range(2))
    np.testing.assert_array_equal(first.curve, second.curve)
