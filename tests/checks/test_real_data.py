"""Every number in a table, against a few lines of NumPy, on data as it comes in practice."""

import io

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import stats

import spanbench
from heat import N, advect, heat, trajectories, waves

RNG = np.random.default_rng(0)


def norms(values, weights):
    """The weighted RMS of each sample."""
    return np.sqrt((weights * values**2).reshape(len(values), -1).sum(axis=1) / weights.sum())


def expected_row(u, answers, mean, weights, tolerance=0.1):
    errors = norms(answers - u, weights) / norms(u, weights)
    low, high = stats.t.interval(0.95, len(u) - 1, errors.mean(), stats.sem(errors))
    mse = np.mean(norms(answers - u, weights) ** 2)
    return {
        "error": errors.mean(),
        "error_u": errors.mean(),
        "ci_low": low,
        "ci_high": high,
        "baseline": np.mean(norms(mean - u, weights) / norms(u, weights)),
        "failed": np.mean(errors > tolerance),
        "mse": mse,
        "relative_mse": mse / np.mean(norms(u, weights) ** 2),
    }


def test_a_graded_plate():
    x, y = np.linspace(0, 1, 17) ** 3, np.linspace(0, 2, 9)
    areas = np.outer(*(np.trapezoid(np.eye(len(nodes)), nodes) for nodes in (x, y)))
    shapes = np.array([np.outer(np.cos(k * np.pi * x), np.cos(k * y)) for k in range(4)])
    f = np.tensordot(RNG.normal(size=(70, 4)), shapes, 1)
    train, test = (
        spanbench.load(f=f[rows], u=2 * f[rows], axes="sample,x,y", x_f=[x, y])
        for rows in (slice(40), slice(40, None))
    )

    def model(f):  # wrong where the points are few
        return 2 * f * (1 + 0.3 * x[:, None] ** 2)

    table = spanbench.stress_test(
        model,
        trained_on=train,
        tests=test,
        quantities={"heat": lambda u, weights: np.sum(u**2 * weights)},
    )
    row, u = table.set_index("test").loc["test"], 2 * f[40:]
    expected = expected_row(u, model(f[40:]), 2 * f[:40].mean(axis=0), areas)
    totals = [np.sum(each**2 * areas, axis=(1, 2)) for each in (model(f[40:]), u)]
    expected["error_heat"] = np.mean(np.abs(totals[0] / totals[1] - 1))
    del expected["failed"]
    assert row[list(expected)].to_dict() == pytest.approx(expected)
    assert row.verdict == "fails" and row.deciding == "heat"

    alike = spanbench.load(f=f[40:], u=u, axes="sample,x,y", x_f=[x, y], weights="equal")
    assert spanbench.stress_test(model, tests=alike).error.item() < 0.1 < row.error


def ocean(count, seed):
    lat, lon = np.radians(np.linspace(-80, 80, 9))[:, None], np.radians(np.arange(0, 360, 30))
    a, b = np.random.default_rng(seed).normal(size=(2, count, 1, 1))
    sst = 288 + 10 * np.cos(lat) + a * np.sin(lon) + b * np.sin(3 * lat)
    is_sea = (lon > 1.5) | (lat < 0)
    return np.where(is_sea, sst, np.nan), np.cos(lat) * is_sea


