"""`spanbench.load`: the user's arrays come back exactly, on the grid that they described."""

import subprocess
import sys
import tracemalloc
from itertools import permutations, product

import h5py
import numpy as np
import pytest
import torch
import xarray
from numpy.testing import assert_allclose, assert_array_equal

import spanbench
from spanbench.errors import InputError
from spanbench.readers import limits

RNG = np.random.default_rng(0)
SIZES = {"sample": 9, "time": 4, "x": 6, "y": 5, "z": 3, "channel": 2}


def random(axes):
    return RNG.normal(size=[SIZES[axis] for axis in axes.split(",")])


def refusal(*path, **options):
    with pytest.raises(InputError) as caught:
        spanbench.load(*path, **options)
    return str(caught.value)


@pytest.fixture(autouse=True)
def in_a_new_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize(
    "names", ["sample,x", "sample,x,channel", "sample,x,y", "sample,x,y,z,channel"]
)
def test_every_order_of_axes_comes_back_and_gives_the_same_rows(names):
    names, ours = names.split(","), random(names)
    for order in permutations(range(len(names))):
        axes, theirs = tuple(names[axis] for axis in order), ours.transpose(order)
        data = spanbench.load(f=theirs, u=2 * theirs, axes=",".join(axes))
        assert data.layout_f.axes == axes
        assert_array_equal(data.inputs, theirs, strict=True)
        assert_array_equal(data.outputs, 2 * theirs, strict=True)
        assert_array_equal(data.f, ours.reshape(9, -1))


@pytest.mark.parametrize(
    ("shape", "axes", "expected"),
    [
        ((9, 6, 5), "sample,channel,x,y", (9, 1, 6, 5)),
        ((9, 6, 5), "sample,x,y,channel", (9, 6, 5, 1)),
        ((9, 1, 6), "sample,x", (9, 1, 6)),
        ((9, 6, 1), "sample,x", (9, 6, 1)),
        ((9, 4, 6), "sample,time,x", (9, 4, 6)),
        ((9, 6, 4), "sample,x,time", (9, 6, 4)),
        ((9, 4, 2, 6), "sample,time,channel,x", (9, 4, 2, 6)),
        ((9, 2, 6, 4), "sample,channel,x,time", (9, 2, 6, 4)),
        ((6, 5), "x,y", (1, 6, 5)),
    ],
)
def test_what_a_model_gets(shape, axes, expected):
    f = RNG.normal(size=shape)
    assert_array_equal(spanbench.load(f=f, axes=axes).inputs, f.reshape(expected), strict=True)


def test_keys_files_arrays_and_tensors_mix(capsys):
    f, x, nu = random("sample,x").astype(np.float32), np.linspace(2, 3, 6), np.arange(9.0)
    np.savez("a.npz", load=f, nu=nu)
    np.save("x.npy", x)
    u = torch.tensor(f, requires_grad=True) * 2
    data = spanbench.load("a.npz", f="load", u=u, x_f="x.npy", parameters={"nu": "nu", "k": 3})
    assert_array_equal(data.outputs, 2 * f)
    assert_array_equal(data.x, x)
    assert_array_equal([data.parameters["nu"], data.parameters["k"]], [nu, [3] * 9])
    assert data.precision == 2.0**-23
    printed = capsys.readouterr()
    assert "'load' (9, 6) as (sample, x): 9 samples, 6 points, on [2, 3]" in printed.err
    assert not printed.out


def test_inputs_alone_are_a_copy():
    f = random("sample,x")
    data, before = spanbench.load(f=f), f.copy()
    f[:] = 0
    assert data.u.shape == (9, 0) and data.layout_u is data.layout_f
    assert_array_equal(data.inputs, before)


def test_an_order_that_is_only_likely_is_a_question():
    f = np.zeros((120, 4, 128))
    for given in ({"f": f}, {"f": f, "u": f}, {"trajectories": f}):
        assert "sample,time,x" in refusal(**given)
    assert 'axes="sample,channel,x" or ' in refusal(f=f)


