"""The guard's rate of false alarms, and its power, on the kinds of data that people have."""

import os
import warnings
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.io import loadmat

import spanbench
from spanbench.data.datasets import Dataset
from spanbench.data.grids import Grid
from spanbench.data.layouts import Layout
from spanbench.errors import InputError
from spanbench.guards.make_guard import guard_of_inputs

pytestmark = pytest.mark.filterwarnings("ignore:The columns differ")
X = np.linspace(0, 1, 32)
LAPLACE = Path(os.environ.get("SPANBENCH_PUBLIC_DATA", "absent"), "greenlearning/laplace.mat")


def sines(count, seed, modes=4):
    waves = np.sin(np.pi * np.arange(1, modes + 1)[:, None] * X)
    return np.random.default_rng(seed).uniform(-1, 1, (count, modes)) @ waves


def noise(count, size=32):
    return np.random.default_rng(9).normal(size=(count, size))


def heat(count, seed, steps=40):
    k = np.arange(1, 25)
    starts = np.random.default_rng(seed).normal(size=(count, 1, len(k))) / k
    decay = np.exp(-2e-4 * k**2 * np.arange(steps)[:, None])
    f = (starts * decay @ np.sin(np.pi * k[:, None] * X)).reshape(-1, len(X))
    return Dataset.of(f, f, X, X, trajectory=np.arange(count).repeat(steps))


def with_channels(*channels):
    values = np.stack(np.broadcast_arrays(*channels), axis=1)
    form = Layout(Grid(X), len(channels), ("sample", "channel", "x"))
    rows = form.rows(values, len(values))
    return Dataset(rows, rows, form, form)


def viscosities(count, seed):
    return np.random.default_rng(seed).uniform(0.5e-4, 1.5e-4, (count, 1))


@pytest.mark.parametrize(("count", "rate"), [(16, 0.1), (20, 0.05), (120, 0.01)])
def test_the_rate_holds_for_new_trajectories(count, rate):
    new, sets = heat(100, 99), [heat(count, seed) for seed in range(8)]
    refused = [~spanbench.coverage(data).accepts(new.f, rate) for data in sets]
    assert 0 < np.mean(refused) <= rate


def test_a_trajectory_is_held_out_as_if_the_guard_were_fitted_without_it():
    data = heat(6, 0)
    largest = max(
        spanbench.coverage(data.subset(data.trajectory != i))
        .novelty(data.f[data.trajectory == i])
        .max()
        for i in range(6)
    )
    held_out = guard_of_inputs(data).inputs.calibration
    assert held_out.threshold(1 / 7) == pytest.approx(largest, rel=0.5)  # the floor moves a little
    assert (held_out.usual_rate, held_out.count, held_out.counted) == (1 / 7, 6, "trajectories")


def test_too_few_trajectories_say_which_rate_they_allow():
    data, message = heat(16, 0), r"16 trajectories are too few .* allow 0.059 or more"
    with pytest.raises(InputError, match=message):
        spanbench.coverage(data).accepts(data.f)
    with pytest.raises(InputError, match=message):
        spanbench.guard(data).check(data.f, false_alarms=0.01)
    with pytest.warns(UserWarning, match=message):
        assert spanbench.guard(data).check(data.f).accepted.all()


