import numpy as np
import pytest

import spanbench
from spanbench.errors import InputError

pytestmark = pytest.mark.filterwarnings("error")
X = np.arange(32) / 32


def waves(count, seed, most=3):
    rng, k = np.random.default_rng(seed), np.arange(1, most + 1)
    weights = rng.normal(size=(count, most)) + 1j * rng.normal(size=(count, most))
    return (weights @ np.exp(2j * np.pi * np.outer(k, X))).real


TRAIN = spanbench.load(f=waves(200, 0), axes="sample,x", periodic=True)


def test_they_are_new_and_near_and_follow_the_seed():
    more = spanbench.next_inputs(TRAIN, 30)
    assert more.shape == (30, 32) and len(np.unique(more, axis=0)) == 30
    assert not spanbench.guard(TRAIN).check(more).accepted.any()
    assert np.abs(more).max() < 4 * np.abs(TRAIN.f).max()
    assert (more == spanbench.next_inputs(TRAIN, 30)).all()
    assert (more != spanbench.next_inputs(TRAIN, 30, seed=1)).any()


def test_they_are_valid_and_in_the_users_axes():
    nu = np.random.default_rng(0).uniform(1, 2, (200, 1))
    channels = [np.exp(waves(200, 0)), waves(200, 1) > 0, 1e-4 * nu + 0 * X]
    train = spanbench.load(
        f=np.stack(channels, axis=1), axes="sample,channel,x", parameters={"dt": nu[::-1, 0]}
    )
    more = spanbench.next_inputs(train, 20)
    positive, levels, uniform = more.inputs.swapaxes(0, 1)
    assert positive.min() > 0 and set(levels.ravel()) == {0, 1}
    assert uniform.min() > 0 and not np.ptp(uniform, axis=1).any()
    assert more.parameters["dt"].shape == (20,) and more.parameters["dt"].min() > 0


def test_a_viscosity_in_flat_rows_stays_one_and_a_fill_value_is_ignored():
    rows = np.hstack([waves(200, 0), np.random.default_rng(0).uniform(1e-4, 2e-4, (200, 1))])
    rows[7, 3] = -999999
    more = spanbench.next_inputs(rows, 20)
    assert 0 < more[:, -1].min() < more[:, -1].max() < 1e-3 and np.abs(more).max() < 50


@pytest.mark.parametrize(
    "options",
    [
        {"f": waves(3, 0), "axes": "sample,x"},
        {"f": 1 + waves(30, 0)[:, :1] ** 2, "axes": "sample,x"},
        {"f": waves(30, 0) * (X > 0.3), "axes": "sample,x"},
        {"f": waves(30, 0), "x_f": np.random.default_rng(0).random((32, 2)), "axes": "sample,x"},
        {"trajectories": waves(30, 0).cumsum(axis=0)[None], "axes": "sample,time,x"},
    ],
)
def test_small_and_unusual_sets(options):
    train = spanbench.load(**options)
    more = spanbench.next_inputs(train, 4)
    assert more.shape == (4, train.f.shape[1]) and np.isfinite(more).all()
    assert not more[:, ~train.f.any(axis=0)].any()


def test_from_a_pool_come_unfamiliar_ones_that_differ():
    new = waves(5, 2, most=8)
    pool = np.vstack([TRAIN.f, new[[0] * 100], new, np.full((1, 32), np.nan)])
    picked = spanbench.next_inputs(TRAIN, 5, pool=pool)
    assert sorted(map(tuple, picked)) == sorted(map(tuple, new))
    with pytest.raises(
        InputError, match="the pool has 5 finite inputs within the limits, and count is 6"
    ):
        spanbench.next_inputs(TRAIN, 6, pool=new)


def test_symmetries_lead_to_where_the_model_is_wrong():
    def model(f):
        return f + np.maximum(f.mean(axis=1, keepdims=True), 0) * np.sin(2 * np.pi * X)

    def share_wrong(**options):
        return np.mean(spanbench.next_inputs(TRAIN, 30, **options).mean(axis=1) > 0.01)

    assert share_wrong(model=model, symmetries=["translate"]) > 0.9 > 0.7 > share_wrong()


def test_a_stated_kind_overrules_the_inferred_one():
    positive = 0.1 + TRAIN.f - TRAIN.f.min()
    assert spanbench.next_inputs(positive, 30).min() > 0
    assert spanbench.next_inputs(positive, 30, kinds={0: "free"}).min() < 0
