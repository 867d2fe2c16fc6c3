"""Each set against its equation and boundary values, by means that the solvers do not use."""

from functools import cache

import numpy as np
import pytest
import sympy as sp
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.interpolate import PPoly

import spanbench
from spanbench.data.datasets import read_dataset, write_dataset
from spanbench.errors import InputError
from spanbench.problems.generate import generate
from spanbench.problems.recipe import Recipe
from spanbench.problems.spaces import PAPER_SPACES
from spanbench.span.containment import span_table

X = sp.Symbol("x")
GRIDS = [(22, 1.0), (13, 2.5)]


def draw(space, count=5, seed=0, role="train", **recipe):
    return generate(Recipe(**recipe), space, role=role, seed=seed, count=count)


def members(space):
    family, p = space[:-1], int(space[-1])
    if family in ("sin", "cos"):
        return [getattr(sp, family)(m * sp.pi * X) for m in range(1, p + 1)]
    kinds = {"legendre": sp.legendre, "chebyshev": sp.chebyshevt}
    return [kinds[family](m, 2 * X - 1) if family in kinds else X**m for m in range(p + 1)]


@cache
def minus_inverse_laplacian(f):
    u = -sp.integrate(sp.integrate(sp.expand(f), X), X)
    return u - u.subs(X, 0) * (1 - X) - u.subs(X, 1) * X


def values(expressions, x):
    return np.array([sp.lambdify(X, expression)(x) + 0 * x for expression in expressions])


def assert_close(actual, expected, tolerance):
    assert np.abs(actual - expected).max() < tolerance * np.abs(expected).max()


@pytest.mark.parametrize(("n_grid", "k"), GRIDS)
@pytest.mark.parametrize("space", [*PAPER_SPACES[1:], "legendre4", "chebyshev4"])
@pytest.mark.slow
def test_smooth_sets_match_symbolic_solutions(space, n_grid, k):
    forcings = members(space)
    poisson = [minus_inverse_laplacian(f) / k for f in forcings]
    biharmonic = [-minus_inverse_laplacian(u) for u in poisson]
    for equation, solutions in (("poisson", poisson), ("biharmonic", biharmonic)):
        data = draw(space, equation=equation, n_grid=n_grid, k=k)
        assert data.f.dtype == data.u.dtype == np.float64
        assert_close(data.f, data.coefficients @ values(forcings, data.x), 1e-13)
        assert_close(data.u, data.coefficients @ values(solutions, data.x), 1e-11)
        assert not data.u[:, [0, -1]].any()


@pytest.mark.parametrize(("n_grid", "k"), GRIDS)
@pytest.mark.parametrize("equation", ["poisson", "biharmonic"])
@pytest.mark.slow
def test_fem_sets_match_integrated_splines_by_both_solvers(equation, n_grid, k):
    pytest.importorskip("dolfinx")
    by_elements, by_green = (
        draw("fem", equation=equation, n_grid=n_grid, k=k, arguments={"fem_solver": solver})
        for solver in ("dolfinx", "exact")
    )
    assert (by_elements.meta["solver"], by_green.meta["solver"]) == ("dolfinx", "exact")
    assert_close(by_elements.u, by_green.u, 1e-12)

    x, f = by_green.x, by_green.f[0]
    u = PPoly(np.array([np.diff(f) / np.diff(x), f[:-1]]), x)
    for _ in range(1 if equation == "poisson" else 2):
        u = u.antiderivative(2)
        end = u(1)
        u.c[-2] -= end
        u.c[-1] -= end * x[:-1]
    assert_close(by_elements.u[0], -u(x) / k, 1e-11)


def test_2d_sets_converge_under_the_five_point_laplacian():
    residuals = []
    for n in (16, 32):
        data = draw("sin2x3", equation="poisson2d", n_grid=n, k=2.5)
        f, u = (field.reshape(-1, n + 1, n + 1) for field in (data.f, data.u))
        assert not u[:, [0, -1]].any() and not u[:, :, [0, -1]].any()
        laplacian = np.diff(u, 2, axis=1)[:, :, 1:-1] + np.diff(u, 2, axis=2)[:, 1:-1]
        residual = 2.5 * n**2 * laplacian + f[:, 1:-1, 1:-1]
        residuals.append(np.linalg.norm(residual) / np.linalg.norm(f))
        assert np.linalg.matrix_rank(f[0]) == 1  # a product of two sums
        assert np.linalg.matrix_rank(f.reshape(-1, n + 1)) == 3  # three frequencies along y
    assert np.log2(residuals[0] / residuals[1]) == pytest.approx(2, abs=0.05)
    assert residuals[1] < 0.01


