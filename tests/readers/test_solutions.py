"""One sample's solution, as the solvers that we cannot call would write it."""

from dataclasses import replace

import h5py
import numpy as np
import pandas as pd
import pytest
import xarray
from numpy.testing import assert_allclose
from scipy.io import savemat

import spanbench
from spanbench.errors import InputError
from spanbench.readers.solutions import read_solution

K = {"k": [0.5, 1.5]}
X, Y = np.linspace(0, 1, 4), np.linspace(0, 2, 4)
U = np.random.default_rng(0).random((2, 4, 4))
FIELDS = spanbench.load(parameters=K, u=U, axes="sample,y,x", x_u=[Y, X])
NUMBERS = spanbench.load(parameters=K, u={"Thrust": [1e5, 2e5], "Fuel": [1e-4, 3e-4]})


def save_hdf5(path, u):
    with h5py.File(path, "w") as file:
        file["u"], file["residual"] = u, [1e-9]


def save_long(path, u):
    y, x = np.meshgrid(Y, X, indexing="ij")
    pd.DataFrame({"x": x.ravel(), "y": y.ravel(), "U": u.ravel()}).to_csv(path, index=False)


@pytest.mark.parametrize(
    ("name", "save"),
    [
        ("a.npy", np.save),
        ("a.npz", lambda path, u: np.savez(path, temperature=u[None])),
        ("a.mat", lambda path, u: savemat(path, {"u": u})),
        ("a.h5", save_hdf5),
        ("a.txt", np.savetxt),
        ("a.csv", lambda path, u: np.savetxt(path, u, delimiter=",", header="by the solver")),
        ("long.csv", save_long),
        ("a.nc", lambda path, u: xarray.Dataset({"u": (("x", "y"), u.T)}).to_netcdf(path)),
    ],
)
def test_a_field_in_the_users_axes_with_a_gap(name, save, tmp_path):
    u = U[1].copy()
    u[0, 0] = np.nan
    save(tmp_path / name, u)
    assert_allclose(read_solution(tmp_path / name, FIELDS), [np.nan, *FIELDS.u[1, 1:]])


def test_channels_by_their_names(tmp_path):
    both = np.stack([U, 2 * U], axis=1)
    data = spanbench.load(parameters=K, u=both, axes="sample,channel,y,x", x_u=[Y, X])
    data = replace(data, layout_u=replace(data.layout_u, names=("h", "v")))
    np.savez(tmp_path / "a.npz", v=2 * U[0], h=U[0])
    assert_allclose(read_solution(tmp_path / "a.npz", data), data.u[0])


@pytest.mark.parametrize(
    "text",
    ["fuel,id,THRUST\n3e-4,7,2e5\n", "Thrust [N];Fuel\nN;kg\n200000;0,0003\n", "2e5\n3e-4\n"],
)
def test_named_outputs_in_a_row(text, tmp_path):
    (tmp_path / "a.csv").write_text(text)
    assert_allclose(read_solution(tmp_path / "a.csv", NUMBERS), [2e5, 3e-4])


def test_a_wrong_shape_names_the_file(tmp_path):
    np.save(tmp_path / "a.npy", U[0, :3])
    with pytest.raises(InputError, match=r"a\.npy: .* has shape \(3, 4\), .* \(1, 4, 4\)"):
        read_solution(tmp_path / "a.npy", FIELDS)
    (tmp_path / "a.csv").write_text("Thrust,Fuel\n1,2\n3,4\n")
    with pytest.raises(InputError, match=r"a\.csv: .* has shape \(2, 2\)"):
        read_solution(tmp_path / "a.csv", NUMBERS)


@pytest.mark.slow
def test_a_mesh_file_must_have_the_datas_points(tmp_path):
    mesh = pytest.importorskip("pyvista").Sphere()
    mesh.cell_data["stress"] = np.arange(mesh.n_cells)
    data = spanbench.load([mesh], u="stress")
    mesh.save(tmp_path / "a.vtp")
    assert_allclose(read_solution(tmp_path / "a.vtp", data), np.arange(mesh.n_cells))
    mesh.scale(1.1).save(tmp_path / "a.vtp")
    with pytest.raises(InputError, match="its points are not those of the data"):
        read_solution(tmp_path / "a.vtp", data)
