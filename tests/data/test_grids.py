"""Grids and forms, against closed forms."""

import itertools

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from spanbench.data.datasets import Dataset, read_dataset, write_dataset
from spanbench.data.grids import Grid
from spanbench.data.layouts import Layout


def test_periodic_weights_cover_the_whole_period():
    assert_allclose(Grid.even([16], periodic=True).weights, 1 / 16)
    grid = Grid.even([8, 5, 4], [3, 2, 1], [True, False, True])
    x, y, _ = grid.points.T
    assert np.sum(grid.weights * np.cos(2 * np.pi * x / 3) ** 2 * y) == pytest.approx(1.5 * 2)


def test_scattered_weights_integrate_a_linear_function_over_the_cube():
    corners = np.array(list(itertools.product([0.0, 1.0], repeat=3)))
    grid = Grid(np.vstack([corners, np.random.default_rng(0).random((40, 3))]))
    assert grid.axes is None and grid.shape == (48,)
    assert np.sum(grid.weights * (grid.points @ [1, 2, 3])) == pytest.approx(3)


@pytest.mark.parametrize("size", [15, 16])
def test_a_periodic_wave_is_resampled_exactly(size):
    coarse, fine = (Grid.even([n], periodic=True) for n in (size, 50))
    assert coarse.can_resample(fine) and not coarse.can_resample(Grid.even([50]))
    found = coarse.resample(np.sin(10 * np.pi * coarse.points)[None], fine)
    assert_allclose(found[0], np.sin(10 * np.pi * fine.points), atol=1e-12)


@pytest.mark.parametrize("axes", list(itertools.permutations(["sample", "x", "y", "channel"])))
def test_any_order_of_axes_is_a_transpose(axes):
    fields = np.arange(120.0).reshape(2, 3, 4, 5)
    theirs = fields.transpose([["sample", "x", "y", "channel"].index(axis) for axis in axes])
    form = Layout(Grid.even([3, 4]), 5, axes)
    assert_array_equal(form.arrange(fields.reshape(2, -1)), theirs)
    assert_array_equal(form.read(theirs, "f"), fields.reshape(2, -1))


def test_periods_parameters_and_trajectories_are_stored(tmp_path):
    form, f = Layout(Grid.even([8], 64, True), 2), np.ones((3, 16))
    data = Dataset(f, f, form, form, {"nu": np.arange(3.0)}, np.array([0, 0, 1]))
    write_dataset(tmp_path / "set.npz", data)
    again = read_dataset(tmp_path / "set.npz")
    assert again.layout_f.grid.weights.sum() == 64 and again.channels == (2, 2)
    assert list(again.parameters["nu"]) == [0, 1, 2] and list(again.trajectory) == [0, 0, 1]
