"""What people have, as the audit meets it: each kind gives what the plain arrays give."""

import pickle
from pathlib import Path

import h5netcdf
import h5py
import numpy as np
import pytest
import xarray
from numpy.testing import assert_allclose, assert_array_equal

import spanbench
from auditing import audit, refusal, suggested
from spanbench.readers.pairs import read_pairs
from spanbench.readers.queries import read_queries

pytestmark = pytest.mark.slow  # nearly all write the audit's page
RNG = np.random.default_rng(0)
F = RNG.normal(size=(40, 12))


@pytest.fixture(autouse=True)
def in_a_new_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def green(key):
    with np.load("out/green.npz") as arrays:
        return arrays[key]


@pytest.mark.parametrize(
    ("axes", "shape"),
    [("sample,y,x", (6, 6)), ("sample,channel,x", (2, 18)), ("sample,channel,y,x", (2, 3, 6))],
)
def test_flat_rows_in_and_out_follow_the_datas_axes(axes, shape):
    basis = RNG.normal(size=(5, 36))
    f = RNG.normal(size=(60, 3)) @ basis[:3]
    np.savez("a.npz", f=f.reshape(60, *shape), u=2 * f.reshape(60, *shape))
    np.savetxt("q.csv", [f[0], f[1] + basis[3]], delimiter=",")
    outside = audit(f"a.npz --axes {axes} --query q.csv").queries("outside")
    assert outside[0] < 1e-12 and outside[1] > 0.01
    assert np.abs(suggested() @ basis[:3].T).max() < 1e-6


@pytest.mark.parametrize(
    ("axes", "keys"),
    [("y,x", "y,x"), ("y,x", "x,y"), ("y,x", "lat,lon"), ("y,x", "YY,XX"), ("y,x", "XX,YY")],
)
def test_the_coordinates_of_a_square_grid_stay_with_their_axes(axes, keys):
    x, y = np.arange(5.0), 10 + np.arange(5.0) ** 2
    xx, yy = np.meshgrid(x, y)
    f = (xx + 100 * yy) * np.ones((3, 1, 1))
    np.savez("a.npz", f=f, u=f, x=x, y=y, lon=x, lat=y, XX=xx, YY=yy)
    pairs = read_pairs(Path("a.npz"), axes=f"sample,{axes}", x_f=keys)
    assert_array_equal(pairs.f[0], pairs.x @ [1, 100])


@pytest.mark.parametrize(
    ("name", "engine"), [("a.nc", "h5netcdf"), ("a.nc", "scipy"), ("a.h5", "h5netcdf")]
)
@pytest.mark.parametrize(
    ("value", "attributes"),
    [(9.969209968386869e36, {}), (-999, {"valid_range": [-10.0, 10.0]}), (50, {"valid_max": 10})],
)
def test_netcdf_values_that_are_not_data(name, engine, value, attributes):
    f = F.astype(np.float32)
    f[7, 3] = value
    data = xarray.Dataset({"f": (("sample", "x"), f, attributes), "u": (("sample", "x"), F)})
    data.to_netcdf(name, engine=engine, encoding={"f": {"_FillValue": None}})
    assert "index [7, 3]" in refusal(f"{name} --axes sample,x")


def test_a_valid_range_of_packed_integers_is_in_their_units():
    with h5netcdf.File("a.nc", "w") as file:
        file.dimensions = {"sample": 3, "x": 2}
        packed = file.create_variable(
            "f", ("sample", "x"), "i2", data=[[90, 101], [80, 200], [70, 300]]
        )
        packed.attrs.update(scale_factor=10.0, valid_range=np.int16([0, 100]))
    assert_array_equal(read_pairs(Path("a.nc"), u="f").f, [[900, 0], [800, 0], [700, 0]])


def test_a_complex_map_is_linear_in_its_two_parts():
    z = RNG.normal(size=(80, 12, 2)) @ [1, 1j]
    np.savez("a.npz", f=z, u=1j * z)
    np.savez("q.npz", f=z[:3])
    done = audit("a.npz --axes sample,x --query q.npz")
    assert done.record["linear"] and done.queries("covered").tolist() == [True] * 3
    assert_allclose(green("matrix"), np.kron(np.eye(12), [[0, -1], [1, 0]]), atol=1e-12)


