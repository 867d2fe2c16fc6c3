"""Rollouts of models whose errors grow in a known way."""

import os
import tracemalloc
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose
from typer.testing import CliRunner

import spanbench
from browser import faults
from heat import N, advect, heat, trajectories, waves
from spanbench.cli.main import app

HELD_OUT = trajectories(advect)


def test_errors_follow_the_closed_form_and_end_with_the_truth():
    table = spanbench.rollout(lambda f: 0.98 * advect(f), HELD_OUT, steps=40)
    steps, first = np.arange(1, 30), waves(6, seed=1)
    assert list(table.step) == list(range(1, 41)) and table.relative_mse[29:].isna().all()
    assert_allclose(table.relative_mse[:29], (1 - 0.98**steps) ** 2)
    assert_allclose(table.median_error[:29], 1 - 0.98**steps)
    assert_allclose(table.error[:29], 1 - 0.98**steps)
    assert_allclose(table.correlation[:29], 1, atol=1e-3)
    unmoved = [np.mean((np.roll(first, n, 1) - first) ** 2) / np.mean(first**2) for n in steps]
    assert_allclose(table.persistence[:29], unmoved)
    states, mean = np.array([np.roll(first, n, 1) for n in steps]), HELD_OUT.u.mean(axis=0)
    ours, theirs = 0.98 ** steps[:, None, None] * states - mean, states - mean
    assert_allclose(
        table.energy[:29], ours.var(axis=2).sum(axis=1) / theirs.var(axis=2).sum(axis=1)
    )
    assert_allclose(table.energy[29:], 0.98 ** (2 * table.step[29:]), rtol=0.1)
    (scores,) = spanbench.score(table).itertuples()
    assert (scores.valid_steps, scores.correlated_steps) == (5, 29)
    assert spanbench.plot(table).axes[0].get_title() == "held_out"


def test_a_history_is_given_along_time_and_never_counts_as_a_prediction():
    shapes = set()

    def model(f):
        shapes.add(f.shape[1:])
        return np.roll(f[:, 0], 4, axis=-1) * 1.01

    table = spanbench.rollout(model, HELD_OUT, steps=30, history=4)
    assert shapes == {(4, N)} and table.relative_mse.count() == 26
    assert_allclose(table.relative_mse[:8], [0.01**2] * 4 + [0.0201**2] * 4)


def test_given_channels_parameters_and_unequal_lengths():
    speeds, runs = np.array([1, 2]), []
    for speed, length in zip(speeds, (5, 9), strict=True):
        forcing = waves(length, seed=length)
        runs.append(np.stack([speed * (forcing.cumsum(axis=0) - forcing), forcing], axis=1))
    data = spanbench.load(trajectories=runs, axes="time,channel,x", parameters={"c": speeds})

    def model(f, c):
        return f[:, 0] + c[:, None] * f[:, 1]

    table = spanbench.rollout(model, data, steps=10, given=[1])
    assert list(table["count"]) == [2] * 4 + [1] * 4 and table.relative_mse.max() < 1e-25


@pytest.mark.parametrize("gain", [np.nan, 1e200, 3])
def test_a_blow_up_is_counted_and_named_and_stops_no_other(gain):
    sizes = np.sort(waves(6, seed=1).std(axis=1))

    def model(f):
        return advect(f) * np.where(f.std(axis=1, keepdims=True) > sizes[-2:].mean(), gain, 1)

    table = spanbench.rollout(model, HELD_OUT, steps=20)
    last, largest = table.iloc[-1], waves(6, seed=1).std(axis=1).argmax()
    assert table.attrs["blown_up"] == {"held_out": {largest: 3 if gain == 3 else 1}}
    assert last.blown_up == pytest.approx(1 / 6) and last.median_error == 0
    assert last.relative_mse == last.energy == np.inf and last.correlation == pytest.approx(5 / 6)
    assert f"1 of 6 blow up: number {largest} at step" in table.attrs["summary"]


def test_a_solver_adds_shifted_starts_and_tells_chaos_from_the_model():
    def doubling(f):
        return 1 - 2 * f**2

    states = [np.cos(np.random.default_rng(0).uniform(0, np.pi, (8, N)))]
    for _ in range(19):
        states.append(doubling(states[-1]))
    data = spanbench.load(trajectories=np.stack(states), axes="time,sample,x", periodic=True)
    table = spanbench.rollout(lambda f: 0.9999 * doubling(f), data, 15, doubling, solves=900)
    own = table[table.test == "held_out"]
    # The map's Lyapunov exponent is log 2, and the fastest of many points grows faster still.
    assert 2 < (own.growth[9] / own.growth[0]) ** (1 / 9) < 3
    assert table.attrs["solves"] <= 900 and "end early" in table.attrs["summary"]
    assert "the equation amplifies any error" in table.attrs["summary"]
    assert {"amplitude", "offset", "finer", "bump"} <= set(table.test)


