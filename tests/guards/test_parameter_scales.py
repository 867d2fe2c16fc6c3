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


@pytest.mark.parametrize("truth", [{}, {"model": heat, "equation": heat}], ids=["inputs", "model"])
def test_decades_too_small_and_the_wrong_sign_are_refused(truth, tmp_path):
    spanbench.guard(TRAIN, **truth).save(tmp_path / "guard.npz")
    guard = spanbench.guard(tmp_path / "guard.npz", model=truth.get("model"))
    table = check(guard, 1e-2, 1e-4, 1e-9, 0, -1e-3)
    assert table.accepted.tolist() == [True, True, False, False, False]
    assert table.reason[2].startswith("nu is 1e-09, where training has 0.0001")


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
