"""Files as the field publishes them, and findings on data that invites a comforting answer."""

import json
import os
from contextlib import nullcontext
from pathlib import Path
from unittest.mock import patch

import h5py
import numpy as np
import pandas as pd
import pytest
import torch
import xarray
from numpy.testing import assert_allclose, assert_array_equal
from scipy.io import savemat
from scipy.io.matlab import MatlabObject
from typer.testing import CliRunner

import spanbench
from browser import faults
from spanbench.checks.audit.diagnose import NO_SIGNAL, OPEN_OFFSET
from spanbench.checks.audit.findings import audit_fields
from spanbench.cli.main import app
from spanbench.data.datasets import Dataset
from spanbench.pages.audit.answers import linearity
from spanbench.readers.pairs import read_pairs

pytestmark = pytest.mark.slow  # nearly all write the audit's page
RNG = np.random.default_rng(0)
F = RNG.normal(size=(40, 12))
U = F.cumsum(axis=1)


@pytest.fixture
def audit(tmp_path, monkeypatch):
    """Runs the command, and gives what it printed and its record of the first file."""
    monkeypatch.chdir(tmp_path)

    def run(words, render=False):
        with nullcontext() if render else patch("matplotlib.figure.Figure.savefig"):
            done = CliRunner().invoke(app, ["audit", *words.split(), "--out", "out"])
        assert done.exit_code in (0, 2), done.exception
        record = None if done.exit_code else json.loads(Path("out/audit.json").read_text())
        return done.output, record and record["files"][0]

    return run


@pytest.mark.parametrize("order", [(0, 1, 2), (1, 0, 2), (0, 2, 1), (2, 1, 0)])
def test_channels_in_any_order(order, tmp_path):
    f, u = RNG.normal(size=(40, 12, 3)), RNG.normal(size=(40, 12, 2))
    np.savez(tmp_path / "a.npz", f=f.transpose(order), u=u.transpose(order))
    axes = ",".join(np.take(["sample", "x", "channel"], order))
    pairs = read_pairs(tmp_path / "a.npz", axes=axes)
    assert_array_equal(pairs.f.reshape(f.shape), f)
    assert pairs.channels == (f.shape[2], u.shape[2])
    assert_array_equal(pairs.u.reshape(u.shape), u)


def test_an_ambiguous_shape_gets_the_axes_that_settle_it(audit):
    f = RNG.normal(size=(12, 60, 3))
    np.savez("a.npz", f=f, u=2 * f)
    said, record = audit("a.npz")
    assert record is None and "'f' (12, 60, 3)" in said and 'axes="x,sample,channel"' in said
    said, record = audit("a.npz --axes x,sample,channel")
    assert "60 samples, 12 points, 3 channels" in said and record["held_out_error"] < 1e-12


def saved_by_torch():
    torch.save({"x": torch.tensor(F), "y": torch.tensor(U), "note": "text"}, "a.pt")
    return "a.pt --f x --u y"


def one_array_a_file():
    np.save("f.npy", F)
    torch.save(torch.tensor(U), "u.pt")
    return f"--f f.npy --u {Path.cwd()}/u.pt"


def plain_tables():
    pd.DataFrame(F).to_csv("f.csv")
    np.savetxt("u.txt", U)
    return "--f f.csv --u u.txt"


def one_table_with_shuffled_columns_units_and_remarks():
    names = [f"{name}{index}" for name in "fu" for index in range(12)]
    table = pd.DataFrame(np.hstack([F, U]), columns=names)[sorted(names)].assign(remark="fine")
    header, *rows = table.to_csv(index=False, sep=";", decimal=",").splitlines()
    Path("a.csv").write_text("\n".join([header, "Pa;" * 24, *rows]))
    return "a.csv"


def packed_netcdf(name="a.nc"):
    data = xarray.Dataset({"f": (("x", "sample"), F.T), "u": (("x", "sample"), U.T)})
    data.to_netcdf(
        name,
        engine="h5netcdf",
        encoding={"u": {"dtype": "int32", "scale_factor": 1e-7, "_FillValue": 2**31 - 1}},
    )
    return name


def packed_hdf5():
    return packed_netcdf("a.h5") + " --axes x,sample"


def matlab_with_an_object_and_a_trace_of_i():
    mesh = MatlabObject(np.array([[(1.0,)]], dtype=[("size", "O")]), "Mesh")
    savemat("a.mat", {"f": F, "u": U + 3e-6j * U, "mesh": mesh})
    return "a.mat"


