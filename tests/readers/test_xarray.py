"""Labelled data gives the numbers that xarray and netCDF4 give, with its names and units."""

import json
from pathlib import Path

import h5py
import netCDF4
import numpy as np
import pytest
import xarray
from numpy.testing import assert_allclose, assert_array_equal
from weather import weather

import spanbench
from spanbench.errors import InputError

RNG = np.random.default_rng(0)
WEATHER = weather()


@pytest.fixture(autouse=True)
def in_a_new_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def saved(data, name):
    if name.endswith(".zarr"):
        data.to_zarr(name, consolidated=False, zarr_format=2 if "2" in name else 3)
    else:
        data.to_netcdf(name, format="NETCDF3_64BIT" if "3" in name else "NETCDF4", engine="netcdf4")
    return name


@pytest.mark.parametrize("name", ["Dataset", "DataArray", "a.nc", "3.nc", "a.zarr", "2.zarr"])
def test_a_map_with_levels(name):
    source = {"Dataset": WEATHER, "DataArray": WEATHER.z}.get(name)
    data = spanbench.load(saved(WEATHER, name) if source is None else source, trajectories="z")
    assert_array_equal(data.inputs, WEATHER.z[:-1], strict=False)
    assert_array_equal(data.outputs, WEATHER.z[1:], strict=False)
    grid = data.layout_u.grid
    assert (grid.names, grid.periods) == (("longitude", "latitude"), (360, 0))
    assert data.layout_u.names == ("z_500", "z_850")
    assert data.meta["time_step"] == 6
    units = data.meta["units"]
    assert (units["z_850"], units["time"], units["latitude"]) == (
        "m**2 s**-2",
        "h",
        "degrees_north",
    )
    mean = WEATHER.z[1, 0].weighted(np.cos(np.radians(WEATHER.lat))).mean()
    assert np.average(data.u[0, ::2], weights=data.weights) == pytest.approx(float(mean))
    json.dumps(data.meta)  # the workflow stores it


def test_levels_may_be_an_axis_of_points():
    data = spanbench.load(WEATHER, trajectories="z", axes="time,z,y,x")
    assert (data.channels, data.layout_u.grid.shape) == ((1, 1), (12, 6, 2))


def test_variables_are_joined_by_the_names_of_their_axes():
    square = WEATHER.isel(lon=slice(6))
    square = square.assign(turned=square.t.transpose("time", "lon", "lat"), hills=square.t[0].T * 2)
    data = spanbench.load(square, trajectories=["t", "turned", "hills", "z"])
    assert data.layout_u.names == ("t", "turned", "hills", "z_500", "z_850")
    assert_array_equal(data.inputs[:, 1], square.t[:-1])
    assert_array_equal(data.inputs[3, 2], 2 * square.t[0])
    assert_array_equal(data.inputs[:, 3:], square.z[:-1])
    assert not any(data.layout_u.grid.periodic)


def test_f_and_u_with_unknown_axes_in_two_orders():
    f = xarray.DataArray(RNG.normal(size=(3, 9, 9)), dims=("sample", "row", "column"))
    for axes in (None, "sample,x,y"):
        data = spanbench.load(f=f, u=f.transpose("sample", "column", "row"), axes=axes)
        assert_array_equal(data.f, data.u)


def test_channels_on_other_coordinates_are_refused():
    saved(WEATHER.t, "t.nc"), saved(WEATHER.t.rename("s")[:, ::-1], "s.nc")
    with pytest.raises(InputError, match="other coordinates along 'lat'"):
        spanbench.load(trajectories="t.nc,s.nc")


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    ("kind", "attributes"),
    [
        ("i2", {"scale_factor": 0.5, "add_offset": 3.0, "missing_value": np.int16(7)}),
        ("i2", {"scale_factor": 0.5, "missing_value": 1e20}),
        ("i2", {"scale_factor": 0.5}),
        ("i2", {}),
        ("i2", {"_Unsigned": "true", "scale_factor": 2.0}),
        ("i2", {"_Unsigned": "true", "valid_range": np.int16([1, -5])}),
        ("i2", {"scale_factor": 0.1, "add_offset": 9.0, "valid_range": np.int16([0, 7])}),
        ("f4", {"valid_min": np.float32(0)}),
    ],
)
@pytest.mark.parametrize("is_opened", [False, True])
def test_values_are_decoded_as_netcdf4_does(kind, attributes, is_opened):
    with netCDF4.Dataset("a.nc", "w") as file:
        file.createDimension("sample", 2), file.createDimension("x", 6)
        variable = file.createVariable("u", kind, ("sample", "x"))
        variable[:] = np.tile([0, 7, -32767, -2, 5, 100], (2, 1))
        variable.setncatts(attributes)
    with netCDF4.Dataset("a.nc") as file:
        expected = file["u"][:]
    with xarray.open_dataset("a.nc", engine="h5netcdf") as opened:
        data = spanbench.load(opened if is_opened else "a.nc", f="u", u="u")
    assert_allclose(data.u, expected.filled(0), rtol=1e-6)
    assert_array_equal(
        True if data.mask is None else data.mask[0], ~np.ma.getmaskarray(expected)[0]
    )


