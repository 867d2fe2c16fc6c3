"""A shift moves the inputs as far as it says, and leaves them ones that the user could solve."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import spanbench
from spanbench.inputs.shifts import Shifts

RNG = np.random.default_rng(0)
X = np.arange(64) / 64
WAVES = (
    RNG.normal(size=(300, 4, 2)) @ [1, 1j] @ np.exp(2j * np.pi * np.outer([1, 2, 3, 4], X))
).real
LINE = np.linspace(0, 1, 33)
SINES = RNG.normal(size=(300, 3)) @ np.sin(np.pi * np.outer([1, 2, 3], LINE))
PLANES = WAVES[:150, ::4, None] + WAVES[150:, None, ::4]


def shifted(train, **kinds):
    """Every shift at every size, and then combined ones."""
    shifts, some = Shifts(train, **kinds), train.subset(slice(20))
    for name, sizes in shifts.sizes.items():
        for size in sizes if name != "grid" else ():
            yield name, some.inputs, shifts.move(some, {name: size}, RNG).inputs
    yield "drawn", some.inputs, shifts.move_at_random(some, RNG).inputs


def test_each_shift_is_as_large_as_it_says():
    train = spanbench.load(f=WAVES, axes="sample,x", periodic=True)
    shifts, change = Shifts(train), WAVES - WAVES.mean(axis=0)
    spread = np.sqrt(np.mean(change**2))

    def moved(name, size):
        return shifts.move(train, {name: size}, RNG).f

    def modes(f):
        power = np.mean(np.abs(np.fft.rfft(f)) ** 2, axis=0)
        return list(np.flatnonzero(power > 1e-12 * power.max()))

    assert_allclose(moved("amplitude", 2) - WAVES, change, atol=1e-12)
    assert_allclose(moved("offset", -0.5) - WAVES, -0.5 * spread, rtol=0.03)
    assert modes(moved("finer", 0.3) - WAVES) == [5, 6, 7, 8]
    assert_allclose((moved("finer", 0.3) - WAVES).std(axis=1), 0.3 * spread, rtol=0.03)
    smoother = moved("smoother", 0.5) - WAVES.mean(axis=0)
    assert modes(smoother) == [1, 2] and smoother.std() == pytest.approx(spread)
    bumps = np.abs(moved("bump", 2) - WAVES)  # whole, also where they wrap around
    assert_allclose(bumps.mean(axis=1), 2 * spread * 0.04 * np.sqrt(2 * np.pi), rtol=0.03)


@pytest.mark.parametrize("f", [np.exp(WAVES), WAVES - WAVES.min() + 1e-3, WAVES**2 + 1e-30])
def test_a_positive_field_stays_positive(f):
    for _, before, after in shifted(spanbench.load(f=f, axes="sample,x", periodic=True)):
        assert 0 < after.min() < after.max() < np.inf and not np.allclose(before, after)


def test_two_values_stay_two_and_their_borders_move():
    train = spanbench.load(f=np.where(PLANES > 0, 12.0, 3.0), axes="sample,x,y")
    borders = {}
    for name, before, after in shifted(train):
        assert set(np.unique(after)) == {3, 12} and name != "amplitude"
        borders[name] = np.count_nonzero(np.diff(after)) / np.count_nonzero(np.diff(before))
    assert borders["smoother"] < 0.9 and borders["finer"] > 1.1


def test_fixed_ends_stay_and_are_met_without_a_jump():
    for _, _, after in shifted(spanbench.load(f=SINES + 1 + LINE, axes="sample,x")):
        assert_allclose(after[:, [0, -1]], [[1, 2]] * 20, atol=1e-12)
    train = spanbench.load(f=SINES, axes="sample,x")
    offset = (Shifts(train).move(train, {"offset": 1}, RNG).f - SINES)[0]
    assert 0 < offset[1] < offset[2] < offset[16]


def test_a_uniform_channel_moves_as_a_parameter_and_coordinates_not_at_all():
    nu = np.broadcast_to(RNG.uniform(1e-4, 2e-4, (300, 1)), WAVES.shape)
    f = np.stack([WAVES, nu, np.broadcast_to(X, WAVES.shape)], axis=1)
    train = spanbench.load(f=f, axes="sample,channel,x", periodic=True)
    for name, before, after in shifted(train):
        assert not np.ptp(after[:, 1], axis=1).any() and after[:, 1].min() > 0
        assert_array_equal(after[:, 2], before[:, 2])
        if name != "drawn":
            assert np.array_equal(after[:, 1], before[:, 1]) == (name != "channel 1")
    assert Shifts(train).sizes["channel 1"][-1] == pytest.approx(2.5e-4, rel=0.02)


def test_scattered_points_get_smoother_and_rougher():
    points = RNG.random((400, 2))
    waves = np.cos(2 * np.pi * points @ RNG.normal(size=(2, 12)) + RNG.random(12) * 6)
    train = spanbench.load(f=RNG.normal(size=(60, 12)) @ waves.T, x_f=points, axes="sample,x")
    shifts = Shifts(train)
    nearest = np.argsort(np.linalg.norm(points[:, None] - points, axis=2))[:, 1]
    smoother, usual, finer = (
        np.std((f := shifts.move(train, sizes, RNG).f) - f[:, nearest])
        for sizes in ({"smoother": 0.75}, {}, {"finer": 1})
    )
    assert smoother < 0.8 * usual < usual < 0.6 * finer


def test_what_was_inferred_can_be_overruled():
    train = spanbench.load(f=WAVES - WAVES.min(), axes="sample,x", periodic=True)
    assert Shifts(train).notes() == ["A shifted input keeps its sign."]
    assert min(after.min() for _, _, after in shifted(train, kinds={0: "free"})) < 0