@pytest.mark.parametrize("axes", ["sample,time,x", "time,sample,channel,y,x", "x,sample,time"])
def test_trajectories_are_pairs_in_order(axes):
    names, states = axes.split(","), random(axes)
    data = spanbench.load(trajectories=states, axes=axes, parameters={"nu": np.arange(9)})
    assert data.layout_f.axes == tuple(names)
    assert_array_equal(data.trajectory, np.arange(9).repeat(3))
    assert_array_equal(data.parameters["nu"], data.trajectory)
    assert_array_equal(
        data.layout_f.arrange(data.f.reshape(9, 3, -1)), states.take(range(3), names.index("time"))
    )
    assert_array_equal(
        data.layout_u.arrange(data.u.reshape(9, 3, -1)),
        states.take(range(1, 4), names.index("time")),
    )


@pytest.mark.parametrize("axes", ["sample,time,x", "time,x"])
@pytest.mark.parametrize("source", ["list", "keys", "files"])
def test_trajectories_of_unequal_length(axes, source):
    runs = [RNG.normal(size=(2 + number % 4, 6)) for number in range(12)]
    with h5py.File("a.h5", "w") as file:
        for number, run in enumerate(runs):
            file[f"run{number}/u"], file[f"run{number}/nu"] = run, number
            np.save(f"run{number}.npy", run)
    given = {"list": runs, "keys": "*/u", "files": "run*.npy"}[source]
    data = spanbench.load(
        "a.h5", trajectories=given, axes=axes, parameters={"nu": "*/nu"}, first=11
    )
    assert_array_equal(data.inputs, np.vstack([run[:-1] for run in runs[:11]]))
    assert_array_equal(data.outputs, np.vstack([run[1:] for run in runs[:11]]))
    assert_array_equal(np.bincount(data.trajectory), [len(run) - 1 for run in runs[:11]])
    assert_array_equal(data.parameters["nu"], data.trajectory)


def test_a_complex_field_is_two_channels():
    z = random("sample,x") + 1j * random("sample,x")
    assert_array_equal(spanbench.load(f=z).inputs, np.stack([z.real, z.imag], axis=-1))
    data = spanbench.load(f=torch.tensor(z), axes="sample,channel,x")
    assert_array_equal(data.inputs, np.stack([z.real, z.imag], axis=1))


def test_periodic_axes_leave_out_their_end():
    grid = spanbench.load(f=random("sample,x"), periodic=True, length=3).layout_f.grid
    assert_allclose(grid.points, np.arange(6) / 2)
    assert_allclose(grid.weights, 0.5)
    for length in ((2, 3), "x=3,y=2"):
        data = spanbench.load(
            f=random("sample,y,x"), axes="sample,y,x", periodic="x", length=length
        )
        grid = data.layout_f.grid
        assert (grid.periods, grid.shape, grid.points.max(axis=0).tolist()) == (
            (3, 0),
            (6, 5),
            [2.5, 2],
        )
    given = spanbench.load(f=random("sample,x"), x_f=np.arange(6) - 3, periodic=True)
    assert given.layout_f.grid.periods == (6,)


def test_a_repeated_end_counts_once_and_comes_back_in_the_users_arrays():
    x = np.linspace(0, 2, 33)
    f = np.sin(np.pi * x + RNG.uniform(0, 6, size=(9, 1)))
    for more in ({"x_f": x}, {"length": 2}, {"x_f": x, "length": 2}):
        data = spanbench.load(f=f, u=f**2, periodic=True, stride=2, **more)
        assert_allclose([*data.x, *data.layout_u.grid.periods], x[::2])
        assert_allclose(data.u @ data.weights, 1)
        assert_allclose(data.inputs, f[:, ::2], atol=1e-12)
        assert_allclose(data.layout_f.points(), x[::2])
        assert_array_equal(data.layout_u.read(f[:, ::2] ** 2, "u"), data.u)
    assert "32 periodic points" in refusal(f=f, periodic=True, stride=3)
    assert spanbench.load(f=f, periodic=True, first="x=32").inputs.shape == (9, 32)
    assert spanbench.load(f=f, periodic=True, first="x=33").layout_f.size == 33