def test_an_ocean_with_land():
    (f, weights), (new, _) = ocean(40, 0), ocean(20, 1)
    options = {"axes": "sample,x,y", "weights": np.where(weights > 0, weights, 1)}
    train, test = (spanbench.load(f=each, u=each + 1, **options) for each in (f, new))

    def model(f):  # nonsense on land
        return np.where(weights > 0, f + 1 + 0.1 * np.arange(9)[:, None] / 9, np.nan)

    row = spanbench.stress_test(model, trained_on=train, tests=test, metrics=["rmse", "acc"]).iloc[
        -1
    ]
    u, answers, mean = (
        np.nan_to_num(new + 1),
        np.nan_to_num(model(new)),
        np.nan_to_num(f + 1).mean(axis=0),
    )
    expected = expected_row(u, answers, mean, weights) | {
        "rmse": norms(answers - u, weights).mean()
    }
    products = np.sum(weights * (answers - mean) * (u - mean), axis=(1, 2)) / weights.sum()
    expected["acc"] = np.mean(products / norms(answers - mean, weights) / norms(u - mean, weights))
    assert row[list(expected)].to_dict() == pytest.approx(expected) and row.verdict == "holds"

    for constant in (mean, 290):
        row = spanbench.stress_test(
            lambda f, c=constant: 0 * f + c, trained_on=train, tests=test
        ).iloc[-1]
        assert row.error < 0.1 and row.verdict == "no skill"

    lowest = {"lowest": lambda u: u.min()}  # which would be the 0 on land
    each = spanbench.stress_test(model, tests=test, quantities=lowest, per_sample=True)
    assert_allclose(each.true_lowest, np.nanmin(new + 1, axis=(1, 2)))


def shallow_water(state):
    """One step of linear waves on a depth of 10, which run both ways."""
    h, v = state[:, 0] - 10, state[:, 1]
    right, left = np.roll(h + v, 1, axis=1), np.roll(h - v, -1, axis=1)
    return np.stack([10 + (right + left) / 2, (right - left) / 2], axis=1)


def water(count, seed, length=12):
    states = [
        np.stack([10 + 0.1 * waves(count, seed=seed), 0.1 * waves(count, seed=seed + 9)], axis=1)
    ]
    while len(states) < length:
        states.append(shallow_water(states[-1]))
    states = np.stack(states, axis=1)
    return states, spanbench.load(
        trajectories=states, axes="sample,time,channel,x", periodic=True, channels=["h", "v"]
    )


def test_a_shallow_water_rollout():
    (known, train), (states, held_out) = water(20, 0), water(8, 1)

    def model(state):
        return shallow_water(state) * [[1 - 1e-4], [0.99]]

    table = spanbench.rollout(
        model, held_out, 11, trained_on=train, quantities={"mass": lambda u: u[0].sum()}
    )
    state, mean = states[:, 0], known[:, 1:].mean(axis=(0, 1))
    for step, row in zip(range(1, 12), table.itertuples(), strict=True):
        state, truth = model(state), states[:, step]

        def errors(guess, truth=truth):
            return np.linalg.norm(guess - truth, axis=2) / np.linalg.norm(truth, axis=2)

        assert_allclose([row.error_h, row.error_v], errors(state).mean(axis=0))
        assert row.error == pytest.approx(errors(state).max(axis=1).mean())
        assert row.error_mass == pytest.approx(1 - (1 - 1e-4) ** step)
        assert row.baseline == pytest.approx(
            min(errors(guess).max(axis=1).mean() for guess in (mean, states[:, 0]))
        )
        correlations = [
            [np.corrcoef(ours, theirs)[0, 1] for ours, theirs in zip(*pair, strict=True)]
            for pair in zip(state - mean, truth - mean, strict=True)
        ]
        assert row.correlation == pytest.approx(np.mean(correlations, axis=0).min())
    assert spanbench.score(table).valid_steps.item() == 11

    strict = spanbench.rollout(
        model, held_out, 11, quantities={"mass": lambda u: u[0].sum()}, tolerance={"mass": 3.5e-4}
    )
    assert spanbench.score(strict).valid_steps.item() == 3 and strict.deciding[3] == "mass"


def test_no_constant_model_has_a_valid_step():
    states, held_out = water(8, 1)
    depth = spanbench.load(trajectories=states[:, :, 0], axes="sample,time,x", periodic=True)
    for model in (lambda h: 0 * h + 10, lambda h: h, lambda h: 0 * h + depth.u.mean(axis=0)):
        table = spanbench.rollout(model, depth, 11)
        assert table.error.max() < 0.1 and spanbench.score(table).valid_steps.item() == 0
    assert not table.correlation.any() and table.energy.max() < 1e-20  # that was the climatology

    def flat_depth(state):
        return shallow_water(state) * [[0], [1]] + [[10], [0]]

    first = spanbench.stress_test(flat_depth, tests=held_out).iloc[0]
    assert (first.verdict, first.deciding) == ("no skill", "h")


