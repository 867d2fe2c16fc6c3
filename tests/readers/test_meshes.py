"""Meshes from files and from lists. pyvista and closed forms give the right values."""

import os
import re
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import spanbench
from harness import ROOT
from spanbench.data.datasets import Dataset
from spanbench.data.meshes import Meshes
from spanbench.errors import InputError
from spanbench.readers.meshes import cells, loading

slow = pytest.mark.slow  # importing VTK takes seconds
RNG = np.random.default_rng(0)


@pytest.fixture
def pv():
    return pytest.importorskip("pyvista")


@pytest.fixture
def public():
    if not (folder := os.environ.get("SPANBENCH_PUBLIC_DATA")):
        pytest.skip("SPANBENCH_PUBLIC_DATA does not name a folder with the public files")
    return Path(folder)


def plate(pv, width, points=6):
    """[0, width] x [0, 1], graded along x, with p = x on its points and q = x on its cells."""
    x, y = width * np.linspace(0, 1, points) ** 2, np.linspace(0, 1, 4)
    mesh = pv.RectilinearGrid(x, y).cast_to_unstructured_grid()
    mesh["p"], mesh["velocity"] = mesh.points[:, 0], 2 * mesh.points
    mesh.cell_data["q"] = mesh.cell_centers().points[:, 0]
    mesh.field_data["width"] = [width]
    return mesh


@pytest.fixture
def runs(pv, tmp_path):
    for width in (1, 2, 10):
        plate(pv, width, 5 + width).save(tmp_path / f"run{width}.vtu")
    return str(tmp_path / "run*.vtu")


@slow
@pytest.mark.parametrize("name", ["p", "Q"])
def test_weights_integrate_point_and_cell_data(runs, name):
    data = spanbench.load(runs, u=name, parameters=["width"])
    assert isinstance(data, Meshes) and data.parameters["width"].tolist() == [1, 2, 10]
    assert_allclose([w.sum() for w in data.weights], [1, 2, 10])
    integrals = [w @ u for w, u in zip(data.weights, data.outputs, strict=True)]
    assert_allclose(integrals, [0.5, 2, 50])
    assert_allclose(data.x[2][:, 0], data.outputs[2])


@slow
def test_a_volume_is_weighed_without_the_faces_and_lines_in_it(pv):
    box = pv.ImageData(dimensions=(4, 3, 3), spacing=(1, 0.5, 0.25)).triangulate()
    mixed = box.merge(box.extract_surface(algorithm=None))
    mixed["T"] = mixed.points[:, 0]
    data = spanbench.load([mixed], u="T")
    assert_allclose([data.weights.sum(), data.weights @ data.u[0]], [1.5, 2.25])


@slow
def test_a_boundary_block_is_left_out_beside_a_volume(pv, tmp_path, capsys):
    halves = [pv.ImageData(dimensions=(3, 3, 3), origin=(at, 0, 0)) for at in (0, 2)]
    blocks = pv.MultiBlock({"a": halves[0], "b": halves[1], "wall": pv.Plane()})
    for block in blocks:
        block["T"] = block.points[:, 0]
    blocks.save(tmp_path / "case.vtm")
    data = spanbench.load(tmp_path / "case.vtm", u="T")
    assert_allclose([data.weights.sum(), data.weights @ data.u[0]], [16, 32])
    assert "these are read: a and b" in capsys.readouterr().err


@slow
def test_a_vector_is_one_field_and_an_input_may_lie_on_the_cells(pv, runs):
    part = spanbench.load(runs, f="q", u="p,velocity").parts[1]
    assert part.layout_u.named_channels() == {"p": [0], "velocity": [1, 2, 3]}
    assert_array_equal(part.outputs[0, :, 1:], plate(pv, 2, 7)["velocity"])
    assert_array_equal(part.inputs[0], plate(pv, 2, 7)["q"])


@slow
def test_equal_counts_alone_do_not_make_one_mesh(pv):
    same = spanbench.load([plate(pv, 1), plate(pv, 1)], u="p")
    assert isinstance(same, Dataset) and same.outputs.shape == (2, 24)
    assert isinstance(spanbench.load([plate(pv, 1), plate(pv, 1 + 1e-6)], u="p"), Meshes)


@slow
def test_rows_of_designs_follow_the_names_of_the_files(runs, tmp_path):
    table = pd.DataFrame({"file": ["run10", "run1", "run5", "run2"], "width": [10, 1, 5, 2.0]})
    table.to_csv(tmp_path / "designs.csv", index=False)
    data = spanbench.load(runs, u="p", parameters=tmp_path / "designs.csv")
    assert list(data.parameters) == ["width"] and data.parameters["width"].tolist() == [1, 2, 10]
    with pytest.raises(InputError, match="4 values, and there are 3 samples"):
        spanbench.load(runs, u="p", parameters=table[["width"]])
    with pytest.raises(InputError, match="one row for run2"):
        spanbench.load(runs, u="p", parameters=table[:3])


