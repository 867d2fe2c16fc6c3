"""Users' equations, against closed forms."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.integrate import quad

from spanbench.errors import InputError
from spanbench.problems.expressions import expression
from spanbench.problems.two_point import TwoPointProblem

X = np.linspace(0, 1, 23)


def solve(**equation):
    pytest.importorskip("dolfinx")
    from spanbench.problems.operator import solve_equation

    operator, error = solve_equation(TwoPointProblem(**equation), 22)
    return (lambda f: operator.matrix @ f(operator.points) + operator.offset), error


def test_helmholtz():
    u, error = solve(c=-30)
    assert error < 1e-9
    for m in (1, 8):
        exact = np.sin(m * np.pi * X) / ((m * np.pi) ** 2 - 30)
        assert_allclose(u(lambda x, m=m: np.sin(m * np.pi * x)), exact, atol=1e-11, rtol=0)


def test_advection_diffusion_has_its_unsymmetric_green_function():
    u, _ = solve(a=-0.25, b=1, c=1)  # u''/4 + u' + u = f

    def green(x, s):
        return 4 * np.exp(-2 * (x - s)) * min(x, s) * (max(x, s) - 1)

    def hat(s):
        return np.maximum(0, 1 - np.abs(22 * s - 5))

    exact = [quad(lambda s, x=x: green(x, s) * hat(s), X[4], X[6], points=[X[5]])[0] for x in X]
    assert_allclose(u(hat), exact, atol=1e-12, rtol=0)


@pytest.mark.parametrize("left", [{"dirichlet": 2}, {"neumann": 1}])
@pytest.mark.parametrize("right", [{"dirichlet": "e + 1"}, {"neumann": "exp(1)"}])
def test_a_manufactured_solution_with_varying_coefficients(left, right):
    u, _ = solve(a="2 + x^2", b="sin(pi*x)", c="1 + x", left=left, right=right)

    def f(x):  # of u = exp(x) + 1
        return np.exp(x) * (np.sin(np.pi * x) - 2 - x**2 - 2 * x) + (1 + x) * (np.exp(x) + 1)

    assert_allclose(u(f), np.exp(X) + 1, rtol=1e-9)


@pytest.mark.parametrize(
    "equation",
    [{"c": "-pi^2"}, {"c": "-4*pi**2"}, {"left": {"neumann": 0}, "right": {"neumann": 0}}],
)
def test_singular_problems_are_refused(equation):
    with pytest.raises(InputError, match=r"singular.*eigenvalue 0"):
        solve(**equation)


def test_powers_bind_as_in_mathematics():
    assert_allclose(expression(" -x^2 + 2*x^3^2 / 1e1")(X), -(X**2) + X**9 / 5)


@pytest.mark.parametrize(
    "text",
    ["open('made', 'w')", "x.real", "[x]", "lambda: 1", "2x", "1,5", "y", "1/x", "9^9^9^9", ""],
)
def test_anything_but_finite_arithmetic_is_refused(text):
    with pytest.raises(InputError):
        expression(text)(X)
