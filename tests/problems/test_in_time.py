"""`ks` and `vorticity`: their steps against other methods, their spaces and their trajectories."""

from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.integrate import solve_ivp
from scipy.signal import resample
from sklearn.linear_model import LinearRegression

import spanbench
from spanbench.errors import InputError
from spanbench.problems.direct import recipe_for
from spanbench.problems.equations.ks import KuramotoSivashinsky
from spanbench.problems.equations.vorticity import Vorticity
from spanbench.problems.generate import generate


def error(u, truth):
    return np.abs(u - truth).max() / np.abs(truth).max()


def ks_by_galerkin(f, most=72):
    """Plain Runge-Kutta on the Fourier coefficients, with u squared as a convolution."""
    m, x = np.arange(-most, most + 1), np.arange(128) / 128
    k, waves = 2 * np.pi * m / 64, np.exp(2j * np.pi * np.outer(m, x))
    start = waves.conj() @ f / 128 * np.select([abs(m) < 64, abs(m) == 64], [1, 0.5])

    def slope(t, c):
        return (k**2 - k**4) * c - 0.5j * k * np.convolve(c, c, "same")

    return (solve_ivp(slope, (0, 1), start, rtol=1e-7, atol=1e-10).y[:, -1] @ waves).real


def vorticity_by_matrices(f):
    """The equation as it is written, on 64 points an axis, with SciPy's Runge-Kutta."""
    k, x = 2 * np.pi * np.fft.fftfreq(64, 1 / 64), np.arange(64) / 64
    first, second = (
        np.fft.ifft((1j * k[:, None]) ** order * np.fft.fft(np.eye(64), axis=0), axis=0).real
        for order in (1, 2)
    )
    values, modes = np.linalg.eigh(-second)
    sums, phase = np.add.outer(values, values), 2 * np.pi * np.add.outer(x, x)

    def slope(t, w):
        w = w.reshape(64, 64)
        psi = modes @ (modes.T @ w @ modes / np.where(sums > 1, sums, np.inf)) @ modes.T
        advection = (psi @ first.T) * (first @ w) - (first @ psi) * (w @ first.T)
        force = 0.1 * (np.sin(phase) + np.cos(phase))
        return (1e-3 * (second @ w + w @ second) + force - advection).ravel()

    start = resample(resample(f.reshape(32, 32), 64, axis=0), 64, axis=1)
    end = solve_ivp(slope, (0, 1), start.ravel(), rtol=1e-6, atol=1e-7).y[:, -1]
    return end.reshape(64, 64)[::2, ::2].ravel()


@pytest.mark.parametrize(
    ("space", "amplitude", "steps"), [("fourier4", 1, 40), ("grf0.02", 2, 1), ("fourier16", 4, 1)]
)
def test_a_step_of_ks_agrees_with_another_method(space, amplitude, steps):
    data = spanbench.dataset(space, equation="ks", amplitude=amplitude, count=steps, steps=steps)
    assert error(data.u[-1], ks_by_galerkin(data.f[-1])) < 1e-4
    assert data.meta["solver_error"] <= 1e-4


@pytest.mark.parametrize(("space", "amplitude"), [("grf0.1", 2), ("fourier8", 4)])
def test_a_step_of_vorticity_agrees_with_another_method(space, amplitude):
    data = spanbench.dataset(space, equation="vorticity", amplitude=amplitude, count=1)
    assert error(data.u[0], vorticity_by_matrices(data.f[0])) < 1e-3


def test_a_small_wave_of_ks_grows_and_travels_as_the_closed_form_says():
    equation, speed = KuramotoSivashinsky(n_grid=48, length=22.0, time=0.5), 0.7
    x, k = equation.nodes(), 2 * np.pi * 3 / 22
    (u,), _ = equation.step(speed + 1e-6 * np.sin(k * x)[None])
    assert error(u - speed, 1e-6 * np.exp((k**2 - k**4) / 2) * np.sin(k * (x - speed / 2))) < 1e-4


def test_vorticity_from_rest_follows_the_closed_form():
    phase, decay = 2 * np.pi * np.add.outer(*[np.arange(32) / 32] * 2), 8e-3 * np.pi**2
    exact = 0.1 * (np.sin(phase) + np.cos(phase)) * -np.expm1(-decay) / decay
    assert error(spanbench.solve(np.zeros((1, 32, 32)), equation="vorticity"), exact) < 1e-12