@pytest.mark.parametrize(
    "words",
    ["--f a.npy,b.npy --u b.npy --axes sample,x", "--trajectories a.npy,b.npy --axes time,x"],
)
def test_channels_in_several_files_on_a_mesh_whose_z_is_constant(words):
    points = np.column_stack([RNG.uniform(size=(12, 2)), np.zeros(12)])
    for name, values in {"a": F, "b": F[::-1] ** 2, "pts": points}.items():
        np.save(name, values)
    done = audit(f"{words} --x-f pts.npy --query a.npy,b.npy", render=True)
    assert done.record["channels"][0] == 2 and "every z is 0" in done.said
    assert_array_equal(green("x_f"), points[:, :2])
    assert len(done.record["queries"]) == 40 and done.queries("outside")[:39].max() < 1e-20


def test_a_field_in_3d():
    f = RNG.normal(size=(90, 3, 4, 5))
    np.savez("a.npz", f=f, u=f.cumsum(axis=3))
    done = audit("a.npz --axes sample,x,y,z --length 1,2,3 --first 50", render=True)
    assert done.record["linear"] is None
    done = audit("a.npz --axes sample,x,y,z --length 1,2,3", render=True)
    assert done.record["linear"] and green("weights").sum() == pytest.approx(6)


STATES = RNG.normal(size=(7, 3, 4, 5, 2))


@pytest.mark.parametrize(
    "queries",
    [
        {"s": STATES[:2]},
        {"s": STATES[:2].reshape(6, 4, 5, 2)},
        {"f": STATES[:2].reshape(6, -1)},
        {"s": STATES[0, 0]},
        {"anything": STATES[0, 0].ravel()},
    ],
)
def test_queries_for_trajectories_in_any_layout(queries):
    np.savez("a.npz", s=STATES)
    np.savez("q.npz", **queries)
    options = {"trajectories": "s", "axes": "sample,time,x,y,channel"}
    rows = read_queries(Path("q.npz"), read_pairs(Path("a.npz"), **options), **options).rows
    assert_array_equal(rows.ravel(), next(iter(queries.values())).ravel())


@pytest.mark.parametrize(
    ("words", "queries"),
    [
        ("a --axes x,time", {"f": F[:5]}),
        ("a --axes x,time", {"a": F[:5].T}),
        ("a,b --axes x,time", {"a": F[:5].T, "b": 2 * F[:5].T}),
        ("a,b --axes x,time", {"a": F[:5], "b": 2 * F[:5]}),
        ("a,b --axes x,time", {"f": np.stack([F, 2 * F], -1)[:5].reshape(5, -1)}),
        ("a --axes x,time", {f"query{n}": F[n] for n in range(5)}),
    ],
)
def test_trajectory_queries_a_row_each_or_under_several_keys(words, queries):
    np.savez("a.npz", a=F[:9].T, b=2 * F[:9].T)
    np.savez("q.npz", **queries)
    outside = audit(f"a.npz --trajectories {words} --query q.npz").queries("outside")
    assert len(outside) == 5 and outside.max() < 1e-20


@pytest.mark.parametrize("points", [24, 12, 48])
def test_queries_follow_the_datas_stride_and_period(points):
    def waves(count):
        x = np.arange(count) * 2 * np.pi / count
        return np.array([np.sin(x), np.cos(x), np.sin(2 * x)])

    f = F[:, :3] @ waves(24)
    np.savez("a.npz", f=f, u=f**2)
    np.savez("q.npz", f=waves(points))
    done = audit("a.npz --axes sample,x --periodic --stride 2 --first 30 --query q.npz")
    assert (done.record["samples"], done.record["points_f"]) == (30, 12)
    assert len(done.queries("outside")) == 3 and done.queries("outside").max() < 1e-20


def test_netcdf_groups_and_text_coordinates():
    x, f = np.linspace(2, 3, 6), F.reshape(40, 2, 6)
    xarray.Dataset(coords={"position": x}).to_netcdf("a.nc", engine="h5netcdf")
    labels = {"field": ["vx", "vy"], "shot": [f"shot {n}" for n in range(40)]}
    dims = ("shot", "field", "position")
    inner = xarray.Dataset({"f": (dims, f), "u": (dims, 2 * f)}, labels)
    inner.to_netcdf("a.nc", mode="a", group="rig/day1", engine="h5netcdf")
    done = audit("a.nc --f rig/day1/f --u /rig/day1/u")
    assert (done.record["samples"], done.record["channels"]) == (40, [2, 2])
    assert_array_equal(green("x_f"), x)


