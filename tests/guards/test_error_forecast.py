"""The guard that knows a model, on a problem whose every error is known in closed form."""

import subprocess
import sys
import warnings
from dataclasses import fields
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import torch
from scipy.stats import spearmanr
from sklearn.neighbors import KNeighborsRegressor

import spanbench
from spanbench.errors import InputError
from spanbench.guards import guard_file
from spanbench.guards.regression import Regression

X = np.arange(48) / 48
STORED = Path(__file__).parent.parent / "format_v1/guard.npz"


def waves(count, seed, most=4):
    rng, k = np.random.default_rng(seed), np.arange(1, most + 1)
    weights = rng.normal(size=(count, most)) + 1j * rng.normal(size=(count, most))
    return (weights @ np.exp(2j * np.pi * np.outer(k, X))).real / np.sqrt(most)


def solve(f):
    return np.sin(0.4 * f)


def model(f):
    """Two terms of the series: right for any shape, and wrong for large values."""
    return 0.4 * f - (0.4 * f) ** 3 / 6


def errors_of(f, answer=model):
    return np.linalg.norm(answer(f) - solve(f), axis=1) / np.linalg.norm(solve(f), axis=1)


def loaded(f, solver=solve):
    return spanbench.load(f=f, u=solver(f), axes="sample,x", periodic=True)


TRAIN = loaded(waves(300, 0))
QUERIES = np.vstack([size * waves(40, 1, most) for size in (0.7, 1, 2, 3) for most in (2, 4, 6)])


@pytest.fixture(scope="module")
def guard():
    return spanbench.guard(TRAIN, model=model, equation=solve)


def test_it_ranks_and_refuses_on_families_that_it_never_saw(guard):
    true, found = errors_of(QUERIES), guard.check(QUERIES)
    assert list(found) == ["accepted", "reason", "novelty", "error", "error_high"]
    assert spearmanr(found.error, true).statistic > 0.95
    assert found.accepted[true > 0.1].mean() < 0.05 and found.accepted[true < 0.05].mean() > 0.85
    assert spanbench.guard(TRAIN).check(QUERIES).accepted[true < 0.05].mean() < 0.7
    assert (found.accepted == (found.reason == "")).all()
    assert (guard.check(QUERIES, tolerance=0.01).accepted == (found.error_high <= 0.01)).all()


def test_it_keeps_to_its_solves_and_goes_on_past_those_that_fail():
    asked = []

    def fragile(f):
        asked.append(f)
        return solve(f) if np.abs(f).max() < 5 else f * np.nan

    with pytest.warns(UserWarning, match=r"\d+ of the \d+ solves failed. For one, .* gave NaN"):
        guard = spanbench.guard(TRAIN, model=model, equation=fragile, solves=60)
    assert 55 < len(asked) <= 60 and guard.check(waves(50, 2)).accepted.mean() > 0.9


def test_far_from_its_solves_it_does_not_know_even_if_the_model_is_right():
    guard = spanbench.guard(TRAIN, model=solve, equation=solve)
    largest = TRAIN.f[TRAIN.f.std(axis=1).argmax()]
    near, far = guard.check([1.5 * largest, 30 * largest]).itertuples()
    assert near.accepted and not far.accepted and far.error_high == np.inf
    assert far.reason.startswith("30 times the largest training amplitude; the guard does not know")


def test_a_model_that_only_remembers_is_not_trusted():
    nearest = KNeighborsRegressor(1).fit(TRAIN.f, TRAIN.u).predict
    guard, new = spanbench.guard(TRAIN, model=nearest, equation=solve), waves(200, 2)
    assert errors_of(new, nearest).min() > 0.1 and not guard.check(new).accepted.any()


def test_states_of_an_attractor_are_told_from_lookalikes():
    def fronts(seed):
        """Sawtooth waves that travel. Any sum of two has their spectrum, and is none."""
        rng = np.random.default_rng(seed)
        places = X - rng.random((60, 1, 1)) - 0.037 * np.arange(6)[:, None]
        return sum(np.sin(2 * np.pi * k * places) / k for k in range(1, 6))

    def travel(f):
        return np.fft.irfft(np.fft.rfft(f) * np.exp(-2j * np.pi * 0.037 * np.arange(25)))

    def only_on_fronts(f):
        spectrum = np.fft.rfft(f)
        turn = np.angle(-1j * spectrum[:, [2]] * spectrum[:, [1]].conj() ** 2)
        slip = np.exp(1j * np.arange(25) * (0.002 + np.abs(turn) / 10))  # which keeps the shape
        return travel(np.fft.irfft(spectrum * slip))

    train = spanbench.load(trajectories=fronts(0), axes="sample,time,x", periodic=True)
    with warnings.catch_warnings(action="ignore"):
        guard = spanbench.guard(train, model=only_on_fronts, equation=travel)
    new = fronts(1)[:, 0]
    assert guard.check(new, tolerance=0.05).accepted.mean() > 0.9
    assert not guard.check(-new, tolerance=0.05).accepted.any()