@pytest.mark.parametrize("kind", ["pulses", "pulses in the middle", "steps"])
def test_fields_that_are_flat_at_the_seam_do_not_pass_for_repeating(kind):
    def fields(x, count, seed):
        centres = np.random.default_rng(seed).uniform(size=(count, 1))
        centres = 0.4 + centres / 5 if "middle" in kind else centres
        distances = (x - centres + 0.5) % 1 - 0.5
        return np.sign(distances) if kind == "steps" else np.exp(-((distances / 0.05) ** 2))

    for count, seed in product((1, 3, 16, 100), range(25)):
        data = spanbench.load(f=fields(np.arange(64) / 64, count, seed), periodic=True)
        assert data.layout_f.size == 64
    if "middle" not in kind:
        data = spanbench.load(f=fields(np.linspace(0, 1, 65), 1000, 0), periodic=True)
        assert data.layout_f.size == 64


@pytest.mark.parametrize("points", ["scattered", "a grid", "in space"])
def test_a_list_of_points_stays_a_list(points):
    grid = np.stack(np.meshgrid([0, 1.0], [0, 1, 2], indexing="ij"), -1).reshape(6, 2)
    x = {
        "scattered": RNG.uniform(size=(6, 2)),
        "a grid": grid,
        "in space": RNG.uniform(size=(6, 3)),
    }
    f = random("sample,channel,x")
    data = spanbench.load(f=f, x_f=x[points], axes="sample,channel,x")
    assert_array_equal(data.inputs, f, strict=True)
    assert_array_equal(data.x, x[points])


def test_meshes_keep_their_rows_and_columns():
    x, y = np.meshgrid(np.arange(6.0), np.arange(5.0))
    f = (x + 10 * y) * np.ones((9, 1, 1))
    assert 'axes="sample,y,x"' in refusal(f=f, x_f=(x, y), axes="sample,x,y")
    for meshes in ((x, y), np.stack([x, y]), (x + y / 10, y - y / 100)):
        data = spanbench.load(f=f, x_f=meshes, axes="sample,y,x")
        assert_array_equal(data.inputs, f, strict=True)
        assert_allclose(data.f[0], data.x @ [1, 10], atol=1e-12)


def save_hdf5(path, values):
    with h5py.File(path, "w") as file:
        file["a"] = values


SAVERS = {
    "a.npy": np.save,
    "fortran.npy": lambda path, values: np.save(path, np.asfortranarray(values)),
    "a.npz": lambda path, values: np.savez(path, a=values),
    "a.h5": save_hdf5,
    "a.nc": lambda path, values: xarray.DataArray(values, name="a").to_netcdf(
        path, engine="h5netcdf"
    ),
    "classic.nc": lambda path, values: xarray.DataArray(values, name="a").to_netcdf(
        path, engine="scipy"
    ),
    "a.zarr": lambda path, values: xarray.DataArray(values, name="a").to_zarr(
        path, consolidated=False, encoding={"a": {"chunks": (10, 21, 1024)}}
    ),
    "a.pt": lambda path, values: torch.save({"a": torch.from_numpy(values)}, path),
}


@pytest.mark.slow
@pytest.mark.parametrize("name", SAVERS)
def test_a_part_is_read_without_the_rest(name):
    states = np.arange(1000 * 21 * 1024, dtype=np.float32).reshape(1000, 21, 1024)
    SAVERS[name](name, states)
    options = {"trajectories": "a", "axes": "sample,time,x", "periodic": True, "length": 2}
    spanbench.load(name, first=1, **options)  # for its imports
    tracemalloc.start()
    data = spanbench.load(name, first=20, stride={"time": 5, "x": 4}, **options)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    # These two are unpacked a block at a time.
    assert peak < states.nbytes / (2 if name in ("a.npz", "a.zarr") else 10)
    assert_array_equal(data.inputs, states[:20, :-1:5, ::4].reshape(-1, 256))
    assert_allclose(data.x, np.arange(256) / 128)


