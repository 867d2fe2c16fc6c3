"""New inputs like the training ones are valid, and as new as held-out ones or else no verdict."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.spatial.distance import cdist
from sklearn.neighbors import KNeighborsRegressor

import spanbench
from heat import N, heat, pairs, waves
from spanbench.inputs.fields import Fields

X = np.arange(64) / 64


def loaded(f, axes="sample,x", **options):
    return spanbench.load(f=f, u=f, axes=axes, **{"periodic": True} | options)


def random_fields(count, seed, decay):
    k, rng = np.arange(1, 129), np.random.default_rng(seed)
    return np.fft.irfft(
        np.pad((rng.normal(size=(count, 128, 2)) @ [1, 1j]) * k**-decay, [(0, 0), (1, 0)])
    )


FAMILIES = {
    "waves": lambda count, seed: waves(count, seed=seed),
    "uniform": lambda count, seed: (
        np.random.default_rng(seed).uniform(-1, 1, (count, 3))
        @ np.sin(np.outer([1, 2, 3], 2 * np.pi * X))
    ),
    "pulses": lambda count, seed: np.exp(
        -(((X - np.random.default_rng(seed).uniform(0.2, 0.8, (count, 1))) / 0.05) ** 2)
    ),
    "smooth field": lambda count, seed: random_fields(count, seed, 1.5),
}


@pytest.mark.parametrize("family", FAMILIES)
def test_a_model_that_only_remembers_is_as_wrong_on_draws_as_on_real_new_inputs(family):
    f, new = FAMILIES[family](100, 0), FAMILIES[family](400, 1)
    source = Fields(loaded(f))
    drawn = source.like_training(400, np.random.default_rng(0)).f
    ours, real = (cdist(each, f).min(axis=1).mean() for each in (drawn, new))
    assert not source.doubt and 0.8 < ours / real < 2
    assert drawn.std() == pytest.approx(new.std(), rel=0.1)
    assert drawn.min() > 0 or f.min() < 0


def test_draws_lie_as_far_from_the_span_as_real_inputs():
    f, new = random_fields(60, 0, 1.5), random_fields(200, 1, 1.5)
    drawn, basis = (
        Fields(loaded(f)).like_training(200, np.random.default_rng(0)).f,
        np.linalg.qr(f.T).Q,
    )
    ours, real = (np.linalg.norm(each - each @ basis @ basis.T) for each in (drawn, new))
    assert 0.9 < ours / real < 1.6


def test_a_few_samples_of_a_rich_field_give_no_verdict_until_there_are_held_out_ones():
    f = random_fields(20, 0, 0.5)
    projection, options = (
        np.linalg.pinv(f) @ f,
        {"trained_on": loaded(f), "equation": lambda f: f, "count": 10, "shifts": ["amplitude"]},
    )
    table = spanbench.stress_test(lambda f: f, **options)
    assert set(table.verdict) == {"unknown"} and "Give held-out samples" in table.attrs["summary"]
    assert "holds" not in set(spanbench.stress_test(lambda f: f @ projection, **options).verdict)
    table = spanbench.stress_test(lambda f: f, tests=loaded(random_fields(20, 1, 0.5)), **options)
    assert table.verdict.tolist() == ["unknown", "unknown"] + ["holds"] * 7


def test_the_error_on_training_samples_is_never_a_verdict():
    train = pairs(waves(100))
    nearest = KNeighborsRegressor(1).fit(train.f, train.u)
    table = spanbench.stress_test(
        nearest, trained_on=train, tests={"again": train}, equation=heat, solves=60
    ).set_index("test")
    assert table.verdict[["drawn", "train", "again"]].tolist() == ["fails", "unknown", "unknown"]
    new = waves(500, seed=1)
    real = np.linalg.norm(nearest.predict(new) - heat(new), axis=1) / np.linalg.norm(
        heat(new), axis=1
    )
    assert table.ci_low["drawn"] < real.mean() < table.ci_high["drawn"]


def every_input(f, axes, **options):
    """All that a stress test, a search and next_inputs make."""
    train, made = loaded(f, axes, **options), []
    arguments = {"trained_on": train, "equation": lambda f: made.append(f) or f}
    table = spanbench.stress_test(lambda f: f, **arguments, count=4)
    spanbench.verify(lambda f: f, **arguments, share=0.5, solves=20)
    assert {"offset", "finer", "bump", "amplitude"} <= set(table.test)
    return np.concatenate([made, spanbench.next_inputs(train, 10)])


@pytest.mark.parametrize("contrast", [0.3, 2])
@pytest.mark.slow
def test_fractions_still_sum_to_one(contrast):
    f = np.exp(contrast * np.stack([waves(80, seed=seed) for seed in range(3)], axis=1))
    made = every_input(f / f.sum(axis=1, keepdims=True), "sample,channel,x")
    assert_allclose(made.sum(axis=1), 1, atol=1e-12)
    assert made.min() > 0 and len(np.unique(made, axis=0)) > 0.8 * len(made)


def test_a_unit_vector_and_a_gas_law_are_kept():
    angle, density, heat = waves(80), np.exp(waves(80, seed=1) / 9), 300 + 10 * waves(80, seed=2)
    made = every_input(
        np.stack([np.cos(angle), np.sin(angle), density, heat, 287 * density * heat], axis=1),
        "sample,channel,x",
    )
    assert_allclose(np.hypot(made[:, 0], made[:, 1]), 1, rtol=1e-4)
    assert_allclose(made[:, 4], 287 * made[:, 2] * made[:, 3], rtol=1e-4)


def spectral(values, axis):
    k = 2j * np.pi * np.fft.fftfreq(16, 1 / 16) * (np.arange(16) != 8)
    return np.moveaxis(np.fft.ifft(k * np.fft.fft(np.moveaxis(values, axis, -1))).real, -1, axis)


def central(values, axis):
    return np.roll(values, -1, axis) - np.roll(values, 1, axis)


@pytest.mark.parametrize(
    ("slope", "periodic"),
    [(spectral, True), (central, True), (lambda v, axis: np.gradient(v, axis=axis), False)],
)
@pytest.mark.slow
def test_a_velocity_keeps_its_zero_divergence(slope, periodic):
    stream = sum(
        waves(60, seed=n)[:, :: N // 16, None] * waves(60, seed=n + 5)[:, None, :: N // 16]
        for n in range(3)
    )
    made = every_input(
        np.stack([slope(stream, 2), -slope(stream, 1)], axis=1),
        "sample,channel,x,y",
        periodic=periodic,
    )
    divergence = slope(made[:, 0], 1) + slope(made[:, 1], 2)
    assert np.abs(divergence).max() < 1e-6 * np.abs(slope(made[:, 0], 1)).max()


def test_channels_that_are_not_tied_are_left_free():
    f = np.stack([waves(80, seed=seed) for seed in range(3)], axis=1)
    assert not Fields(loaded(f, "sample,channel,x")).ties
    f[:, 2] = f[:, 0] + f[:, 1]
    assert Fields(loaded(f, "sample,channel,x")).ties
    assert not Fields(loaded(f, "sample,channel,x"), kinds={2: "free"}).ties