@slow
def test_missing_values_masks_and_stated_weights(pv):
    mesh = plate(pv, 1)
    mesh["fluid"], mesh["share"] = np.arange(24) >= 4, np.arange(24) + 1.0
    mesh["p"][10] = np.nan
    data = spanbench.load([mesh], u="p", mask="fluid", weights="share")
    assert np.flatnonzero(~data.mask[0]).tolist() == [0, 1, 2, 3, 10] and np.isfinite(data.u).all()
    assert_array_equal(data.weights, mesh["share"])
    assert_array_equal(spanbench.load([mesh], u="p", weights="equal").weights, np.ones(24))


@slow
def test_a_collection_gives_its_entries_and_in_a_pattern_its_last(pv, tmp_path):
    entries = ""
    for time in range(3):
        mesh = plate(pv, 1)
        mesh["p"] += time
        mesh.save(tmp_path / f"t{time}.vtu")
        entries += f'<DataSet timestep="{time}" file="t{time}.vtu"/>'
    for name in ("a.pvd", "b.pvd"):
        text = f'<VTKFile type="Collection"><Collection>{entries}</Collection></VTKFile>'
        (tmp_path / name).write_text(text)
    assert spanbench.load(tmp_path / "a.pvd", u="p").u[:, 0].tolist() == [0, 1, 2]
    assert spanbench.load(tmp_path / "*.pvd", u="p").u[:, 0].tolist() == [2, 2]
    steps = spanbench.load(tmp_path / "a.pvd", trajectories="p")
    assert steps.f[:, 0].tolist() == [0, 1] and steps.u[:, 0].tolist() == [1, 2]


@slow
@pytest.mark.parametrize("share", [0, 0.5, 0.97])
@pytest.mark.parametrize(("suffix", "binary"), [("vtk", False), ("vtk", True), ("vtu", True)])
def test_a_file_that_is_cut_short_is_named(pv, tmp_path, suffix, binary, share):
    mesh, path = pv.Sphere().cast_to_unstructured_grid(), tmp_path / f"cut.{suffix}"
    mesh.clear_data()
    mesh["p"] = mesh.points[:, 0].astype(float)
    mesh.save(path, binary=binary)
    path.write_bytes(path.read_bytes()[: int(share * path.stat().st_size)])
    with pytest.raises(InputError, match=rf"cut\.{suffix}: .*damaged"):
        spanbench.load(path, u="p")


@slow
def test_what_is_wrong_with_the_request_is_named(runs, monkeypatch):
    for options, words in [
        ({}, "name the solution with `u`; it has 'p' and 'velocity' on its points, and 'q' on"),
        ({"u": "rho"}, "run1.vtu: no array 'rho'"),
        ({"u": "p,q"}, "do not all lie on the points"),
        ({"u": "p", "stride": 2}, "stride is not for meshes"),
        ({"u": "p", "parameters": ["Re"]}, "no single value 'Re'; it has 'width'"),
    ]:
        with pytest.raises(InputError, match=words):
            spanbench.load(runs, **options)
    monkeypatch.setattr(loading, "MAX_MESH_VALUES", 200)
    with pytest.raises(InputError, match="past the limit of 200"):
        spanbench.load(runs, u="p")
    monkeypatch.setattr(cells, "MAX_MESH_POINTS", 20)
    with pytest.raises(InputError, match="24 points are past the limit"):
        spanbench.load(runs, u="p")


def test_without_pyvista_the_extra_is_named(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "pyvista", None)
    (tmp_path / "run.vtu").touch()
    with pytest.raises(InputError, match=r"spanbench\[mesh\]"):
        spanbench.load(tmp_path / "run.vtu", u="p")


@slow
def test_the_public_cars_equal_pyvistas(pv, public):
    data = spanbench.load(public / "plaid/car_*.cgns", u="pressure")
    assert isinstance(data, Meshes) and data.weights[0].sum() == pytest.approx(20.228, abs=5e-4)
    for number, part in enumerate(data.parts):
        mesh = pv.read(public / f"plaid/car_{number}.cgns")[0][0]
        assert_array_equal(part.x, mesh.points)
        assert_array_equal(part.u[0], mesh["pressure"])
        assert_allclose(part.weights @ part.u[0], mesh.integrate_data()["pressure"][0], rtol=1e-9)