def test_the_audit_takes_a_pattern_as_one_file():
    for start in (0, 20):
        states = xarray.DataArray(F[start:][:20], {"time": start + np.arange(20)}, ("time", "x"))
        states.rename("s").to_netcdf(f"a{start}.nc", engine="h5netcdf")
    assert audit("a*.nc --trajectories s").record["samples"] == 39


def test_text_along_the_points_is_no_coordinate():
    dims, names = ("sample", "station"), {"station": list("abcdefghijkl")}
    xarray.Dataset({"f": (dims, F), "u": (dims, 2 * F)}, names).to_netcdf("a.nc", engine="h5netcdf")
    assert "12 points, no coordinates" in audit("a.nc").said


def test_a_constant_land_mask():
    land = np.tri(6, 5, -3, dtype=bool)
    f = np.where(land, np.nan, RNG.normal(size=(70, 6, 5)))
    np.savez("a.npz", f=f, u=2 * f)
    np.savez("q.npz", f=f[0])
    done = audit("a.npz --axes sample,x,y --length 1 --query q.npz")
    assert "6 points are missing" in done.said and "The data is enough" in done.said
    assert done.record["undetermined_columns"] == 0
    assert_allclose(green("matrix"), np.diag(2.0 * ~land.ravel()), atol=1e-12)
    audit("a.npz --axes sample,x,y --first 10")
    assert not suggested()[:, land.ravel()].any()
    f[5, 0, 0] = np.nan
    np.savez("q.npz", f=f[5])
    assert "NaN" in refusal("a.npz --axes sample,x,y --query q.npz")
    np.savez("a.npz", f=f, u=f)
    assert "index [5, 0, 0]" in refusal("a.npz --axes sample,x,y")


@pytest.mark.parametrize("axes", [None, "sample,time,x,y,channel", "sample,time,x,y"])
def test_the_wells_tensors_and_constant_fields(axes):
    fields = {
        "t0_fields/speed": RNG.normal(size=(3, 5, 6)),
        "t0_fields/pressure": RNG.normal(size=(3, 4, 5, 6)),
        "t1_fields/velocity": RNG.normal(size=(3, 4, 5, 6, 2)),
        "t2_fields/stress": RNG.normal(size=(3, 4, 5, 6, 2, 2)),
    }
    with h5py.File("a.hdf5", "w") as file:
        file.update(fields | {"dimensions/x": np.arange(5.0), "dimensions/y": np.arange(6.0)})
        file["dimensions"].attrs["spatial_dims"] = ["x", "y"]
        for key in fields:
            file[key].attrs.update(sample_varying=True, time_varying="speed" not in key)
    pairs = read_pairs(Path("a.hdf5"), trajectories=",".join(fields), axes=axes)
    fields["t0_fields/speed"] = fields["t0_fields/speed"][:, None].repeat(4, axis=1)
    states = np.concatenate([each.reshape(3, 4, 30, -1) for each in fields.values()], axis=-1)
    assert_array_equal(pairs.u, states[:, 1:].reshape(9, -1))
    assert pairs.x.max(axis=0).tolist() == [4, 5]


@pytest.mark.parametrize(
    ("name", "start", "words"),
    [
        ("a.nc", b"GRIB" + bytes(99), "GRIB"),
        ("a.mat", b"# Created by Octave 8.4\n# name: f\n" * 9, "Octave"),
        ("a.npy", pickle.dumps([1.0]), "of another format"),
        ("a.h5", b"version https://git-lfs.github.com/spec/v1\n", "git-lfs"),
        ("a.npz", b"\n<!DOCTYPE html>" + bytes(200), "html"),
        ("a.parquet", b"PAR1", ".parquet files are not read"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_file_of_another_format_shows_what_it_is(name, start, words):
    Path(name).write_bytes(start)
    assert words in refusal(name)


def test_a_long_table_with_channels_and_a_parameter():
    rows = [f"{n},{x},{F[n, x]},{2 * F[n, x]},{n / 10}" for n in range(5) for x in range(12)]
    Path("a.csv").write_text("\n".join(["sample,x,vx,vy,Nu", *rows]))
    data = spanbench.load(
        "a.csv", f="vx,vy", parameters={"nu": "Nu"}, first=4, stride=2, periodic=True
    )
    assert_array_equal(data.inputs, np.stack([F, 2 * F], axis=-1)[:4, ::2])
    assert_array_equal(data.parameters["nu"], np.arange(4) / 10)
    assert data.layout_f.grid.periods == (12,)
