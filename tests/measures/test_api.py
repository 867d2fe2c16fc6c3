"""`cross_validate` and `extract_green`, as a user calls them."""

import subprocess
import sys
import time

import numpy as np
import pytest
from numpy.testing import assert_allclose

import spanbench
from harness import ROOT, errors, settings
from spanbench.bench.models.base import create
from spanbench.bench.paper.cure import cure_table
from spanbench.bench.paper.forecast import outside_table
from spanbench.bench.training.loop import train
from spanbench.errors import InputError
from spanbench.measures.green import distance

FEM = spanbench.dataset("fem", count=4000)
A = FEM.basis.u.T


def least_squares(f, u):
    matrix = np.linalg.lstsq(f, u)[0]
    return lambda new: new @ matrix


def test_least_squares_is_exact_inside_its_span_only():
    table = spanbench.cross_validate(least_squares, spaces=["sin2", "sin4"])
    columns = "model,train,test,seed,steps,status,train_mse,mse,relative_mse"
    assert ",".join(table) == f"{columns},equation,train_grid,samples"
    found = errors(table)
    assert max(found.loc["sin2", "sin2"], *found.loc["sin4"]) < 1e-26
    energy = 1 / np.arange(1, 5) ** 4  # of u, by frequency
    assert found.loc["sin2", "sin4"] == pytest.approx(energy[2:].sum() / energy.sum(), rel=0.15)


@pytest.mark.slow
def test_a_slow_training_shows_its_progress(capsys):
    spanbench.cross_validate(
        lambda f, u: time.sleep(2.6) or least_squares(f, u), ["sin2", "sin4"], count=20
    )
    assert "2/2" in capsys.readouterr().err


def test_the_zero_predictor_scores_one_and_may_overwrite_its_arguments():
    calls = []

    def fit(f, u, *, seed, x):
        calls.append((seed, len(x)))
        u[:] = 5
        return lambda new: np.multiply(new, 0, out=new)

    table = spanbench.cross_validate(fit, ["fem", "cos2"], seeds=2, n_grid=8, progress=False)
    assert_allclose(table.relative_mse, 1, rtol=1e-14)
    assert table.train_mse.max() < 1 and calls == [(0, 9), (0, 9), (1, 9), (1, 9)]


def test_a_fit_that_gives_nan_is_recorded_as_diverged():
    table = spanbench.cross_validate(lambda f, u: lambda new: new * np.nan, "sin2")
    assert list(table.status) == ["diverged"] and table.mse.isna().all()


@pytest.mark.parametrize(
    ("fit", "words"),
    [
        (lambda f, u: None, "must return a function"),
        (lambda f, u: lambda new: new[:, 1:], r"to \(7, 23\), but gave shape \(7, 22\)"),
    ],
)
def test_a_wrong_fit_is_told_what_was_expected(fit, words):
    with pytest.raises(InputError, match=words):
        spanbench.cross_validate(fit)


@pytest.mark.slow
def test_the_ridge_example_runs_without_a_heavy_library():
    heavy = "{'torch', 'deepxde', 'neuralop', 'pysindy', 'dolfinx'} & set(sys.modules)"
    code = f"import runpy, sys; runpy.run_path('../examples/ridge.py'); print({heavy})"
    text = subprocess.check_output([sys.executable, "-c", code], cwd=ROOT / "src", text=True)
    assert "G(1/2, 1/2) = 0.24" in text and text.endswith("set()\n")


@pytest.mark.parametrize("around", [None, FEM.f[:5]])
def test_an_affine_map_is_recovered_with_rows_following_u(around):
    x, rng = np.linspace(0, 1, 23) ** 2, np.random.default_rng(0)
    matrix, offset = rng.normal(size=(7, 23)), rng.normal(size=7)
    green = spanbench.extract_green(lambda f: f @ matrix.T + offset, x, around=around)
    assert_allclose(green.matrix, matrix, atol=1e-11)
    assert_allclose(green.offset, offset)
    assert_allclose(np.trapezoid(green.kernel * np.cos(x), x), matrix @ np.cos(x), atol=1e-10)


def test_probing_around_the_data_beats_eq14_on_a_briefly_trained_mlp():
    model = create(settings("mlp", steps=600, batch_size=128), FEM)
    predict = model.predictor(train(model, [FEM])[0].weights)
    around = spanbench.extract_green(predict, FEM.x, around=FEM.f[:64])
    assert distance(around.matrix, A) < 0.1
    assert distance(predict(np.eye(23)).T, A) > 1


@pytest.mark.parametrize(
    ("x", "around"), [(FEM.x[::-1], None), (np.ones((3, 2)), None), (FEM.x, FEM.f[:5].T)]
)
def test_a_bad_grid_or_transposed_forcings_are_refused(x, around):
    with pytest.raises(InputError, match="shape"):
        spanbench.extract_green(lambda f: f, x, around=around)


def test_half_of_sin4_lies_outside_sin2():
    sets = [spanbench.dataset(space) for space in ("sin2", "sin4")]
    assert_allclose(outside_table(sets, sets).outside, [0, 0.5, 0, 0], atol=0.03)


def test_suggested_forcings_cure_and_more_samples_do_not():
    table = cure_table(spanbench.dataset("sin3"), [FEM], A).set_index(["strategy", "added"])
    same, suggested = table.loc["more of the same"], table.loc["suggested"]
    assert_allclose(same.green_error, same.green_error[0], rtol=1e-6)
    assert suggested.green_error[20] < 0.01 < suggested.green_error[0]
    assert suggested.worst_error[20] < suggested.worst_error[0] / 100
