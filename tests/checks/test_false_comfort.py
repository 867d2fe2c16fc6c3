"""Problems on which a careless stress test would pass a bad model, or accuse a good one."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import spanbench
from heat import N, advect, heat, pairs, trajectories, waves

X = np.arange(N) / N


def stress(model, train, solve, **options):
    return spanbench.stress_test(model, trained_on=train, equation=solve, **options)


def in_time(states, axes="sample,time,x"):
    return spanbench.load(trajectories=states, axes=axes, periodic=True)


def advected(starts, length):
    return np.stack([np.roll(starts, time, axis=-1) for time in range(length)], axis=1)


def test_the_states_of_a_shock_tube_move_and_its_jump_stays():
    left, right = np.random.default_rng(0).uniform(1, 2, (2, 60, 1))
    f, solved = np.where(X < 0.5, left, right / 10), []
    known = {row.tobytes() for row in f}

    def lookup(batch):
        return batch * [[row.tobytes() in known] for row in batch]

    train = spanbench.load(f=f, u=f, axes="sample,x")
    table = stress(lookup, train, lambda f: solved.append(f) or f)
    assert set(table.test) == {"drawn", "train", "amplitude", "offset"}
    assert (table.error[table.test != "train"] == 1).all() and np.min(solved) > 0
    assert set(np.nonzero(np.diff(solved))[1]) == {N // 2 - 1}


def test_an_input_that_a_shift_leaves_as_it_was_does_not_count():
    f = np.sign(waves(40))
    train = spanbench.load(f=f, u=f, axes="sample,x", periodic=True)
    table = stress(lambda f: f, train, lambda f: f, shifts={"offset": [1e-3, 1]})
    assert list(table["size"].dropna()) == [1]
    assert "moved no input, and were left out: offset 0.001" in table.attrs["summary"]


def test_a_fraction_stays_under_one():
    tops, f = [], 1 / (1 + np.exp(-2 * waves(50)))
    stress(heat, pairs(f), lambda f: tops.append(f.max()) or heat(f))
    assert f.max() < max(tops) < 1


@pytest.mark.parametrize("axes", ["sample,x,y", "sample,y,x"])
def test_a_model_gets_its_points_in_the_order_of_its_values(axes):
    f, x = waves(8)[:, :, None] * waves(8, seed=1)[:, None], X[:, None] if axes[-1] == "y" else X
    test = spanbench.load(f=f, u=f * x, axes=axes, periodic=True)
    table = spanbench.stress_test(lambda f, grid: f * grid[:, 0].reshape(N, N), tests=test)
    assert table.relative_mse.item() < 1e-25


def test_a_few_large_samples_do_not_hide_that_most_fail():
    f = waves(200) * np.where(np.arange(200) % 4, 0.02, 1)[:, None]

    def model(f):
        return heat(f) + 0.02 * (np.abs(f.mean(axis=1, keepdims=True)) > 1e-9)

    table = stress(model, pairs(f), heat, shifts={"offset": [0.01]}, count=200)
    assert table.relative_mse.max() < 0.1**2
    assert table.verdict.tolist() == ["holds", "unknown", "fails"]

    data = in_time(advected(waves(6) * np.array([[100], [1], [1], [1], [1], [1]]), 9))
    table = spanbench.rollout(lambda f: advect(f) * (f.std(axis=1, keepdims=True) > 15), data, 8)
    assert table.relative_mse.max() < 0.1**2 and spanbench.score(table).valid_steps.item() == 0


def test_a_parameter_is_tried_between_its_trained_values():
    f, nu = waves(40), np.tile([0.01, 0.04], 20)
    options = {"axes": "sample,x", "periodic": True, "parameters": {"nu": nu}}
    train = spanbench.load(f=f, u=heat(f, nu), **options)

    def model(f, nu):
        return heat(f, np.where((nu > 0.01) & (nu < 0.04), 1, nu))

    table = stress(model, train, lambda f, nu: heat(f, nu), shifts="nu")
    assert table["size"][table.verdict == "fails"].tolist() == [0.025]
    assert table["size"].agg(["min", "max"]).tolist() == [0.0025, 0.055]
    assert "When nu is 0.025" in table.attrs["summary"] and "nu from" not in table.attrs["summary"]


@pytest.mark.parametrize("wrong", [np.nan, 1e25])
def test_a_size_that_the_solver_mostly_fails_on_neither_holds_nor_fails(wrong):
    train = pairs(waves(50))

    def solve(f):
        return heat(f) * (wrong if np.abs(f).max() > 2 * np.median(np.abs(train.f).max(1)) else 1)

    table = stress(heat, train, solve, shifts={"amplitude": [1.1, 2.5]}, count=30)
    assert table.verdict[table.test == "amplitude"].tolist() == ["holds", "unknown"]
    assert "amplitude up to 1.1." in table.attrs["summary"]


def test_all_training_inputs_are_scored_and_a_set_with_no_solutions_is_solved():
    f = waves(200)

    def model(batch):
        return heat(batch) * np.where((batch == f[77]).all(axis=1), np.nan, 1)[:, None]

    queries = spanbench.load(f=waves(9, seed=3), axes="sample,x", periodic=True)
    table = stress(model, pairs(f), heat, tests={"queries": queries}).set_index("test")
    assert table.relative_mse["train"] == np.inf and table.relative_mse["queries"] < 1e-25


def test_a_solver_that_differs_from_the_data_is_not_taken_for_chaos():
    table = spanbench.rollout(advect, trajectories(advect), 20, lambda f: 0.98 * advect(f))
    assert table.chaos.max() == 0 and "amplifies" not in table.attrs["summary"]
    assert "strays from the data by more than the tolerance in 6 steps" in table.attrs["summary"]


def test_a_rollout_is_judged_by_its_worst_channel():
    starts = np.stack([1000 * waves(6), waves(6, seed=1)], axis=1)
    starts = np.vstack([starts, -starts])  # so that the mean field is zero
    data = in_time(advected(starts, 6), "sample,time,channel,x")
    table = spanbench.rollout(lambda f: advect(f) * [[1], [-1]], data, 1)
    assert "200% off after one step" in table.attrs["summary"]
    assert_allclose(table[["correlation", "median_error"]], [[-1, 2]])


def test_each_rollout_is_held_against_its_own_truth():
    starts = waves(6)
    starts[0] = 4 * starts[0] + 1
    data = in_time(advected(starts, 20))
    table = spanbench.rollout(
        lambda f: advect(f) + np.where(f.mean(1) > 0.5, np.nan, 0)[:, None], data, 19
    )
    assert "the 5 that are left have 1 times the data's energy" in table.attrs["summary"]

    states = advected(waves(6), 20) * 0.9 ** np.arange(20)[:, None]
    states[0] *= 1e-3
    table = spanbench.rollout(lambda f: 0.9 * advect(f), in_time([states[0, :3], *states[1:]]), 19)
    assert_allclose(table.energy, 1, rtol=1e-3)


def test_a_large_mean_hides_no_statistic_and_drifts_do_not_cancel():
    starts = waves(6) / waves(6).std(axis=1, keepdims=True)
    data = in_time(advected(300 + np.vstack([starts, -starts]), 5))
    flat = spanbench.rollout(lambda f: 0 * f + f.mean(axis=1, keepdims=True), data, 4)
    assert_allclose(flat[["energy", "spectrum_error"]], [[0, 1]] * 4, atol=1e-9)

    data = in_time(advected(starts + np.repeat([[0.1], [-0.1]], 3, axis=0), N + 1))
    table = spanbench.rollout(lambda f: advect(f) + 0.01 * np.sign(f.mean(1))[:, None], data, 40)
    assert_allclose(table.mean_drift, 0.01 * table.step)


def test_a_model_that_raises_after_its_truth_has_ended_has_blown_up():
    states = advected(waves(3) + np.array([[1], [0], [0]]), 20)

    def model(f):
        if f.mean(axis=1).max() > 1.045:
            raise ValueError("negative pressure")
        return advect(f) + 0.01 * (f.mean(axis=1, keepdims=True) > 0.5)

    table = spanbench.rollout(model, in_time([states[0, :3], *states[1:]]), 19)
    assert table.attrs["blown_up"] == {"held_out": {0: 6}} and table.median_error.max() == 0
    assert spanbench.score(table).valid_steps.item() == 5
    assert "negative pressure, which counts as a blow-up" in table.attrs["summary"]


def test_a_rollout_on_another_grid_says_that_it_was_interpolated():
    matrix, fine = heat(np.eye(N)), trajectories(heat, length=5).inputs.reshape(6, -1, N)
    fine = in_time(np.fft.irfft(np.fft.rfft(fine), 2 * N))
    table = spanbench.rollout(lambda f: f @ matrix, fine, 3, trained_on=trajectories(heat, seed=2))
    assert table.relative_mse.max() < 1e-20 and "is interpolated" in table.attrs["summary"]


def test_a_guard_refuses_a_model_that_is_wrong_in_a_small_channel():
    f = np.stack([1000 * waves(150), waves(150, seed=1)], axis=1)
    train = spanbench.load(f=f, u=f, axes="sample,channel,x", periodic=True)
    guard = spanbench.guard(train, model=lambda f: f * [[1], [0.5]], equation=lambda f: f)
    verdicts = guard.check(f[:9])
    assert not verdicts.accepted.any()
    assert_allclose(verdicts.error, 0.5, rtol=0.05)