@pytest.mark.parametrize(
    ("name", "equation", "points", "substeps"),
    [("ks", KuramotoSivashinsky(), 128, 32), ("vorticity", Vorticity(), 32, 8)],
)
def test_halving_the_substep_gains_the_fourth_order(name, equation, points, substeps):
    f = spanbench.dataset("fourier4", equation=name, count=1).f.reshape(1, *equation.grid().shape)
    coarse, middle, fine = (equation.step_on(f, (points, substeps * n)) for n in (1, 2, 4))
    assert 3.6 < np.log2(error(coarse, middle) / error(middle, fine)) < 4.4


@pytest.mark.parametrize(("equation", "size"), [("ks", 128), ("vorticity", 1024)])
def test_a_set_holds_whole_trajectories_of_single_steps(equation, size):
    data = spanbench.dataset("fourier2+grf0.2", equation=equation, count=6, steps=3)
    assert data.f.shape == (6, size) and all(data.layout_f.grid.periodic)
    assert data.trajectory.tolist() == [0, 0, 0, 1, 1, 1]
    assert_array_equal(data.f[[1, 2, 4, 5]], data.u[[0, 1, 3, 4]])
    assert error(spanbench.solve(data.f, equation=equation), data.u) < 1e-12


def test_no_two_sets_share_a_trajectory():
    recipe = replace(recipe_for("ks"), trajectory_steps=5)
    sets = [("train", 0), ("train", 1), ("test", 0)]
    f = np.vstack([generate(recipe, "fourier4", role=r, seed=s, count=20).f for r, s in sets])
    assert len(np.unique(f.round(3), axis=0)) == 60


def starts(space, equation, count):
    """The inputs alone, without the cost of stepping them."""
    kind = {"ks": KuramotoSivashinsky, "vorticity": Vorticity}[equation]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(kind, "step", lambda self, states: (states, 0.0))
        return spanbench.dataset(space, equation=equation, count=count).f


def test_fourier_has_its_wavenumbers_alone_at_the_stated_amplitude():
    f = starts("fourier3", "ks", 2000)
    assert np.flatnonzero(np.abs(np.fft.rfft(f)).max(axis=0) > 1e-9).tolist() == [1, 2, 3]
    assert np.mean(f**2) == pytest.approx(1, rel=0.03)


def test_the_periodic_field_has_its_covariance_across_the_seam():
    values = recipe_for("ks").space("grf0.1").values(np.arange(128) / 2)
    exact = sum(np.exp(-((np.arange(128) / 128 + shift) ** 2) / 0.02) for shift in (-1, 0, 1))
    assert_allclose(values[:, 0] @ values, exact, atol=1e-12)


def test_a_vorticity_has_no_mean_and_still_its_amplitude():
    f = starts("grf0.3", "vorticity", 2000)
    assert np.abs(f.mean(axis=1)).max() < 1e-12 and np.mean(f**2) == pytest.approx(1, rel=0.06)


@pytest.mark.parametrize(
    ("space", "options", "message"),
    [
        ("sin3", {"equation": "ks"}, "sin3 is not periodic.*fourier1"),
        ("fourier16", {"equation": "vorticity"}, "needs over 32 points"),
        ("fourier2", {"equation": "ks", "steps": 300}, "whole trajectories of 300"),
        ("fourier2", {"equation": "ks", "steps": 0}, "steps must be"),
        ("fourier2", {"equation": "burgers", "steps": 2}, "for an equation in time"),
        ("fourier2", {"equation": "ks", "count": 1, "amplitude": 1e6}, "did not converge"),
    ],
)
def test_what_cannot_be_drawn(space, options, message):
    with pytest.raises(InputError, match=message):
        spanbench.dataset(space, **options)


def test_the_functions_take_the_equations_own_grid_and_spaces():
    options = {"equation": "ks", "count": 40, "progress": False}
    table = spanbench.cross_validate(LinearRegression(), ["fourier2", "fourier4"], **options)
    (scores,) = spanbench.score(table).itertuples()
    assert set(table.train_grid) == {128} and scores.inside > 0.5 > scores.outside
    f = spanbench.dataset("fourier2", equation="ks", count=120).f
    stressed = spanbench.stress_test(lambda f: f, equation="ks", trained_on=f, count=5)
    assert set(stressed.n_grid) == {128} and "grf0.02" in set(stressed.test)