@pytest.mark.parametrize(
    "save",
    [
        saved_by_torch,
        one_array_a_file,
        plain_tables,
        one_table_with_shuffled_columns_units_and_remarks,
        packed_netcdf,
        packed_hdf5,
        matlab_with_an_object_and_a_trace_of_i,
    ],
)
def test_each_kind_of_file_gives_the_same_map(save, audit):
    words = save()
    said, record = audit(words + " --samples rows" * ("a.nc" not in words and "axes" not in words))
    assert record and "40 samples, 12 points" in said, said
    assert_allclose(np.load("out/green.npz")["matrix"], np.tri(12), atol=1e-6)


@pytest.mark.parametrize(
    ("first", "words"),
    [("0.1,0.2,0.3,0.4", "line 1 rises evenly"), ("1.5,2.5,n/a,7", "line 1: 'column 3' is 'n/a'")],
)
def test_a_doubtful_first_line_is_neither_a_sample_nor_skipped(first, words, audit):
    np.savetxt("f.csv", F[:, :4], delimiter=",", header=first, comments="")
    assert words in audit("--f f.csv --u f.csv")[0]


def test_boolean_fields_and_truly_complex_ones(audit):
    np.savez("a.npz", f=F > 0, u=(F > 0).cumsum(axis=1), z=U + 1j * F)
    assert audit("a.npz --samples rows")[1]["held_out_error"] < 1e-12
    assert audit("a.npz --u z --samples rows")[1]["channels"] == [1, 2]


class Planted:
    def __reduce__(self):
        return Path("ran").touch, ()


def test_no_code_in_a_file_is_run(audit):
    torch.save({"f": torch.ones(3), "u": Planted()}, "a.pt")
    assert "can run code" in audit("a.pt")[0] and not Path("ran").exists()
    a = np.empty(2, dtype=object)
    a[:] = F, np.linspace(0, 1, 12)[:, None]
    np.savez("a.npz", X=a, y=U)
    assert "can run code" in audit("a.npz --f X --u y")[0]


def heat(count, times=6):
    """(count, times, 16): each step averages the neighbours on a ring."""
    states = [RNG.normal(size=(count, 16))]
    for _ in range(times - 1):
        states.append((np.roll(states[-1], 1, axis=1) + np.roll(states[-1], -1, axis=1)) / 2)
    return np.stack(states, axis=1)


@pytest.mark.parametrize(
    "words", ["tensor --axes sample,time,x", "*/data --axes sample,time,x,channel"]
)
def test_whole_trajectories_are_held_out(words, audit):
    states = heat(30)
    with h5py.File("a.h5", "w") as file:
        file["tensor"] = states
        file.update({f"{index:04}/data": each[..., None] for index, each in enumerate(states)})
    _, record = audit(f"a.h5 --trajectories {words}")
    assert (record["samples"], record["held_out"]) == (150, "6 of the 30 trajectories")
    assert record["linear"] and record["held_out_error"] < 1e-12


@pytest.mark.parametrize("words", ["--trajectories states --axes time,x", "--samples rows"])
def test_one_trajectory_is_tested_on_its_end(words, audit):
    x, t = np.linspace(0, 1, 128), np.linspace(0, 1, 201)[:, None]
    states = np.exp(-(((x - 0.1 - 0.8 * t**2) / 0.05) ** 2))  # it speeds up, so no one step fits
    np.savez("a.npz", states=states, f=states[:-1], u=states[1:])
    _, record = audit(f"a.npz {words}")
    assert "last fifth" in record["held_out"] and record["held_out_error"] > 0.1
    assert not record["linear"]


def test_repeated_samples_do_not_leak():
    f = RNG.normal(size=(10, 30))
    found = audit_fields(Dataset.of(np.tile(f, (8, 1)), np.tile(f**3, (8, 1))))
    assert found.fit.trial.error > 0.5 and "70 repeated samples" in found.fit.trial.which


def test_a_large_constant_does_not_pass_for_a_good_fit():
    found = audit_fields(Dataset.of(RNG.normal(size=(300, 12)), 1e5 + RNG.normal(size=(300, 12))))
    assert (
        found.fit.trial.error < 1e-4
        and NO_SIGNAL in found.fit.trial.warnings
        and found.fit.is_linear is False
    )