def test_test_files_do_for_a_solver():
    tests = {size: loaded(size * waves(40, 5)) for size in (1, 2, 3)}
    guard, f = spanbench.guard(TRAIN, model=model, tests=tests), 2.4 * waves(100, 6)
    assert np.median(np.abs(np.log(guard.check(f).error / errors_of(f)))) < 0.2
    assert np.isinf(guard.check(waves(20, 6, most=12)).error_high).all()


def test_with_no_held_out_set_it_knows_nothing_of_inputs_like_the_training_ones():
    with pytest.warns(UserWarning, match="add a held-out set"):
        guard = spanbench.guard(TRAIN, model=model, tests=loaded(waves(40, 5, most=8)))
    assert not guard.check(waves(50, 6)).accepted.any()


def test_a_saved_guard_keeps_its_tolerance_and_judges_quantities(tmp_path):
    def clipped(f):  # close in the L2 norm, and wrong at a high peak
        return solve(f).clip(max=0.6)

    f = waves(400, 3)
    misses = 1 - clipped(f).max(axis=1) / solve(f).max(axis=1)
    options = {"tolerance": {"u": 0.2, "peak": 0.05}, "quantities": {"peak": np.max}}
    spanbench.guard(TRAIN, model=clipped, equation=solve, **options).save(tmp_path / "g.npz")
    found = spanbench.guard(tmp_path / "g.npz", model=clipped).check(f)
    assert (misses > 0.05).mean() > 0.3 and (errors_of(f, clipped) < 0.2).mean() > 0.95
    assert found.accepted[misses > 0.05].mean() < 0.05 and found.accepted[misses == 0].mean() > 0.3
    assert "peak is likely" in found.reason[misses.argmax()]


def test_a_model_that_samples_its_answer_is_known_again(tmp_path):
    rng = np.random.default_rng(0)

    def noisy(f, gain=1):
        return gain * solve(f) * (1 + 0.02 * rng.normal(size=f.shape))

    spanbench.guard(TRAIN, model=noisy, equation=solve).save(tmp_path / "g.npz")
    assert (
        spanbench.guard(tmp_path / "g.npz", model=noisy).check(waves(50, 2)).accepted.mean() > 0.9
    )
    with pytest.raises(InputError, match="made for another model"):
        spanbench.guard(tmp_path / "g.npz", model=lambda f: noisy(f, 1.2))


def test_next_inputs_go_where_the_measured_errors_are():
    def offsets(sign):
        def wrong_on_one_side(f):
            return solve(f) + np.maximum(sign * f.mean(axis=1, keepdims=True), 0)

        return spanbench.next_inputs(TRAIN, 30, model=wrong_on_one_side, equation=solve).mean(
            axis=1
        )

    assert np.mean(offsets(1) > 0.05) > 0.8 and np.mean(offsets(-1) < -0.05) > 0.8


def test_a_built_in_equation_goes_with_plain_rows():
    data = spanbench.dataset("sin3", count=200)
    matrix = np.linalg.lstsq(data.f, data.u)[0]
    guard = spanbench.guard(data.f, model=lambda f: f @ matrix, equation="poisson")
    assert guard.check(2 * data.f).accepted.mean() > 0.9
    assert not guard.check(data.f[:50].std() * np.sin(5 * np.pi * data.x)).accepted.any()


def test_tensors_in_the_users_axes_with_a_parameter(tmp_path):
    class Model(torch.nn.Module):
        def forward(self, f, nu):
            assert f.shape[1:] == (2, 48) and f.isfinite().all()
            return 1e-5 * f[:, :1] * nu[:, None, None] * f[:, 1:]

    def solver(f, nu):
        return 1e-5 * f[:1] * np.tanh(nu) * f[1:]

    def inputs(seed):
        return np.stack([1e5 * waves(200, seed), np.exp(waves(200, seed + 1) / 9)], axis=1)

    nu = np.random.default_rng(0).uniform(0.1, 0.3, 200)
    u = np.array([solver(*each) for each in zip(inputs(0), nu, strict=True)])
    train = spanbench.load(
        f=inputs(0), u=u, axes="sample,channel,x", periodic=True, parameters={"nu": nu}
    )
    spanbench.guard(train, model=Model(), equation=solver).save(tmp_path / "guard.npz")
    guard = spanbench.guard(tmp_path / "guard.npz", model=Model())
    queries = torch.tensor(inputs(5)[:4]).float().requires_grad_()
    with torch.no_grad():
        queries[2, 0, 7] = torch.nan
    found = guard.check(queries, parameters={"nu": [0.2, 1.0, 0.2, 0.35]})
    assert found.accepted.tolist() == [True, False, False, True]
    assert found.reason[1].startswith("nu is 1, where training has 0.1")
    assert found.error[1] == pytest.approx(1 / np.tanh(1) - 1, rel=0.3)
    assert found.reason[2] == "holds NaN or infinity"
    assert guard.check(queries[0], parameters={"nu": 0.2}).accepted.tolist() == [True]
    with pytest.raises(InputError, match=r"must take the data's parameter, as in solve\(f, nu\)"):
        spanbench.guard(train, model=Model(), equation=solve)