def test_a_model_that_is_right_only_on_its_data_fails_from_a_shifted_start():
    def model(f):
        return advect(f - f.mean(axis=1, keepdims=True))

    table = spanbench.rollout(model, HELD_OUT, steps=10, equation=advect)
    valid = spanbench.score(table).set_index("test").valid_steps
    assert (valid.held_out, valid.amplitude, valid.offset) == (10, 10, 0)


def test_it_says_whether_leaving_the_training_data_came_before_the_failure():
    train = trajectories(advect, count=120, length=4, seed=2)
    ripple = 5e-3 * (-1) ** np.arange(N)
    table = spanbench.rollout(lambda f: advect(f - ripple), HELD_OUT, 29, trained_on=train)
    assert table.accepted.iloc[-1] == 0 and "training inputs at step" in table.attrs["summary"]
    table = spanbench.rollout(lambda f: advect(f) + 0.03, HELD_OUT, 29, trained_on=train)
    assert "before they fail" in table.attrs["summary"]
    table = spanbench.rollout(heat, HELD_OUT, 29, trained_on=HELD_OUT)
    assert "100% of its inputs are in the training data" in table.attrs["summary"]


@pytest.mark.slow
def test_memory_does_not_hold_the_states():
    def peak(steps):
        tracemalloc.start()
        spanbench.rollout(advect, many, steps)
        found = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return found

    many = trajectories(advect, count=500, length=3)
    peak(4)
    assert peak(100) - peak(10) < 3 * 500 * N * 8  # three of the 90 further states


@pytest.mark.slow
def test_the_command_adds_rollouts_to_the_page(tmp_path, monkeypatch, open_page):
    monkeypatch.chdir(tmp_path)
    for name, seed in {"train": 2, "test": 1}.items():
        np.save(name, trajectories(advect, seed=seed).inputs.reshape(6, -1, N))
    (tmp_path / "mine.py").write_text("from heat import advect\nstep = lambda f: 1.1 * advect(f)")
    words = "stress-test mine.py:step --trained-on train.npy --test new=test.npy --trajectories u"
    words += " --axes sample,time,x --periodic --rollout 50 --out out"
    done = CliRunner().invoke(app, words.split())
    assert done.exit_code == 0 and "6 of 6 rollouts blow up" in " ".join(done.output.split())
    page = open_page(tmp_path / "out/report.html")
    assert faults(page) == []
    sections = page.evaluate("[...document.querySelectorAll('h3')].map(each => each.id)")
    assert {"stress", "rollout", "space_time", "statistics"} <= set(sections)


def test_a_public_flow_on_a_mesh_equals_a_plain_loop():
    folder = Path(os.environ.get("SPANBENCH_PUBLIC_DATA", "absent"), "ezyrb")
    if not folder.is_dir():
        pytest.skip("SPANBENCH_PUBLIC_DATA does not name a folder with the public files")
    files = [folder / f"snapshots_{name}.npy" for name in ("vx", "vy", "pressure")]
    names = ",".join(map(str, files))
    data = spanbench.load(trajectories=names, x_f=folder / "pts.npy", axes="time,x")
    states = np.stack([np.load(file) for file in files], axis=-1).reshape(59, -1)
    mean_f, mean_u = states[:40].mean(axis=0), states[1:41].mean(axis=0)
    left, right = np.linalg.pinv(states[:40] - mean_f, rcond=1e-4), states[1:41] - mean_u

    def model(f):  # with an offset, since the flow starts from rest
        return ((f.reshape(len(f), -1) - mean_f) @ left @ right + mean_u).reshape(f.shape)

    table, state = spanbench.rollout(model, data, 58), states[:1]
    weights = data.weights.repeat(3)
    for step in range(1, 59):
        state = model(state)
        expected = (state[0] - states[step]) ** 2 @ weights / (states[step] ** 2 @ weights)
        assert table.relative_mse[step - 1] == pytest.approx(expected, rel=1e-6)
    assert table.relative_mse[0] < 0.01 and table.relative_mse.nunique() == 58


def test_the_energy_of_a_complex_field_is_that_of_both_its_parts():
    first = waves(6, seed=1) + 1j * waves(6, seed=2)
    states = np.stack([np.roll(first, n, axis=1) for n in range(N + 1)], axis=1)
    data = spanbench.load(
        trajectories=states, axes="sample,time,x", periodic=True, channels=["psi"]
    )
    table = spanbench.rollout(lambda f: np.roll(f, 1, axis=1) * [1, 0], data, steps=3)
    assert_allclose(table.energy, np.sum(first.real**2) / np.sum(np.abs(first) ** 2))