def test_an_offset_that_pulses_leave_open_is_said_to_be():
    x, centres = np.linspace(0, 1, 128), np.random.default_rng(0).uniform(size=(300, 1))
    f, u = (np.exp(-(((x - centres - shift) / 0.03) ** 2)) for shift in (0, 0.15))
    found = audit_fields(Dataset.of(f, u, x, x))
    assert OPEN_OFFSET in found.fit.trial.warnings
    assert "offset" not in linearity(found.fit)[0]


def test_nothing_finer_than_the_forcings_is_claimed():
    x = np.linspace(0, 1, 200)
    kernel = np.exp(-np.abs(x[:, None] - x) / 0.003)
    scales = []
    for modes in (20, 60):
        f = RNG.normal(size=(200, modes)) @ np.cos(np.pi * np.arange(modes)[:, None] * x)
        found = audit_fields(Dataset.of(f, f @ kernel, x, x))
        assert found.fit.trial.error < 1e-10 and found.undetermined.mean() > 0.9
        scales.append(found.finest * np.pi * modes)
    # A Gaussian of deviation s has 1% of its energy beyond the wave number 1.82 / s.
    assert scales == pytest.approx([1.82 * 1.1] * 2, rel=0.15)


def test_a_nonlinear_map_is_said_to_be_first_and_has_no_greens_function(audit, tmp_path, open_page):
    data = spanbench.dataset("sin4", equation="burgers", amplitude=2, count=300)
    np.savez("a.npz", f=data.f, u=data.u, x=data.x)
    said, _ = audit("a.npz --x-f x --x-u x")
    assert said.splitlines()[1].strip().startswith("The map is not linear")
    assert "kernel" not in np.load("out/green.npz")
    assert np.loadtxt("out/suggested.csv", delimiter=",").shape == (4, 23)
    page = open_page(tmp_path / "out/report.html")
    assert page.evaluate("document.querySelector('p').innerText").startswith(
        "The map is not linear"
    )
    assert faults(page) == []


def test_a_million_points_a_sample(tmp_path):
    f = RNG.normal(size=(3, 1, 1)) * np.ones((1024, 1024), np.float32)
    np.savez(tmp_path / "a.npz", f=f.astype(np.float32))
    data = read_pairs(tmp_path / "a.npz", axes="sample,x,y", length=2)
    assert data.f.shape == (3, 2**20) and data.weights.sum() == pytest.approx(4)


GREEN = "--f F --u U --x-f Y --x-u X"


@pytest.mark.parametrize(
    ("name", "words", "expected"),
    [
        ("ODE_system.mat", GREEN, {"rank": 100, "affine": True, "warnings": ["too few samples"]}),
        ("viscous_shock.mat", GREEN, {"linear": True, "undetermined_columns": 191}),
        ("darcy_train_16.pt", "--f x --u y", {"samples": 1000, "linear": False}),
        ("kdv.mat", "--trajectories usol --axes x,time", {"samples": 200, "linear": None}),
        ("kdv.mat", "--trajectories usol --axes x,time --first 41", {"rank": 40, "linear": None}),
    ],
)
def test_public_files(name, words, expected, audit):
    """docs/audit.md says where they are from."""
    folder = os.environ.get("SPANBENCH_PUBLIC_DATA")
    if not folder:
        pytest.skip("SPANBENCH_PUBLIC_DATA does not name a folder with the public files")
    _, record = audit(f"{next(Path(folder).rglob(name))} {words}")
    assert {key: record[key] for key in expected} == expected


@pytest.mark.parametrize(
    ("name", "words", "expected"),
    [
        (
            "snapshots_vx.npy",
            "--trajectories @snapshots_vx.npy,@snapshots_vy.npy,@snapshots_pressure.npy "
            "--axes time,x --x-f @pts.npy",
            {"rank": 57, "channels": [3, 3], "linear": None},
        ),
        (
            "coords_airfoil.npy",
            "--f @params.npy --u @snapshots_p_airfoil.npy --x-u @coords_airfoil.npy",
            {"linear": False, "held_out_error": pytest.approx(0.08, abs=0.01)},
        ),
    ],
)
def test_public_arrays_in_a_file_each(name, words, expected, audit):
    folder = os.environ.get("SPANBENCH_PUBLIC_DATA")
    if not folder:
        pytest.skip("SPANBENCH_PUBLIC_DATA does not name a folder with the public files")
    _, record = audit(words.replace("@", f"{next(Path(folder).rglob(name)).parent}/"))
    assert {key: record[key] for key in expected} == expected
