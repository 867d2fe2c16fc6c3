"""Which values count, how much, and under what name."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from weather import weather

import spanbench
from spanbench.errors import InputError

RNG = np.random.default_rng(0)
U = 3 + RNG.uniform(size=(8, 5, 6))
LAND = np.tri(5, 6, -2, dtype=bool)


def load(u=U, **options):
    return spanbench.load(**{"f": U, "u": u, "axes": "sample,y,x"} | options)


def test_weights_and_masks_follow_the_users_axes():
    areas = RNG.uniform(size=(5, 6))
    for shape in ((5, 6), (30,)):
        data = load(weights=areas.reshape(shape), mask=~LAND.reshape(shape))
        assert_allclose((data.u * data.mask) @ data.weights, (U * areas * ~LAND).sum(axis=(1, 2)))
        assert len(data.mask) == 1
        assert_array_equal(data.input_weights, data.weights)
    assert_array_equal(load(x_u=[np.arange(5) ** 2, np.arange(6)], weights="equal").weights, 1)
    assert_allclose(load(weights=areas, stride={"x": 2}).weights, 2 * areas[:, ::2].T.ravel())


def test_a_mask_and_weights_by_the_names_of_their_axes():
    t = weather().t
    data = spanbench.load(trajectories=t, weights=t.lat**2, mask=(t > 280).transpose())
    assert_array_equal(data.weights, np.tile(t.lat**2, 12))
    assert_array_equal(data.layout_u.arrange(data.mask), t[1:] > 280)


def test_missing_values_may_differ_by_channel_and_by_sample():
    u = np.stack([U, np.where(LAND, np.nan, U)], axis=-1)
    data = load(u, u_axes="sample,y,x,channel")
    assert_array_equal(data.layout_u.arrange(data.mask)[0], np.isfinite(u[0]))
    obstacles = np.where(RNG.uniform(size=U.shape) < 0.2, np.nan, U)
    data = load(obstacles)
    assert_array_equal(data.layout_u.arrange(data.mask), np.isfinite(obstacles))
    assert_array_equal(data.outputs, np.nan_to_num(obstacles))


@pytest.mark.parametrize("how", ["all of one", "part of one", "spreading", "huge", "infinite"])
def test_a_run_that_blew_up_is_no_mask(how):
    u = np.where(LAND, np.nan, U)
    if how == "spreading":
        for time in range(1, 8):
            u[time].flat[:time] = np.nan
    elif how == "huge":
        u[np.arange(8), 0, np.arange(8) % 6] = np.nan
        u[3, 1, 4] = 1e30
    else:
        u[3, : 5 if "all" in how else 1] = np.inf if how == "infinite" else np.nan
    with pytest.raises(InputError, match="infinity" if how == "infinite" else "blew up"):
        spanbench.load(trajectories=u, axes="time,y,x")
    if how == "part of one":
        for mask in ("finite", np.isfinite(u)):
            data = spanbench.load(trajectories=u, axes="time,y,x", mask=mask)
            assert_array_equal(data.layout_u.arrange(data.mask), np.isfinite(u[1:]))


def test_the_times_of_a_solution_share_their_channels_name():
    u = RNG.normal(size=(8, 2, 5, 6, 3))
    data = load(u, u_axes="sample,channel,y,x,time", channels=["h", "v"])
    assert data.layout_u.named_channels() == {"h": [0, 2, 4], "v": [1, 3, 5]}
    assert_array_equal(data.layout_u.fields(data.u)[..., 1::2], u[:, 1].transpose(0, 2, 1, 3))
    assert_array_equal(data.outputs, u, strict=True)
    assert_array_equal(data.layout_u.read(u, "u"), data.u)
    lone = load(u[:, 0], u_axes="sample,y,x,time")
    assert lone.layout_u.named_channels() == {"u": [0, 1, 2]}


def test_names_come_from_keys_and_a_complex_field_is_one(tmp_path):
    np.savez(tmp_path / "a.npz", k=U, p=U, wave=U * 1j + 1, n=np.arange(8, dtype="u1"))
    parameters = {"n": "n", "metal": ["tin", "lead"] * 4}
    data = spanbench.load(
        tmp_path / "a.npz", f="k", u="p,wave", axes="sample,x,y", parameters=parameters
    )
    assert (data.layout_f.names, data.layout_u.names) == (("k",), ("p", "p", "wave", "wave"))
    assert [values.dtype.kind for values in data.parameters.values()] == ["i", "U"]
    assert load().layout_u.names == ()


def test_weights_and_a_mask_as_columns(tmp_path):
    rows = [f"{n},{x},{U[n, 0, x]},1,{x + 1},{int(x > 0)}" for n in range(3) for x in range(4)]
    (tmp_path / "a.csv").write_text("\n".join(["sample,x,f,u,Area,wet", *rows]))
    data = spanbench.load(tmp_path / "a.csv", weights="area", mask="wet")
    assert_array_equal([data.weights, *data.mask], [[1, 2, 3, 4], [0, 1, 1, 1]])


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"weights": -np.ones((5, 6))}, "not negative"),
        ({"weights": np.ones((6, 5))}, "a value for each"),
        ({"weights": U}, "one number for each point"),
        ({"mask": U}, "True and False"),
        ({"mask": np.zeros((5, 6), bool)}, "no point counts"),
        ({"channels": "h,v"}, "each of 1 channel"),
    ],
)
def test_bad_options(options, words):
    with pytest.raises(InputError, match=words):
        load(**options)
