"""The nonlinear equations against independent solutions; users' solvers; other test sets."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.integrate import solve_bvp, solve_ivp

import spanbench
from spanbench.errors import InputError
from spanbench.problems.direct import draw, recipe_for
from spanbench.problems.equations.darcy import Darcy
from spanbench.problems.equations.reaction import Reaction
from spanbench.problems.forcings import Forcings
from spanbench.problems.recipe import Case

X = np.linspace(0, 1, 23)


def function(values, cells=22):
    """One input, from a function of x."""
    return Forcings(np.ones((1, 1)), lambda x: values(x)[None], cells)


def worst(found, exact):
    return np.abs(found - exact).max() / np.abs(exact).max()


def test_reaction_finds_a_manufactured_solution_at_fourth_order():
    def exact(x):
        return 2 * np.sin(3 * np.pi * x)

    load = function(lambda x: 0.01 * (3 * np.pi) ** 2 * exact(x) + exact(x) ** 3)
    u, estimate = Reaction().solve(load, X)
    assert worst(u[0], exact(X)) < estimate < 1e-4
    coarse, fine = (worst(Reaction().solve_on(load, cells, X)[0], exact(X)) for cells in (44, 88))
    assert np.log2(coarse / fine) == pytest.approx(4, abs=0.2)


def test_reaction_on_rough_large_inputs_agrees_with_collocation():
    data = spanbench.dataset("fem", equation="reaction", amplitude=4, count=2)
    mesh = np.linspace(0, 1, 22 * 20 + 1)
    for f, u in zip(data.f, data.u, strict=True):
        found = solve_bvp(
            lambda x, y, f=f: np.array([y[1], (y[0] ** 3 - np.interp(x, X, f)) / 0.01]),
            lambda left, right: np.array([left[0], right[0]]),
            mesh,
            np.array([np.interp(mesh, X, u), 0 * mesh]),
            tol=1e-6,
            max_nodes=50_000,
        )
        assert found.success and worst(u, found.sol(X)[0]) < 1e-4


@pytest.mark.parametrize("space", ["fem", "poly1", "sin4"])
@pytest.mark.slow
def test_burgers_agrees_with_time_stepping(space):
    f = spanbench.dataset(space, equation="burgers", amplitude=4, count=1).f[0]

    def stepped(cells):
        from scipy.sparse import diags

        def rate(_, inner):
            u = np.pad(inner, 1)
            return 0.05 * cells**2 * np.diff(u, 2) - cells * (u[2:] ** 2 - u[:-2] ** 2) / 4

        start = np.interp(np.linspace(0, 1, cells + 1), X, f)[1:-1]
        pattern = diags([1.0, 1.0, 1.0], [-1, 0, 1], (cells - 1, cells - 1))
        end = solve_ivp(rate, (0, 0.2), start, "BDF", jac_sparsity=pattern, rtol=1e-7, atol=1e-9)
        return np.pad(end.y[:, -1], 1)[:: cells // 22]

    extrapolated = (4 * stepped(880) - stepped(440)) / 3
    assert worst(spanbench.solve(f, equation="burgers"), extrapolated) < 1e-4


@pytest.mark.slow
def test_darcy_gives_poissons_series_and_converges_at_a_large_amplitude():
    pytest.importorskip("dolfinx")
    from spanbench.problems.square import Square

    k = np.pi * np.arange(1, 400, 2)
    waves = np.sin(np.outer(k, X)) / k[:, None]
    series = 16 * waves.T @ (1 / np.add.outer(k**2, k**2)) @ waves
    constants = np.stack([np.zeros((23, 23)), np.full((23, 23), 2.0)])
    assert worst(spanbench.solve(constants, equation="darcy"), [series, series / np.e**2]) < 1e-5

    # exp(f) that varies along x alone gives a u that is symmetric in y alone.
    slanted = spanbench.solve(np.outer(2 * X, np.ones(23))[None], equation="darcy")[0]
    assert worst(slanted, slanted[:, ::-1]) < 1e-9 and slanted[5, 11] > 1.5 * slanted[17, 11]

    basis = recipe_for("darcy", 22).space("sin3").values
    inputs = Forcings(np.random.default_rng(0).normal(size=(1, 3, 3)) * 8 / 3, basis, 22)
    coarse, fine, finest = (Square(cells, 3).solve(inputs, X) for cells in (22, 44, 88))
    assert np.log2(worst(coarse, finest) / worst(fine, finest)) > 3.5
    assert worst(Darcy().solve(inputs, X)[0], finest) < 1e-3


@pytest.mark.parametrize("space", ["poly3", "grf0.2", "sin2+cos5"])
def test_amplitude_is_the_rms_of_the_inputs(space):
    data = spanbench.dataset(space, equation=lambda f, x: f, amplitude=3, count=20_000)
    assert np.sqrt(np.mean(data.f**2)) == pytest.approx(3, rel=0.02)

    def same(f, x):
        return f

    same.dimension = 2
    planar = spanbench.dataset(space, equation=same, amplitude=3, count=5000, n_grid=8)
    assert planar.x.shape == (81, 2) and np.sqrt(np.mean(planar.f**2)) == pytest.approx(3, rel=0.03)


@pytest.mark.parametrize("equation", ["poisson", "biharmonic", "reaction", "burgers"])
@pytest.mark.parametrize("space", ["fem", "sin3+grf0.1"])
def test_another_grid_samples_the_same_functions(equation, space):
    recipe = recipe_for(equation, 22)
    usual, finer, odd = (
        draw(recipe, Case(space, 2, n_grid), "test", 0, 20) for n_grid in (22, 44, 33)
    )
    assert_allclose(finer.f[:, ::2], usual.f, atol=1e-10 * np.abs(usual.f).max())
    assert worst(finer.u[:, ::2], usual.u) < 1e-9 and worst(odd.u[:, ::3], usual.u[:, ::2]) < 1e-9
    if space == "fem":
        assert worst(spanbench.solve(usual.f, equation=equation), usual.u) < 1e-9


def test_each_sample_of_a_mix_comes_from_one_of_its_spaces():
    data = spanbench.dataset("sin2+poly1", count=400)
    sines, lines = (
        spanbench.coverage(spanbench.dataset(s).f).outside(data.f) for s in ("sin2", "poly1")
    )
    assert ((sines < 1e-20) ^ (lines < 1e-20)).all() and 160 < np.sum(sines < 1e-20) < 240


def test_a_solve_that_does_not_converge_names_the_space_and_amplitude():
    with pytest.raises(InputError, match=r"sin2 at amplitude 1e\+06: the solve did not converge"):
        spanbench.dataset("sin2", equation="burgers", amplitude=1e6, count=3)


SOLVERS = {
    "either": lambda f, x: np.cumsum(f, axis=-1),
    "rows": lambda f, x: np.cumsum(f, axis=1),
    "one": lambda f, x: np.cumsum(f),
    "one, and wrong on rows": lambda f, x: np.cumsum(f, axis=0),
    "in place": lambda f, x: np.cumsum(f, axis=-1, out=f),
}


@pytest.mark.parametrize("kind", SOLVERS)
def test_a_users_solver_may_take_one_input_or_rows(kind):
    data = spanbench.dataset("sin3", equation=SOLVERS[kind], count=23)
    assert_array_equal(data.u, data.f.cumsum(axis=1))


@pytest.mark.parametrize(
    ("solver", "words"),
    [
        (lambda f, x: f[..., 1:], r"input 0 .* gave shape \(22,\)"),
        (
            lambda f, x: np.where(f > 1.5, np.nan, f),
            r"input \d+ \(largest value (1\.[5-9]|2).* gave NaN",
        ),
    ],
)
def test_a_faulty_solver_gets_one_line_with_the_input(solver, words):
    with pytest.raises(InputError, match=f"^sin2 at amplitude 1: for {words}"):
        spanbench.dataset("sin2", equation=solver)


def test_a_solvers_exception_stays_its_own():
    with pytest.raises(KeyError, match="was given input 0"):
        spanbench.dataset("sin2", equation=lambda f, x: {}[f[:, 0].size])


def test_cross_validation_at_other_amplitudes_and_grids():
    def least_squares(f, u):
        matrix = np.linalg.lstsq(f, u, rcond=1e-10)[0]
        return lambda new: new @ matrix

    options = {"count": 300, "progress": False, "amplitudes": [0.01, 2], "grids": [22, 44]}
    table = spanbench.cross_validate(least_squares, "sin2", equation=lambda f, x: f**3, **options)
    assert list(table.interpolated) == [False, False, True, True]
    assert table.relative_mse[0] > 1e6 and 0.3 < table.relative_mse[1] < 1
    assert_allclose(table.relative_mse[2:], table.relative_mse[:2], rtol=0.05)

    exact = lambda f, u: lambda new: spanbench.solve(new, equation="reaction")  # noqa: E731
    with pytest.warns(UserWarning, match="under the solver's own error"):
        table = spanbench.cross_validate(exact, "fem", equation="reaction", count=9, grids=[22, 11])
    assert not table.interpolated.any() and "amplitude" not in table


def test_polynomials_by_their_roots():
    from spanbench.problems.generate import generate
    from spanbench.problems.recipe import Recipe

    for degree in (1, 5, 8):
        data = generate(
            Recipe(coefficients="roots"), f"poly{degree}", role="train", seed=0, count=200_000
        )
        roots = np.concatenate([np.roots(row[::-1]) for row in data.coefficients[:300]])
        assert np.abs(roots.imag).max() < 1e-3 and 0 < roots.real.min() < roots.real.max() < 1
        assert np.mean(np.sum(data.u**2, axis=1)) == pytest.approx(1, rel=0.1)
