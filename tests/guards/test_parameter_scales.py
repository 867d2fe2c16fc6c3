"""A guard of fields, whose inputs also have a parameter such as a viscosity."""

import numpy as np
import pytest

import spanbench
from heat import heat, waves


def with_viscosity(nu, seed=0):
    f = waves(len(nu), seed=seed)
    return spanbench.load(f=f, u=heat(f, nu), parameters={"nu": nu}, axes="sample,x", periodic=True)


TRAIN = with_viscosity(10 ** np.random.default_rng(0).uniform(-4, 0, 200))


def check(guard, *values):
    f = np.repeat(TRAIN.inputs[:1] / 2, len(values), axis=0)
    return guard.check(f, parameters={"nu": np.array(values)})


def assert_refuses_off_scale(guard, ask, name):
    table = ask(guard, 1e-2, 1e-4, 1e-9, 0, -1e-3)
    assert table.accepted.tolist() == [True, True, False, False, False]
    assert table.reason[2].startswith(f"{name} is 1e-09, where training has 0.0001")


@pytest.mark.parametrize("truth", [{}, {"model": heat, "equation": heat}], ids=["inputs", "model"])
def test_decades_too_small_and_the_wrong_sign_are_refused(truth, tmp_path):
    spanbench.guard(TRAIN, **truth).save(tmp_path / "guard.npz")
    guard = spanbench.guard(tmp_path / "guard.npz", model=truth.get("model"))
    assert_refuses_off_scale(guard, check, "nu")


def test_the_user_can_overrule_the_scale_and_the_sign():
    free = {"kinds": {"nu": "free"}}
    assert check(spanbench.guard(TRAIN, **free), 1e-9, -1e-3).accepted.tolist() == [True, False]
    assert check(spanbench.guard(TRAIN, **free, within={"nu": (-1, None)}), -1e-3).accepted.all()


@pytest.mark.parametrize("law", ["uniform", "lognormal"])
def test_parameters_like_the_training_ones_keep_the_rate_of_false_alarms(law):
    rng, refused = np.random.default_rng(0), []
    for seed in range(10):
        nu = rng.uniform(0, 1, 600) if law == "uniform" else rng.lognormal(-4, 1.5, 600)
        data = with_viscosity(nu, seed)
        table = spanbench.guard(data.subset(slice(100))).check(data.subset(slice(100, None)))
        refused.append(table.accepted.eq(False) & (nu[100:] < nu[:100].min()))
    assert np.mean(refused) < 0.002  # a fifth of the stated rate


def beside(f, nu):
    """The viscosity as a second channel, which is how an FNO usually gets it."""
    return np.stack([f, np.broadcast_to(np.reshape(nu, (-1, 1)), f.shape)], axis=-1)


def heat_of_channels(f):
    return heat(f[..., 0], f[..., 0, 1])


IN_CHANNELS = spanbench.load(
    f=beside(TRAIN.inputs, TRAIN.parameters["nu"]),
    u=heat(TRAIN.inputs, TRAIN.parameters["nu"]),
    axes="sample,x,channel",
    u_axes="sample,x",
    periodic=True,
)


def check_channel(guard, *values):
    return guard.check(beside(np.repeat(TRAIN.inputs[:1] / 2, len(values), axis=0), values))


@pytest.mark.parametrize(
    "truth",
    [{}, {"model": heat_of_channels, "equation": heat_of_channels}],
    ids=["inputs", "model"],
)
def test_a_channel_that_is_constant_in_space_is_judged_as_a_parameter(truth, tmp_path):
    spanbench.guard(IN_CHANNELS, **truth).save(tmp_path / "guard.npz")
    guard = spanbench.guard(tmp_path / "guard.npz", model=truth.get("model"))
    assert_refuses_off_scale(guard, check_channel, "channel 1")
    assert "channel 1 spans decades" in repr(guard)


@pytest.mark.parametrize(
    "stated, accepted",
    [
        ({"kinds": {"channel 1": "free"}}, [True, True, False]),
        ({"kinds": {1: "free"}}, [True, True, True]),
        ({"within": {"channel 1": (None, 0.005)}}, [False, False, False]),
    ],
)
def test_the_user_can_state_what_such_a_channel_may_be(stated, accepted):
    table = check_channel(spanbench.guard(IN_CHANNELS, **stated), 1e-2, 1e-9, -1e-3)
    assert table.accepted.tolist() == accepted


def test_a_small_last_column_of_flat_rows_is_judged_as_a_parameter():
    rows = np.column_stack([TRAIN.inputs, 1e-3 * TRAIN.parameters["nu"]])
    with pytest.warns(UserWarning, match="its own unit"):
        guard = spanbench.guard(rows)
    queries = np.column_stack([np.repeat(TRAIN.inputs[:1] / 2, 3, axis=0), [1e-5, 1e-12, -1e-6]])
    assert guard.check(queries).accepted.tolist() == [True, False, False]