def test_first_counts_the_states_of_a_lone_trajectory():
    states = RNG.normal(size=(6, 20))
    data = spanbench.load(trajectories=states, axes="x,time", first=5, stride=2, x_f=np.arange(6))
    assert_array_equal(data.outputs, states[::2, 1:5].T)
    assert_array_equal(data.x, [0, 2, 4])


def test_a_refusal_for_size_gives_what_would_fit(monkeypatch):
    with h5py.File("a.h5", "w") as file:
        file.create_dataset("tensor", (10_000, 201, 1024), "f4", chunks=True)
    options = {"trajectories": "tensor", "axes": "sample,time,x"}
    assert "give first=607 or stride=32" in refusal("a.h5", **options)
    monkeypatch.setattr(limits, "MAX_VALUES", 10**6)
    assert "give first=38" in refusal("a.h5", stride=8, first=39, **options)
    assert len(spanbench.load("a.h5", stride=8, first=38, **options).f) == 38 * 200


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"periodic": "y"}, "some of x"),
        ({"length": -1}, "positive number"),
        ({"length": (1, 2)}, "one for each of x"),
        ({"x_f": np.arange(6), "length": 2}, "the coordinates span 5"),
        ({"x_f": np.arange(6) ** 2, "periodic": True}, "give its period"),
        ({"periodic": True, "stride": 4}, "such as 3 or 6"),
        ({"first": 0}, "from 1 up"),
        ({"stride": {"time": 2}}, "the axes are sample, x"),
        ({"parameters": {"nu": [1, 2]}}, "each of the 9 samples"),
        ({"parameters": {"nu": [np.nan] * 9}}, "NaN"),
        ({"u": np.ones((8, 6))}, "different numbers of samples"),
        ({"u": [np.ones(6)] * 8 + [np.ones(5)]}, "differ in shape"),
        ({"u": ["a.npy", "b.npy"]}, "Join them by commas"),
        ({"trajectories": np.ones((9, 4, 6))}, "either"),
    ],
)
def test_bad_options(options, words):
    assert words in refusal(f=random("sample,x"), **options)


@pytest.mark.slow
def test_nothing_heavy_is_needed():
    np.savez("a.npz", f=random("sample,x"))
    torch.save(torch.ones(3, 4), "a.pt")
    script = """
import sys
sys.modules.update(dict.fromkeys(["torch", "pandas", "scipy", "h5py", "xarray", "matplotlib"]))
import spanbench
spanbench.load("a.npz", axes="sample,x")
spanbench.load("a.pt")
"""
    said = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stderr
    assert "9 samples" in said and "a.pt: reading a .pt file needs torch" in said


def test_trajectories_of_unequal_length_take_weights():
    runs, areas = [RNG.normal(size=(times, 6)) for times in (3, 5)], np.arange(1.0, 7)
    data = spanbench.load(trajectories=runs, axes="time,x", weights=areas)
    assert_array_equal(data.weights, areas)


def test_masked_values_are_missing_however_the_arrays_are_given():
    u = np.ma.masked_equal(np.where(np.arange(30) == 4, -999, RNG.random((4, 30))), -999)
    data = spanbench.load(parameters={"k": np.arange(4)}, u={"h": u, "v": u}, axes="sample,x")
    assert_array_equal(data.mask[0], ~u.mask[0].repeat(2))
    x = [np.linspace(0, length, 30) for length in (1, 2, 3, 4)]
    data = spanbench.load(u=list(u), x_u=x, mask="finite")
    assert_array_equal(data.parts[0].mask[0], ~u.mask[0])
    assert "no usable value" in refusal(parameters=u[:, 3:6])
