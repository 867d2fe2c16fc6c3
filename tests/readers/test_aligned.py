"""A test file that lies otherwise than the training data gives a model the same arrays."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from weather import weather

import spanbench
from spanbench.data.alignment import aligned
from spanbench.errors import InputError

RNG = np.random.default_rng(0)


def with_land(data):
    return data.assign(t=data.t.where((data.lat < 30) | (data.lon > 90)))


def load(data, keys="t,z", **options):
    return spanbench.load(data, trajectories=keys, **options)


def from_the_date_line(data):
    return data.assign_coords(lon=(data.lon + 180) % 360 - 180).sortby("lon")


WEATHER = with_land(weather())
TRAIN = load(WEATHER)
OTHERWISE = {
    "ran the other way": lambda d: d.isel(lat=slice(None, None, -1)),
    "ran from -180": from_the_date_line,
    "": lambda d: d.transpose("lon", "time", "lat", "level"),
    "its channels were": lambda d: d.isel(level=[1, 0]),
    "was in degC": lambda d: d.assign(t=(d.t - 273.15).assign_attrs(units="degC")),
    "was in cm2/s2": lambda d: d.assign(z=(d.z * 1e4).assign_attrs(units="cm2/s2")),
}


@pytest.mark.parametrize("words", [*OTHERWISE, "all"])
def test_the_same_data_saved_otherwise(words, capsys):
    data = WEATHER
    for change in OTHERWISE.values() if words == "all" else [OTHERWISE[words]]:
        data = change(data)
    test = aligned(f"set {len(words)}", load(data), TRAIN)
    assert_allclose(test.inputs, TRAIN.inputs, rtol=1e-12)
    assert_allclose(test.outputs, TRAIN.outputs, rtol=1e-12)
    assert_array_equal(test.mask, TRAIN.mask)
    assert_array_equal(test.weights, TRAIN.weights)
    assert test.meta["missing"][0] == TRAIN.meta["missing"][0]
    assert words in capsys.readouterr().err or words == "all"


def test_axes_that_were_named_wrongly_follow_the_file():
    square = WEATHER.isel(lon=slice(6))
    train = load(square, "t", axes="time,y,x")
    test = load(square.transpose("time", "level", "lon", "lat"), "t", axes="time,y,x")
    assert_array_equal(aligned("test", test, train).inputs, train.inputs)


@pytest.mark.parametrize("shift", [0, 0.5])
def test_another_grid_keeps_its_points_in_the_training_order(shift):
    coarse, fine = (weather(step=step) for step in (30, 10))
    coarse, fine = (
        coarse.assign_coords(lon=coarse.lon + 30 * shift),
        fine.assign_coords(lon=fine.lon + 10 * shift),
    )
    turned = from_the_date_line(fine).isel(lat=slice(None, None, -1))
    areas = turned.t[0] ** 2
    test = aligned("fine", load(turned, "t", weights=areas), load(coarse, "t"))
    assert_array_equal(test.inputs, fine.t[:-1])
    assert_array_equal(test.weights, (fine.t[0] ** 2).T.values.ravel())


def test_land_that_a_test_file_fills_with_zeros_does_not_count():
    assert_array_equal(aligned("test", load(WEATHER.fillna(0)), TRAIN).mask, TRAIN.mask)


def test_states_that_are_closer_in_time_are_thinned():
    test = aligned("test", load(with_land(weather(times=12, hours=3))), TRAIN)
    assert_array_equal(test.inputs, TRAIN.inputs)
    assert_array_equal(test.outputs, TRAIN.outputs)
    assert test.meta["time_step"] == 6


@pytest.mark.parametrize(
    ("data", "words"),
    [
        (weather(hours=12), "12 h apart, and the model steps by 6 h"),
        (weather(hours=4), "4 h apart"),
        (WEATHER.assign_coords(level=WEATHER.level.copy(data=[500, 700])), "z_700"),
        (WEATHER.assign(z=WEATHER.z.assign_attrs(units="m")), "is in 'm'"),
        (WEATHER.assign(z=WEATHER.z.assign_attrs(units="cm2 s-2")), "away from the training"),
    ],
)
def test_what_cannot_be_put_right_is_refused(data, words):
    with pytest.raises(InputError, match=f"^later: .*{words}"):
        aligned("later", load(data), TRAIN)


def test_a_nameless_temperature_is_converted_and_an_anomaly_is_not():
    def both(kelvin, celsius):
        pairs = (kelvin, "K"), (celsius, "degC")
        return (load(None, t.rename(None).assign_attrs(units=unit)) for t, unit in pairs)

    train, test = both(WEATHER.t, WEATHER.t - 273.15)
    test = aligned("test", test, train)
    assert_allclose([test.f, test.u], [train.f, train.u])
    train, test = both(WEATHER.t - 280, WEATHER.t - 280)
    with pytest.raises(InputError, match="anomaly"):
        aligned("test", test, train)


def test_pairs_with_another_lead_time_are_refused():
    six, twelve = (spanbench.load(f=WEATHER.t[:-n], u=WEATHER.t[n:]) for n in (1, 2))
    with pytest.raises(InputError, match="times 12 h"):
        aligned("test", twelve, six)
    runs = WEATHER.t.expand_dims(member=2)
    early, late = (spanbench.load(f=runs[:, 0], u=runs[:, n : n + 2]) for n in (1, 2))
    with pytest.raises(InputError, match="times 12 and 18 h"):
        aligned("test", late, early)


def test_scattered_points_in_another_order():
    x, f, order = RNG.uniform(size=(40, 2)), RNG.normal(size=(3, 40)), RNG.permutation(40)
    train = spanbench.load(f=f, x_f=x)
    assert_array_equal(aligned("test", spanbench.load(f=f[:, order], x_f=x[order]), train).f, f)
    assert_array_equal(aligned("test", spanbench.load(f=f, x_f=x + 1), train).f, f)


@pytest.mark.parametrize("count", [32, 33, 65])
def test_a_model_that_was_trained_with_a_repeated_end_gets_one(count):
    def waves(x):
        return np.sin(2 * np.pi * x + np.arange(1, 4)[:, None])

    train = spanbench.load(f=waves(np.linspace(0, 1, 33)), periodic=True, length=1)
    x = np.linspace(0, 1, count, endpoint=count != 32)
    test = aligned("test", spanbench.load(f=waves(x), x_f=x), train)
    assert_allclose(test.inputs, waves(np.linspace(0, 1, count | 1)), atol=1e-12)


def test_a_design_table_goes_by_its_names():
    a, b = RNG.uniform(size=(2, 9))
    train = spanbench.load(parameters={"k": a, "n": b}, u={"lift": a * b, "drag": a + b})
    test = spanbench.load(parameters={"N": b, "id": b, "k": a}, u={"drag": a + b, "lift": a * b})
    test = aligned("test", test, train)
    assert_array_equal(test.inputs, train.inputs)
    assert_array_equal(test.outputs, train.outputs)
    with pytest.raises(InputError, match="lacks the parameter n"):
        aligned("test", spanbench.load(parameters={"k": a}), train)
    with pytest.raises(InputError, match="mass"):
        aligned(
            "test", spanbench.load(parameters={"k": a, "n": b}, u={"lift": a, "mass": b}), train
        )