def test_the_time_slices_of_a_solution_are_one_field():
    f = waves(20)
    u = np.stack([f * size for size in (1, 0.5, 0.01)], axis=1)
    test = spanbench.load(f=f, u=u, axes="sample,x", u_axes="sample,time,x", periodic=True)
    table = spanbench.stress_test(lambda f: np.stack([f, 0.5 * f, 0.02 * f], axis=1), tests=test)
    assert table.error.item() == pytest.approx(0.01 / np.linalg.norm([1, 0.5, 0.01]))


@pytest.mark.parametrize("noise", [0, 1e-17, 1e-8])
def test_a_channel_of_rounding_noise_is_not_judged_by_its_own_size(noise):
    f = waves(20)
    u = np.stack([f, noise * RNG.normal(size=f.shape)], axis=1)
    test = spanbench.load(f=f, u=u, axes="sample,x", u_axes="sample,channel,x", periodic=True)
    row = spanbench.stress_test(lambda f: np.stack([f, 0 * f + 1e-5], axis=1), tests=test).iloc[0]
    assert row.verdict == "holds" and row.error == pytest.approx(1e-5 / f.std(), rel=0.02)


def test_a_real_channel_is_judged_however_small_its_unit():
    f = waves(20)
    test = spanbench.load(
        f=f, u=np.stack([1e5 * f, 1e-7 * f], axis=1), axes="sample,x", u_axes="sample,channel,x"
    )
    row = spanbench.stress_test(lambda f: np.stack([1e5 * f, 3e-7 * f], axis=1), tests=test).iloc[0]
    assert row.error == pytest.approx(2) and row.verdict == "fails"


def test_verdicts_and_the_two_kinds_of_tolerance():
    f = waves(20)
    test = spanbench.load(f=f, u=f, axes="sample,x", periodic=True)
    gains = {row.tobytes(): gain for row, gain in zip(f, [1.3] * 3 + [1.0] * 17, strict=True)}

    def row(**options):
        return spanbench.stress_test(
            lambda f: f * [[gains.get(each.tobytes(), 1)] for each in f], tests=test, **options
        ).iloc[0]

    assert (row().verdict, row().failed, row().error) == ("mixed", 0.15, pytest.approx(0.045))
    assert row(tolerance=0.04).verdict == "fails" and row(tolerance=0.31).verdict == "holds"
    assert row(tolerance=0.04, atol={"u": 0.31 * f[:3].std(axis=1).max()}).verdict == "holds"
    # Its mean is zero but for rounding, which is no size to divide by.
    assert row(tolerance=0.31, quantities={"mean": np.mean}).error_mean < 1e-12


def test_the_interval_of_pairs_in_time_is_over_whole_trajectories():
    data = trajectories(advect)
    each = spanbench.stress_test(lambda f: advect(f) + 0.05, tests=data, per_sample=True)
    means = each.error.groupby(data.trajectory).mean()
    row = spanbench.stress_test(lambda f: advect(f) + 0.05, tests=data).iloc[0]
    assert_allclose(
        [row.ci_low, row.ci_high], stats.t.interval(0.95, 5, means.mean(), stats.sem(means))
    )


def test_a_rollout_ends_with_its_forcing_unless_more_is_given():
    forcing = np.stack([waves(3, seed=time) for time in range(30)], axis=1)
    states = np.stack([forcing.cumsum(axis=1) - forcing, forcing], axis=2)
    data = spanbench.load(
        trajectories=states[:, :10], axes="sample,time,channel,x", channels=["h", "rain"]
    )
    table = spanbench.rollout(lambda f: f.sum(axis=1), data, 200, given=["rain"])
    assert (
        len(table) == 9
        and not table.blown_up.any()
        and "where its given channels end" in table.attrs["summary"]
    )

    seen = []
    table = spanbench.rollout(
        lambda f: seen.append(f) or f.sum(axis=1), data, 200, given={"rain": forcing}
    )
    assert len(table) == 29 and table.error.count() == 9
    assert any(np.allclose(f, states[:, 28]) for f in seen if len(f) == 3)