@pytest.mark.filterwarnings("error")
def test_no_query_raises(guard):
    rows = np.array([np.nan, np.inf, 1e300, 1e100, 0])[:, None] * (1 + X)
    with np.errstate(over="ignore", invalid="ignore"):  # the model's own
        found = guard.check(rows)
    assert not found.accepted.any() and found.reason.str.len().all()
    assert len(guard.check(rows[:1])) == 1 and len(guard.check(rows[:0])) == 0
    assert len(spanbench.guard(TRAIN).check(rows[:0])) == 0


def test_a_saved_guard_answers_the_same_and_knows_its_model(guard, tmp_path):
    path = tmp_path / "guard.npz"
    guard.save(path)
    again = spanbench.guard(str(path), model=lambda f: model(f.astype(np.float32)))
    pd.testing.assert_frame_equal(again.check(QUERIES), guard.check(QUERIES), rtol=1e-3)
    with np.load(path, allow_pickle=False) as stored:
        assert '"format_version": 1' in stored["meta"].item()
        assert all(stored[name].dtype != object for name in stored)
    with pytest.raises(InputError, match="made for another model"):
        spanbench.guard(path, model=lambda f: 1.01 * model(f))
    with pytest.raises(InputError, match="give model="):
        spanbench.guard(path)
    path.write_bytes(path.read_bytes()[:1000])
    with pytest.raises(InputError, match="not a saved guard, or is damaged"):
        spanbench.guard(path, model=model)


def test_a_guard_of_inputs_alone_is_saved_too(tmp_path):
    guard = spanbench.guard(TRAIN.f)
    guard.save(tmp_path / "guard.npz")
    again = spanbench.guard(tmp_path / "guard.npz")
    pd.testing.assert_frame_equal(again.check(QUERIES), guard.check(QUERIES))


def test_a_stored_guard_opens_with_only_numpy_and_pandas():
    code = f"""
import sys
sys.modules.update(dict.fromkeys("scipy sklearn torch matplotlib pydantic h5py".split()))
import numpy as np, spanbench
guard = spanbench.guard({str(STORED)!r}, model=lambda f: 0.4 * f - (0.4 * f) ** 3 / 6)
wave = np.sin(2 * np.pi * np.arange(48) / 48 * 3)
print(*guard.check([wave, 6 * wave]).accepted)
"""
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert done.stdout == "True False\n", done.stderr


def test_the_high_estimate_holds_as_often_as_it_says():
    rng, held = np.random.default_rng(0), []
    for _ in range(10):
        points = rng.normal(size=(600, 3))
        values = np.sin(points[:, 0]) + points[:, 1] + 0.3 * rng.normal(size=600)
        held.append(
            values[100:] <= Regression.fit(points[:100], values[:100]).predict(points[100:])[1]
        )
    assert 0.93 < np.mean(held) < 0.975


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"model": model}, "also equation= or tests="),
        ({"equation": solve}, "give model="),
        ({"model": model, "equation": solve, "solves": 3}, "solves must be"),
        ({"model": model, "equation": lambda f: np.cos(f)}, "seems to solve another problem"),
        ({"model": model, "tests": QUERIES}, "must come from spanbench.load"),
        ({"model": model, "tests": loaded(QUERIES[:, ::2])}, "grids and channels"),
        ({"model": model, "tests": TRAIN}, "not in the training set"),
    ],
)
def test_bad_arguments(arguments, message):
    with pytest.raises(InputError, match=message):
        spanbench.guard(TRAIN, **arguments)


def test_every_field_of_a_stored_type_has_a_key():
    for stored in guard_file._TYPES.values():
        kept = {stored.fields.get(key, key) for key in stored.keys.split()}
        only_in_memory = {"meta", "basis", "coefficients"}
        assert {each.name for each in fields(stored.kind)} - kept <= only_in_memory, stored.kind