@slow
def test_the_public_series_has_equal_counts_and_different_points(pv, public):
    data = spanbench.load(public / "ezyrb/matlab_0*.vtk", u="Pressure")
    meshes = [pv.read(public / f"ezyrb/matlab_0{number}.vtk") for number in range(5)]
    assert isinstance(data, Meshes)
    assert_array_equal(data.x, [mesh.points for mesh in meshes])
    assert_array_equal(data.outputs, [mesh["Pressure"] for mesh in meshes])
    assert_allclose(np.sum(data.weights, axis=1), [mesh.area for mesh in meshes])


@pytest.mark.parametrize("counts", [(5, 8), (6, 6, 6, 6), (5, 9, 7, 6, 8)])
@pytest.mark.parametrize("dimension", [1, 2])
def test_lists_of_arrays_keep_their_own_points(counts, dimension):
    x = [RNG.random((count, dimension)) for count in counts]
    x = [each[:, 0] for each in x] if dimension == 1 else x
    f, u = ([RNG.random(count) for count in counts] for _ in "fu")
    data = spanbench.load(f=f, u=u, x_f=x, x_u=x, axes="sample,x")
    assert isinstance(data, Meshes)
    for found, given in ((data.x, x), (data.inputs, f), (data.outputs, u)):
        assert_array_equal(np.concatenate(found), np.concatenate(given))


def test_lists_with_parameters_and_channels_and_no_input_field():
    x = [np.linspace(0, length, 4 + length) for length in (1, 2, 3, 4)]
    u = [np.column_stack([each, each**2]) for each in x]
    data = spanbench.load(parameters={"length": [1, 2, 3, 4]}, u=u, x_u=x, first=3)
    assert data.count == 3 and data.parts[0].is_table and data.inputs.tolist() == [[1], [2], [3]]
    assert_array_equal(data.outputs[2], u[2])
    assert_allclose([each.sum() for each in data.weights], [1, 2, 3])


def test_lists_that_repeat_one_set_of_points_are_one_dataset():
    x, u = RNG.random((9, 2)), RNG.random((5, 9))
    data = spanbench.load(f=list(2 * u), u=list(u), x_u=[x] * 5, axes="sample,x")
    assert isinstance(data, Dataset)
    assert_array_equal(data.outputs, u)


def test_points_on_a_surface_are_weighed_by_area():
    x = [RNG.normal(size=(count, 3)) for count in (500, 600)]
    x = [each / np.linalg.norm(each, axis=1, keepdims=True) for each in x]
    data = spanbench.load(u=[each[:, 0] for each in x], x_u=x)
    assert_allclose([each.sum() for each in data.weights], 4 * np.pi, rtol=0.15)


def test_a_sample_whose_points_do_not_fit_is_named():
    x = [RNG.random((count, 2)) for count in (5, 6, 7, 8)]
    u = [np.ones(count) for count in (5, 6, 9, 8)]
    with pytest.raises(InputError, match="sample 2, counting from 0"):
        spanbench.load(f=u, u=u, x_u=x, axes="sample,x")
    with pytest.raises(InputError, match="f has 3 samples, and x_u has 4"):
        spanbench.load(f=u[:3], u=u[:3], x_u=x, axes="sample,x")


@slow
def test_the_guide_gives_the_errors_that_numpy_gives(pv, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    page, names = (ROOT / "docs/meshes.md").read_text(), {}
    exec("".join(re.findall(r"```python\n(.*?)```", page, re.DOTALL)), names)
    table = names["table"].set_index(["model", "test"])
    assert table.verdict.drop("train", level=1).tolist() == ["holds", "fails", "fails", "fails"]
    assert names["result"].verdict == "pass" and (tmp_path / "stress/report.html").exists()

    errors, data = [], names["held_out"]
    for design, x, u, w in zip(data.inputs, data.x, data.outputs, data.weights, strict=True):
        miss = names["trees"](*design[:, None], x) - u
        errors.append([np.sqrt((w @ miss**2) / (w @ u**2)), abs(w @ miss) / (w @ u)])
    found = table.loc[("trees", "held out"), ["error_pressure", "error_force"]]
    assert_allclose(found.astype(float), np.mean(errors, axis=0))


def test_first_along_an_axis_that_cannot_be_cut_is_refused():
    x = [np.linspace(0, 1, count) for count in (5, 6, 7, 8)]
    assert spanbench.load(u=x, x_u=x, first="sample=3").count == 3
    with pytest.raises(InputError, match="first names 'x'"):
        spanbench.load(u=x, x_u=x, first="x=4")