def test_statistics_past_the_data_are_judged_only_if_it_has_settled():
    def cooling(f):
        return heat(f, 1e-3)

    table = spanbench.rollout(cooling, trajectories(cooling), 300)
    assert table.spectrum_error[:29].max() < 1e-9 and table.spectrum_error[29:].isna().all()
    assert "are not judged" in table.attrs["summary"]
    table = spanbench.rollout(advect, trajectories(advect, length=N + 1), 100)
    assert table.spectrum_error.notna().all() and table.spectrum_error.max() < 1e-9


@pytest.mark.parametrize("step", [advect, heat])
@pytest.mark.slow
def test_a_calm_equation_is_not_blamed_for_a_models_error(step):
    said = spanbench.rollout(lambda f: 0.98 * step(f), trajectories(step), 20, step).attrs[
        "summary"
    ]
    assert "the equation is not to blame" in said and "amplifies" not in said


def test_a_count_that_reaches_the_horizon_says_at_least():
    table = spanbench.rollout(advect, trajectories(advect), 40)
    assert (
        spanbench.score(table).at_least.item() and "for at least 29 steps" in table.attrs["summary"]
    )


def test_a_table_means_the_same_after_a_trip_through_csv():
    def saved(table):
        return pd.read_csv(io.StringIO(table.to_csv(index=False)))

    table = spanbench.rollout(lambda f: 0.98 * advect(f), trajectories(advect), 29, tolerance=0.3)
    assert spanbench.score(saved(table)).valid_steps.item() == 17
    pd.testing.assert_frame_equal(spanbench.score(saved(table)), spanbench.score(table))

    table = spanbench.stress_test(
        spanbench.solve, ["sin2"], equation="poisson", n_grid=11, grids=[11, 22], count=9
    )
    pd.testing.assert_frame_equal(spanbench.score(saved(table)), spanbench.score(table))
    assert spanbench.score(saved(table)).grid.item() > spanbench.score(saved(table)).digits.item()


def test_tables_that_version_0_3_saved_are_scored_and_drawn():
    rollouts = pd.DataFrame(
        {
            "test": "new",
            "size": np.nan,
            "step": [1, 2, 3],
            "count": 4,
            "relative_mse": [1e-4, 4e-3, 0.04],
        }
    )
    rollouts = rollouts.assign(median_error=0.01, persistence=0.5, correlation=0.9, blown_up=0.0)
    assert spanbench.score(rollouts).valid_steps.item() == 2
    assert_allclose(spanbench.plot(rollouts).axes[0].lines[0].get_ydata(), [0.01, 4e-3**0.5, 0.2])
    stress = pd.DataFrame(
        {"test": ["train", "bump", "bump"], "size": [np.nan, 1, 2], "count": 9, "mse": 1.0}
    )
    figure = spanbench.plot(stress.assign(relative_mse=[1e-4, 0.01, 0.04], disagreement=np.nan))
    assert_allclose(figure.axes[1].lines[0].get_ydata(), [0.1, 0.2])


@pytest.mark.parametrize("axes", ["sample,x,y", "sample,y,x"])
def test_a_files_uneven_axes_are_believed_without_being_named(tmp_path, axes):
    nodes = {"x": np.linspace(0, 1, 9) ** 3, "y": np.linspace(0, 2, 9)}
    first, second = (nodes[axis] for axis in axes.split(",")[1:])
    u = np.random.default_rng(0).uniform(1, 2, (5, 9, 9))
    np.savez(tmp_path / "plate.npz", f=u, u=u, **nodes)
    test = spanbench.load(tmp_path / "plate.npz", axes=axes)
    table = spanbench.stress_test(lambda f: f**1.1, tests=test)
    miss, size = (np.trapezoid(np.trapezoid(v**2, second), first) for v in (u**1.1 - u, u))
    assert table.error.item() == pytest.approx(np.sqrt(miss / size).mean())
