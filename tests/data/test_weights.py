"""What each point stands for, against lengths, areas and integrals in closed form."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from spanbench.data import cells
from spanbench.data.grids import Grid, points_of

RNG = np.random.default_rng(0)
MAP = ("longitude", "latitude")


def ring(count=96, endpoint=False):
    """Between the radii 1 and 2, with its points crowded at the inner wall."""
    radius = 1 + np.linspace(0, 1, 25) ** 2
    angle, radius = points_of(np.linspace(0, 2 * np.pi, count, endpoint=endpoint), radius).T
    return np.c_[radius * np.cos(angle), radius * np.sin(angle)]


def test_a_graded_grid_has_the_trapezoid_rule():
    x, y = np.linspace(0, 1, 9) ** 3, np.linspace(2, 1, 5) ** 2
    f = RNG.normal(size=(9, 5))
    expected = -np.trapezoid(np.trapezoid(f, y), x)
    assert Grid(points_of(x, y)).weights @ f.ravel() == pytest.approx(expected)


@pytest.mark.parametrize(
    "latitude",
    [
        np.linspace(90, -90, 37),
        np.arange(-87.5, 90, 5),
        np.degrees(np.arcsin(np.polynomial.legendre.leggauss(36)[0])),
    ],
)
def test_the_cells_of_a_map_cover_the_sphere(latitude):
    grid = Grid(points_of(np.arange(0, 360, 10.0), latitude), names=MAP)
    assert grid.weights.sum() == pytest.approx(4 * np.pi)
    height = np.sin(np.radians(grid.points[:, 1]))
    assert grid.weights @ height**2 == pytest.approx(4 * np.pi / 3, rel=2e-3)


def test_a_region_across_the_meridian_is_weighed_by_the_cosine_of_latitude():
    grid = Grid(points_of(np.arange(30, 61, 2.0), np.arange(-10, 11, 2.0) % 360), names=MAP[::-1])
    expected = np.cos(np.radians(grid.points[:, 0])) * np.radians(2) ** 2
    assert_allclose(grid.weights, expected, rtol=1e-4)


@pytest.mark.parametrize("endpoint", [False, True])
@pytest.mark.parametrize("counts", [(96, 25), ()])
def test_a_hole_has_no_area(counts, endpoint):
    points = ring(endpoint=endpoint and bool(counts))
    weights = Grid(points, counts=counts).weights
    assert weights.min() > 0
    assert weights.sum() == pytest.approx(3 * np.pi, rel=0.01)
    assert weights @ (points**2).sum(axis=1) == pytest.approx(7.5 * np.pi, rel=0.01)


def test_a_bay_has_no_area():
    points = points_of(*[np.linspace(0, 2, 41)] * 2)
    assert Grid(points[points.min(axis=1) <= 1]).weights.sum() == pytest.approx(3, rel=0.01)


@pytest.mark.parametrize("sides", [(1, 1), (1000, 1), (1, 2, 3)])
def test_random_points_fill_their_box(sides):
    points = RNG.uniform(size=(4000, len(sides))) ** 1.5
    weights = Grid(points * sides).weights
    # Random points stop short of the walls, which costs most in 3D.
    assert weights.sum() == pytest.approx(np.prod(sides), rel=0.02 if len(sides) == 2 else 0.15)
    assert np.average(points[:, 0], weights=weights) == pytest.approx(0.5, abs=0.02)


def test_a_volume_too_large_to_triangulate(monkeypatch):
    monkeypatch.setattr(cells, "_MOST_FOR_TETRAHEDRA", 100)
    points = RNG.uniform(size=(4000, 3)) ** 1.5
    weights = Grid(points).weights
    assert weights.sum() == pytest.approx(1, rel=0.15)
    assert np.average(points[:, 0], weights=weights) == pytest.approx(0.5, abs=0.02)


def test_points_along_a_line_or_a_curve_in_any_order():
    t = RNG.permutation(np.linspace(0, 1, 200) ** 2)
    assert Grid(np.c_[3 * t, 4 * t]).weights @ t == pytest.approx(2.5)
    helix = np.c_[np.cos(6 * t), np.sin(6 * t), 8 * t]
    assert Grid(helix).weights @ t == pytest.approx(5, rel=0.01)
    angle = np.linspace(0, 2 * np.pi, 200, endpoint=False)
    thin = np.c_[np.cos(angle), 0.1 * np.sin(angle)]
    perimeter = np.linalg.norm(thin - np.roll(thin, 1, axis=0), axis=1).sum()
    assert Grid(RNG.permutation(thin)).weights.sum() == pytest.approx(perimeter, rel=0.02)


def test_points_on_a_surface():
    latitude = RNG.uniform(-90, 90, 4000)  # crowded at the poles
    stations = Grid(np.c_[RNG.uniform(0, 360, 4000), latitude], names=MAP)
    for weights in (stations.weights, Grid(3 * stations.on_sphere()).weights / 9):
        assert weights.sum() == pytest.approx(4 * np.pi, rel=0.03)
        height = np.sin(np.radians(latitude))
        assert np.average(height**2, weights=weights) == pytest.approx(1 / 3, abs=0.01)


def test_a_bent_map():
    i, j = points_of(np.arange(0, 360, 5.0), np.linspace(-30, 30, 31)).T
    grid = Grid(np.c_[(i + j) % 360, j], counts=(72, 31), names=MAP)
    assert grid.weights.sum() == pytest.approx(2 * np.pi, rel=0.01)