def test_a_nan_fill_on_integers_masks_nothing():
    with h5py.File("a.h5", "w") as file:
        file["f"] = np.arange(12, dtype="i2").reshape(3, 4)
        file["f"].attrs.update(_FillValue=np.nan, scale_factor=0.5)
    assert_array_equal(spanbench.load("a.h5", samples="rows").f.ravel(), np.arange(12) / 2)


def test_a_valid_range_that_may_be_out_of_date_is_a_question():
    with pytest.raises(InputError, match="outside its valid range"):
        spanbench.load(trajectories=(WEATHER.t - 280).assign_attrs(valid_min=0.0))


def test_bounds_and_areas_are_weights_and_no_data():
    edges = np.array([-90, -50, -30, 0, 30, 70, 90.0])
    data = WEATHER[["t"]].assign(
        lat_bnds=(("lat", "nv"), np.c_[edges[:-1], edges[1:]]),
        lon_bnds=(("lon", "nv"), WEATHER.lon.values[:, None] + [-15, 15]),
    )
    data = data.assign_coords(
        lat=data.lat.assign_attrs(bounds="lat_bnds"), lon=data.lon.assign_attrs(bounds="lon_bnds")
    )
    bands = np.diff(np.sin(np.radians(edges))) * np.pi / 6
    assert_allclose(spanbench.load(trajectories=saved(data, "a.nc")).weights, np.tile(bands, 12))
    data["area"] = data.t[0].drop_vars("time").copy(data=RNG.uniform(size=(6, 12)))
    data["t"] = data.t.assign_attrs(cell_measures="area: area")
    assert_array_equal(spanbench.load(saved(data, "b.nc")).weights, data.area.T.values.ravel())


def test_a_bent_ocean_grid_with_depths():
    i, j = np.meshgrid(np.arange(0, 360, 5.0), np.linspace(-30, 30, 31))
    coords = {
        "TLONG": (("j", "i"), (i + j) % 360, {"units": "degrees_east"}),
        "TLAT": (("j", "i"), j, {"units": "degrees_north"}),
        "depth": ("depth", np.arange(10) * 5.0, {"units": "m"}),
        "i": np.arange(72),
        "j": np.arange(31),
    }
    values = RNG.normal(size=(3, 10, 31, 72))
    heat = xarray.DataArray(values, coords, ("time", "depth", "j", "i"), "heat")
    data = spanbench.load(trajectories=heat)
    assert_array_equal(data.inputs, values[:-1])
    assert data.layout_u.names[1] == "heat_5"
    assert data.weights.sum() == pytest.approx(2 * np.pi, rel=0.01)


def test_a_longitude_that_repeats_its_end_and_one_in_radians():
    closed = WEATHER.t.pad(lon=(0, 1), mode="wrap").assign_coords(lon=np.arange(0, 361, 30))
    plain, data = (spanbench.load(trajectories=each) for each in (WEATHER.t, closed))
    assert_array_equal(data.u, plain.u)
    assert_array_equal(data.outputs, closed[1:])
    radians = {name: np.radians(WEATHER[name].values) for name in ("lat", "lon")}
    assert_allclose(
        spanbench.load(trajectories=WEATHER.t.assign_coords(radians)).weights, plain.weights
    )
    assert not any(spanbench.load(trajectories=closed, periodic=False).layout_u.grid.periodic)


def test_a_gap_in_time_starts_a_new_trajectory():
    series = weather(times=8).t.rename(time="valid_time")
    for order in (1, -1):
        data = spanbench.load(trajectories=series[[0, 1, 2, 5, 6, 7][::order]])
        assert_array_equal(data.trajectory, [0, 0, 1, 1])
        assert_array_equal(data.inputs, series[[0, 1, 5, 6]])
        assert_array_equal(data.outputs, series[[1, 2, 6, 7]])
    with pytest.raises(InputError, match="times are uneven"):
        spanbench.load(trajectories=weather(times=17).t[[0, 1, 2, 4, 8, 16]])


@pytest.mark.parametrize("calendar", ["standard", "noleap"])
def test_months_are_even_steps(calendar):
    months = xarray.date_range("2001-01", periods=6, freq="MS", calendar=calendar)
    data = WEATHER.assign_coords(time=months)
    for source in (data, saved(data, "a.nc")):
        loaded = spanbench.load(source, trajectories="t")
        assert loaded.count == 5 and loaded.meta["time_step"] == pytest.approx(24 * 151 / 5)


def test_files_of_one_series_are_joined_in_order_of_time():
    series = weather(times=9).assign(sea=WEATHER.lat > 0)
    for name, times in {"b": slice(3), "a": slice(3, 7), "c": slice(7, 9)}.items():
        for key in ("t", "z"):
            saved(series[[key, "sea"]].isel(time=times), f"{key}_{name}.nc")
    data = spanbench.load("*.nc", trajectories="t,z", first=8, stride={"time": 2})
    assert_array_equal(data.outputs[:, 0], series.t[2:8:2])
    assert data.meta["time_step"] == 12
    assert spanbench.load("t_*.nc", trajectories="t", mask="sea").mask.mean() == 0.5
    saved(series.isel(time=slice(7, 9), lat=slice(None, None, -1))[["t"]], "t_c.nc")
    with pytest.raises(InputError, match="'lat' must be the same in all files"):
        spanbench.load("t_*.nc", trajectories="t")


