"""A user's solver gets a grid without its end point if, and only if, it is periodic."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.linalg import expm

import spanbench
from spanbench.errors import InputError
from spanbench.problems.generate import generate
from spanbench.problems.periodicity import is_periodic
from spanbench.problems.recipe import Recipe


def heat(f, x, time=0.002):
    k = 2 * np.pi * np.fft.fftfreq(f.shape[-1], x[1] - x[0])
    return np.fft.ifft(np.fft.fft(f) * np.exp(-time * k**2)).real


def burgers(f, x):
    for _ in range(20):
        left, right = np.roll(f, 1), np.roll(f, -1)
        f = f - 0.05 * (right**2 - left**2) + 0.2 * (left - 2 * f + right)
    return f


def uneven_diffusion(f, x):
    for _ in range(5):
        f = f + 0.2 * (1 + 0.7 * np.sin(2 * np.pi * x)) * (np.roll(f, 1) - 2 * f + np.roll(f, -1))
    return f


def insulated(time):
    def solve(f, x):
        steps = np.diff(np.eye(len(x)), axis=0)
        return expm(-time * steps.T @ steps) @ f

    return solve


def repeats_the_end(f, x):
    u = heat(np.append((f[0] + f[-1]) / 2, f[1:-1]), x)
    return np.append(u, u[0])


@pytest.mark.parametrize("n_grid", [8, 22, 256])
@pytest.mark.parametrize(
    ("solver", "expected"),
    [
        (heat, True),
        (lambda f, x: heat(f, x, 0.1), True),
        (lambda f, x: heat(f, x).astype(np.float32), True),
        (lambda f, x: np.roll(f[:, :], 3, axis=1), True),
        (burgers, True),
        (uneven_diffusion, True),
        (repeats_the_end, False),
        (lambda f, x: spanbench.solve(f), False),
        (insulated(0.01), False),
        (insulated(30), False),
        (lambda f, x: np.cumsum(f), False),
        (lambda f, x: f**2 - f.mean(), False),
        (lambda f, x: f[::-1], False),
    ],
)
def test_periodic_solvers_are_told_from_others(solver, expected, n_grid):
    assert is_periodic(lambda f, x: solver(f, x), n_grid, 1) == expected  # anew for each size


def test_the_labels_of_a_periodic_solver_are_the_closed_form():
    data = spanbench.dataset("fourier1", equation=heat, n_grid=16, count=5)
    mean = data.f.mean(axis=1, keepdims=True)
    assert_allclose(data.x, np.arange(16) / 16)
    assert_allclose(data.u, mean + (data.f - mean) * np.exp(-0.002 * 4 * np.pi**2), atol=1e-12)
    assert_allclose(spanbench.solve(data.f, equation=heat), data.u)
    assert data.layout_u.grid.periodic == (True,)


@pytest.mark.parametrize("space", ["grf0.2", "sin2", "fem"])
def test_a_periodic_solver_of_one_size_takes_any_space(space):
    data = spanbench.dataset(space, equation=lambda f, x: f @ heat(np.eye(16), x), n_grid=16)
    assert data.f.shape == (1000, 16)


def test_the_user_can_overrule_it():
    def solve(f, x):
        return heat(f, x)

    solve.periodic = False
    assert spanbench.dataset("sin1", equation=solve, n_grid=16, count=2).x[-1] == 1


def test_on_the_square_both_axes_must_agree():
    def neighbours(along_x):
        def solve(f, x):
            field = f.reshape(round(len(f) ** 0.5), -1)
            field = np.pad(np.pad(field, [(1, 1), (0, 0)], along_x), [(0, 0), (1, 1)], "wrap")
            return (field[2:, 1:-1] + field[:-2, 1:-1] + field[1:-1, 2:] + field[1:-1, :-2]).ravel()

        solve.dimension = 2
        return solve

    assert spanbench.dataset("fourier1", equation=neighbours("wrap"), n_grid=8).x.shape == (64, 2)
    with pytest.raises(InputError, match="periodic along y alone"):
        spanbench.dataset("sin1", equation=neighbours("constant"), n_grid=8)


def test_a_workflow_must_be_told():
    def draw(**more):
        recipe = Recipe("own", "own_solver", 16, arguments={"solver": heat, **more})
        return generate(recipe, "grf0.2", role="train", seed=0, count=3)

    assert draw(periodic=True).u.shape == (3, 16)
    with pytest.raises(InputError, match="`periodic: true`"):
        draw()


def test_an_exact_model_passes_a_stress_test_on_the_spaces():
    train = spanbench.dataset("fourier2", equation=heat, n_grid=16, count=50)
    options = {"trained_on": train.f, "equation": heat, "count": 5, "progress": False}
    table = spanbench.stress_test(lambda f: heat(f, train.x), ["fourier4", "sin2"], **options)
    assert len(table) == 2 and table.relative_mse.max() < 1e-20
