"""The theorems, and the paper's errata."""

import numpy as np
import pytest
import sympy as sp
from numpy.testing import assert_allclose

import spanbench
from harness import settings
from spanbench.bench.models.base import create
from spanbench.bench.paper.theory.projection import descent_table, green_matrices, limit, projector
from spanbench.bench.paper.theory.stencils import h, parameter_ratio
from spanbench.bench.paper.theory.sweeps import stencil_sweep
from spanbench.measures.green import distance, interior_inverse
from spanbench.problems.recipe import Recipe

A = green_matrices(Recipe())["hat"]


@pytest.mark.parametrize(
    ("degree", "independent", "expected"),
    [
        (3, "u", 3 * (105 * h**2 + 223) / (245 * h**4 + 630 * h**2 + 669)),  # Eq. 35
        (2, "u", 2 * (5 * h**2 + 28) / (5 * h**4 + 20 * h**2 + 56)),
        (2, "f", 2 * (5 * h**2 + 138) / (5 * h**4 + 20 * h**2 + 276)),
    ],
)
def test_eq35_is_the_cubic_case(degree, independent, expected):
    assert sp.simplify(parameter_ratio(2, degree, independent) - expected) == 0


@pytest.mark.parametrize("order", [2, 4, 6])
def test_the_error_is_zero_below_the_order_and_then_of_that_order(order):
    assert parameter_ratio(order, order - 1, "f") == 1
    assert (parameter_ratio(order, order + 1, "f") - 1).leadterm(h)[1] == order


@pytest.mark.slow
def test_the_sweep_converges_to_the_theory():
    sweep = (
        stencil_sweep(Recipe(), 200_000, 256, [settings("fd"), settings("fd4")])
        .set_index(["order", "degree", "n_grid"])
        .error
    )
    for order, degree in ((2, 3), (2, 8), (4, 6)):
        theory = float(parameter_ratio(order, degree, "f").subs(h, sp.Rational(1, 256)) - 1)
        assert sweep[order, degree, 256] == pytest.approx(theory, rel=0.05)


def test_the_two_green_matrices_match_closed_forms():
    matrices, x = green_matrices(Recipe(k=2)), np.linspace(0, 1, 23)[1:-1]
    green = np.minimum.outer(x, x) - np.outer(x, x)
    for name, kink in (("hat", 1 / 6), ("constant", 1 / 8)):
        expected = (green / 22 - kink * np.eye(21) / 22**2) / 2
        assert_allclose(matrices[name][1:-1, 1:-1], expected, rtol=1e-12)


def test_a_has_rank_21_and_a_banded_inverse():
    assert np.linalg.matrix_rank(A) == 21
    far_from_the_ends = 6 * np.sqrt(3) * (np.sqrt(3) - 2) ** np.arange(4) - [6, 0, 0, 0]
    assert_allclose(interior_inverse(A)[10, 10:14] / 22**2, far_from_the_ends, rtol=1e-8)


def test_no_single_matrix_fits_all_spaces():
    def misfit(space, n_grid):
        data = spanbench.dataset(space, n_grid=n_grid)
        return distance(data.f @ green_matrices(Recipe(n_grid=n_grid))["hat"].T, data.u)

    assert max(misfit("fem", 22), misfit("poly1", 22)) < 1e-13
    assert np.log2(misfit("sin3", 22) / misfit("sin3", 44)) == pytest.approx(2, abs=0.02)


@pytest.mark.slow
def test_descent_reaches_eq11_unless_the_basis_is_ill_conditioned():
    table = descent_table([spanbench.dataset(s) for s in ("poly1", "poly3", "poly8", "cos4")], A)
    ends = table[table.step == table.step.max()].set_index(["start", "space"])
    assert ends.distance[:, "cos4"].max() < 1e-10 and ends.distance[:, "poly1"].max() < 1e-10
    assert ends.distance["zero", "poly8"] > 0.01
    assert ends.condition["zero", "poly8"] == pytest.approx(6e5, rel=0.15)
    # The corrected Eq. 47 falls as the data gets richer.
    assert_allclose(ends.predicted_error["zero"][:3], [0.50, 0.12, 0.03], atol=0.005)
    assert (ends.predicted_error["random"] > ends.predicted_error["zero"]).all()


def test_the_limit_is_least_squares_and_adamw_leaves_it():
    data = spanbench.dataset("poly2")
    expected = limit(A, projector(data), 0 * A)
    assert_allclose(expected, np.linalg.lstsq(data.f, data.f @ A.T, rcond=1e-10)[0].T, atol=1e-14)
    fit = create(settings("linear"), data).fit(data, "")
    assert fit.curve[-1, 1] < 1e-8
    assert distance(fit.weights["matrix"], expected) > 0.02