def test_files_with_the_same_times_are_members_and_snapshots_are_times():
    for number in range(3):
        member = (WEATHER[["t"]] + number).isel(time=slice(6 - number))
        saved(member.assign(gain=number), f"member{number}.nc")
        saved(WEATHER[["t"]].isel(time=2 - number), f"at{number}.nc")
    data = spanbench.load("member*.nc", trajectories="t", parameters={"gain": "gain"})
    assert_array_equal(data.parameters["gain"], np.repeat([0, 1, 2], [5, 4, 3]), strict=True)
    assert_array_equal(data.outputs[-1], WEATHER.t[3] + 2)
    assert_array_equal(spanbench.load("at*.nc", trajectories="t").outputs, WEATHER.t[1:3])


def test_a_dataset_of_designs():
    data = spanbench.load(WEATHER.assign(k=WEATHER.t[:, 0, 0]), parameters=["k"], u="t")
    assert_array_equal(data.inputs[:, 0], WEATHER.t[:, 0, 0])
    assert_array_equal(data.outputs, WEATHER.t)


def test_a_zarr_store_that_names_pickle_is_refused():
    header = Path(saved(WEATHER, "2.zarr"), "lat/.zarray")
    header.write_text(json.dumps(json.loads(header.read_text()) | {"filters": [{"id": "pickle"}]}))
    with pytest.raises(InputError, match="can run code"):
        spanbench.load("2.zarr", trajectories="t")


def the_well(name, viscosity, samples):
    """A square grid with as many times as points, so that no shape tells the axes apart."""
    arrays = {
        "t0_fields/density": RNG.normal(size=(samples, 4, 4, 4)),
        "t0_fields/profile": RNG.normal(size=(samples, 4, 4)),
        "t1_fields/velocity": RNG.normal(size=(samples, 4, 4, 4, 2)),
        "scalars/forcing": RNG.normal(size=4),
        "scalars/viscosity": np.float64(viscosity),
    }
    with h5py.File(name, "w") as file:
        file.update(arrays | {f"dimensions/{dim}": np.arange(4) / 4 for dim in ("time", "x", "y")})
        file["dimensions"].attrs["spatial_dims"] = ["x", "y"]
        for key in arrays:
            file[key].attrs.update(sample_varying="fields" in key, time_varying="visc" not in key)
        file["t0_fields/profile"].attrs["dim_varying"] = [False, True]
        for dim, kind in {"x": "PERIODIC", "y": "WALL"}.items():
            condition = file.create_group(f"boundary_conditions/{dim}")
            condition.attrs.update(bc_type=kind, associated_dims=[dim])
    return arrays


def test_files_of_the_well():
    a, b = the_well("a.hdf5", 0.1, 4), the_well("b.hdf5", 0.2, 2)
    parameters = {"nu": "scalars/viscosity", "forcing": "scalars/forcing"}
    keys = "t0_fields/profile,t0_fields/density,t1_fields/velocity,scalars/forcing"
    data = spanbench.load("*.hdf5", trajectories=keys, parameters=parameters)
    assert data.layout_u.names == ("profile", "density", "velocity_x", "velocity_y", "forcing")
    assert (data.layout_u.grid.periods, data.meta["time_step"]) == ((1, 0), 0.25)
    assert_array_equal(data.inputs[:3, 2, :, 0], a["t0_fields/profile"][0, :3])
    assert_array_equal(data.outputs[-3:, ..., 2:4], b["t1_fields/velocity"][-1, 1:])
    assert_array_equal(data.parameters["nu"], np.repeat([0.1, 0.2], [12, 6]))
    forcing = np.r_[np.tile(a["scalars/forcing"][:3], 4), np.tile(b["scalars/forcing"][:3], 2)]
    assert_array_equal(data.parameters["forcing"], forcing)
    assert_array_equal(data.inputs[:, 1, 3, 4], forcing)
    alone = spanbench.load(
        "a.hdf5", trajectories="t0_fields/density", parameters=["scalars/forcing"]
    )
    assert_array_equal(alone.parameters["forcing"], forcing[:12])


@pytest.mark.parametrize("option", ["parameters", "x_f", "weights", "mask"])
def test_the_size_limit_holds_for_every_array(option):
    with h5py.File("a.h5", "w") as file:
        file["f"] = RNG.normal(size=(9, 30))
        file.create_dataset("big", (10**6, 10**6), "f8", chunks=True)
    given = {"k": "big"} if option == "parameters" else "big"
    with pytest.raises(InputError, match=r"'big' has shape \(1000000, 1000000\)"):
        spanbench.load("a.h5", axes="sample,x", **{option: given})