def test_random_fields_have_their_covariance_and_solve_the_equation():
    data = draw("grf0.2", count=20_000, n_grid=200, coefficients="positive")
    covariance = np.exp(-((data.x[:, None] - data.x) ** 2) / (2 * 0.2**2))
    assert_close(data.basis.f.T @ data.basis.f, covariance, 1e-12)
    assert_close(data.f.T @ data.f / np.sum(data.f[:, 0] ** 2), covariance, 0.05)
    assert_close(-np.diff(data.u, 2) * 200**2, data.f[:, 1:-1], 1e-3)


@pytest.mark.parametrize("law", ["symmetric", "positive", "normal"])
@pytest.mark.parametrize(("space", "equation"), [("poly4", "poisson"), ("sin2x3", "poisson2d")])
def test_solutions_have_unit_expected_norm(space, equation, law):
    data = draw(space, 40_000, equation=equation, coefficients=law, n_grid=6)
    assert np.mean(np.sum(data.u**2, axis=1)) == pytest.approx(1, rel=0.04)
    assert (data.coefficients.min() >= 0) == (law == "positive")


def test_other_readings_of_unit_norm():
    assert_allclose(np.linalg.norm(draw("cos3", normalization="sample").u, axis=1), 1)
    assert np.linalg.norm(draw("cos3", 10_000, normalization="set").u) == pytest.approx(1, rel=0.03)


def test_noise_is_relative_to_each_array():
    clean, noisy = (draw("sin3", 4000, noise_level=level) for level in (0, 1e-3))
    for before, after in ((clean.f, noisy.f), (clean.u, noisy.u)):
        assert np.linalg.norm(after - before) / np.linalg.norm(before) == pytest.approx(1e-3, 0.02)


def test_streams_follow_names():
    first = draw("sin3").f
    assert_array_equal(first, spanbench.dataset("sin3", count=5).f)
    for other in (draw("sin3", seed=1), draw("sin3", role="test"), draw("sin3", experiment="x")):
        assert not np.isin(other.f[:, 5], first[:, 5]).any()


@settings(max_examples=20, derandomize=True, deadline=None, database=None)
@given(st.sampled_from(PAPER_SPACES), st.integers(1, 80), st.sampled_from([0, 0.1]))
def test_any_affine_map_has_the_same_error_on_the_compressed_rows(space, count, noise):
    data, rng = draw(space, count, noise_level=noise), np.random.default_rng(count)
    matrix, bias = rng.normal(size=(23, 23)), rng.normal(size=23)
    f, one, u = data.compressed()
    expected = np.mean((data.f @ matrix + bias - data.u) ** 2)
    assert np.mean((f @ matrix + one * bias - u) ** 2) == pytest.approx(expected, rel=1e-12)
    assert len(f) <= 47


@pytest.mark.parametrize("noise", [0, 0.1])
def test_a_stored_set_reads_back_bit_for_bit(tmp_path, noise):
    data = draw("cos3", noise_level=noise)
    write_dataset(tmp_path / "set.npz", data)
    again = read_dataset(tmp_path / "set.npz")
    assert_array_equal([again.f, again.u], [data.f, data.u])


def test_containment_comes_from_the_bases():
    names = [*PAPER_SPACES, "legendre8", "chebyshev3", "grf0.2"]
    table = span_table({name: draw(name).basis.f for name in names})

    def dimension(name):
        return "poly" if name[:3] in ("pol", "leg", "che") else name[:3], name[-1]

    for train, test, contains, _ in table.itertuples(index=False):
        if train != "grf0.2":  # it has too many weak directions to say
            (family, p), (other, q) = dimension(train), dimension(test)
            assert contains == (train == "fem" or (family == other and p >= q)), (train, test)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"space": "poly0"}, "poly1..poly32"),
        ({"space": "Sin3"}, "unknown space 'Sin3'"),
        ({"space": "fem", "n_grid": 10**6}, "n_grid"),
        ({"space": "fem", "count": 10**9}, "count"),
    ],
)
def test_bad_arguments(options, words):
    with pytest.raises(InputError, match=words):
        spanbench.dataset(**options)