def test_a_repeated_trajectory_counts_once():
    twice = replace(heat(8, 0).subset(np.tile(np.arange(320), 2)), trajectory=np.arange(640) // 40)
    assert guard_of_inputs(twice).inputs.calibration.count == 8


def test_a_lone_trajectory_vouches_for_little():
    guard = guard_of_inputs(heat(1, 0))
    assert guard.inputs.calibration.usual_rate == 1 / 6 and "one trajectory" in guard.notes[0]


@pytest.mark.parametrize("build", ["coverage", "guard"])
def test_consecutive_rows_get_a_warning(build):
    with pytest.warns(UserWarning, match="20 chains of near neighbours"):
        getattr(spanbench, build)(heat(20, 0).f)


LAYOUTS = {
    "one after the other": lambda a, b: np.hstack([a, b]),
    "interleaved": lambda a, b: with_channels(b, a).f,
    "stated": with_channels,
}


@pytest.mark.parametrize("layout", LAYOUTS.values(), ids=LAYOUTS)
@pytest.mark.parametrize("ratio", [1e3, 1e5, 1e-9])
def test_a_small_channel_counts(layout, ratio):
    cover = spanbench.coverage(layout(ratio * sines(500, 0), sines(500, 1)))
    assert cover.accepts(layout(ratio * sines(500, 2), sines(500, 3))).mean() > 0.97
    assert not cover.accepts(layout(ratio * sines(500, 2), noise(500))).any()
    assert not cover.accepts(layout(ratio * noise(500), sines(500, 3))).any()


@pytest.mark.parametrize("layout", ["one after the other", "stated", "lone column"])
@pytest.mark.parametrize("modes", [4, 30])
def test_a_viscosity_counts(layout, modes):
    def join(f, nu):
        if layout == "lone column":
            return np.hstack([f, nu])
        return LAYOUTS[layout](f, nu * np.ones(32))

    cover = spanbench.coverage(join(sines(200, 0, modes), viscosities(200, 1)))
    assert cover.accepts(join(sines(500, 2, modes), viscosities(500, 3))).mean() > 0.96
    assert not cover.accepts(join(sines(500, 2, modes), np.full((500, 1), 6e-4))).any()


def test_offsets_and_a_viscosity_that_never_changed_hide_nothing():
    def join(pressure, temperature, nu):
        return np.hstack([1e5 + 1e4 * pressure, 300 + temperature / 10, nu + 0 * pressure])

    cover = spanbench.coverage(join(sines(300, 0), sines(300, 1), 1e-4))
    assert cover.accepts(join(sines(300, 2), sines(300, 3), 1e-4)).mean() > 0.96
    assert not cover.accepts(join(sines(300, 2), noise(300), 1e-4)).any()
    assert not cover.accepts(join(sines(300, 2), sines(300, 3), 4e-4)).any()


def test_a_parameter_does_not_drown_among_more_directions_than_samples():
    rows = noise(250, 400)
    train = Dataset.of(rows[:150], rows[:150], parameters={"nu": viscosities(150, 0).ravel()})
    guard = spanbench.guard(train)
    assert guard.check(rows[150:], parameters={"nu": viscosities(100, 1)}).accepted.mean() > 0.95
    verdicts = guard.check(rows[150:], parameters={"nu": 6e-4})
    assert verdicts.reason.str.startswith("nu is 0.0006, where training has 5.0").all()
    with pytest.raises(InputError, match="the queries need nu"):
        guard.check(rows)


def test_guessed_units_are_told():
    with pytest.warns(UserWarning, match="; columns 33 to 62"):
        spanbench.coverage(np.hstack([1e5 * sines(200, 0), sines(200, 1)]))


ORDINARY = {
    "sines": sines(300, 0),
    "single precision": sines(300, 0).astype(np.float32),
    "noisy zero ends": sines(300, 0) + 1e-4 * noise(300),
    "noisy fixed ends": 1 + sines(300, 0) + 1e-4 * noise(300),
    "pulses": np.exp(-(((X - 0.3 - 0.05 * noise(300, 1)) / 0.05) ** 2)),
    "one pulse": (2 + sines(300, 0)[:, [9]] / 3) * np.exp(-(((X - 0.3) / 0.05) ** 2)),
    "wide amplitudes": sines(300, 0) * np.exp(0.7 * noise(300, 1)),
}


@pytest.mark.parametrize("f", ORDINARY.values(), ids=ORDINARY)
def test_ordinary_data_gets_the_plain_distance_and_no_warning(f):
    covariance = np.cov(f.astype(float).T, bias=True)
    covariance += 1e-6 * np.linalg.norm(covariance, 2) * np.eye(32)
    offsets = noise(5) - f.mean(axis=0, dtype=float)
    expected = np.sum(offsets.T * np.linalg.solve(covariance, offsets.T), axis=0)
    with warnings.catch_warnings(action="error"):
        assert_allclose(spanbench.coverage(f).novelty(noise(5)), expected, rtol=1e-5)


def test_long_rows_get_the_distances_of_the_short_ones_that_they_hold():
    short = noise(140, 60) * np.logspace(0, -5, 60)
    long = short @ np.linalg.qr(noise(3000, 60)).Q.T
    few, many = (
        guard_of_inputs(Dataset.of(f[:100], f[:100], np.arange(f.shape[1]))) for f in (short, long)
    )
    assert_allclose(many.check(long[100:]).novelty, few.check(short[100:]).novelty, rtol=1e-6)
    assert_allclose(many.inputs.calibration.novelty[0], few.inputs.calibration.novelty[0], 1e-6)


@pytest.mark.parametrize("value", [-999, -999999, 9.97e36])
@pytest.mark.parametrize("rows", [[17], [3, 17, 40, 41, 90]])
def test_a_fill_value_is_named_and_changes_nothing(value, rows):
    f = sines(300, 0)
    clean = spanbench.coverage(np.delete(f, rows, axis=0))
    f[rows, 5] = value
    with pytest.warns(UserWarning, match=f"rows? {', '.join(map(str, rows))}, with values far"):
        cover = spanbench.coverage(f)
    queries = np.vstack([sines(200, 1), noise(50)])
    assert (cover.accepts(queries) == clean.accepts(queries)).all()
    assert not cover.accepts(noise(50)).any()


def test_a_fill_value_in_a_trajectory_is_named():
    data = heat(30, 0)
    data.f[77, 5] = -999999
    guard = guard_of_inputs(data)
    assert "row 77," in guard.notes[0] and not guard.check(noise(20), 0.05).accepted.any()


@pytest.mark.parametrize("source", ["sines", "laplace"])
def test_adding_the_suggested_inputs_leaves_the_guard_on(source):
    if source == "laplace" and not LAPLACE.exists():
        pytest.skip("SPANBENCH_PUBLIC_DATA does not name a folder with the public files")
    f = sines(100, 0) if source == "sines" else loadmat(LAPLACE)["F"].T
    more = spanbench.coverage(f).suggest(4) * np.linalg.norm(f, axis=1).mean()
    with pytest.warns(UserWarning, match="rows 100, 101, 102, 103"):
        cover = spanbench.coverage(np.vstack([f, more]))
    assert not cover.accepts(0.3 * f.std() * noise(50, f.shape[1])).any()
    assert cover.accepts(f[:10] + 0.1 * more[0]).all()  # what was added now counts as seen


def test_each_refusal_has_its_reason():
    f = sines(500, 0)
    largest, wave = f[f.std(axis=1).argmax()], np.sin(6 * np.pi * X)
    queries = [f[0], 2.4 * largest, f[0] + 5, noise(1)[0] / 2, f[0] + 0.05 * wave, f[0] * np.nan]
    reasons = spanbench.guard(f).check(queries).reason
    assert reasons[0] == "" and reasons[1] == "2.4 times the largest training amplitude"
    assert reasons[2].startswith(f"a mean of {f[0].mean() + 5:.3g}, where training has -")
    assert reasons[3].endswith("times as rough as the roughest training input")
    share = np.linalg.norm(0.05 * wave) / np.linalg.norm(queries[4] - f.mean(axis=0))
    assert reasons[4] == f"{share:.1%} of it is a shape that no training input has"
    assert reasons[5] == "holds NaN or infinity"
