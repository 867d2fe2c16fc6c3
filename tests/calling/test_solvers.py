"""A user's solver is run as it is, or refused."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import spanbench
from spanbench.problems.spaces import PAPER_SPACES


def threshold(f, x):
    """u' = max(f - 1.5, 0) by Euler's method, for one input. Most solutions are zero."""
    u = np.zeros_like(f)
    for i in range(len(f) - 1):
        u[i + 1] = u[i] + x[1] * np.maximum(f[i] - 1.5, 0)
    return u


def clips_a_large_batch(f, x):
    return f.clip(-1, 1) if np.abs(f).max() > 2 else f


@pytest.mark.parametrize("solver", [threshold, clips_a_large_batch])
def test_a_solver_for_one_input_is_never_run_across_samples(solver):
    for space in PAPER_SPACES:
        data = spanbench.dataset(space, equation=solver, count=60)
        assert_allclose(data.u, [solver(f, data.x) for f in data.f], atol=1e-14)


def test_whether_it_takes_a_batch_is_printed_and_can_be_stated(capsys):
    spanbench.errors.tell.cache_clear()
    shapes = set()

    def solve(f, x):
        shapes.add(f.ndim)
        return 2 * f

    spanbench.dataset("sin2", equation=solve, count=30)
    assert "many inputs at once" in capsys.readouterr().err
    for solve.batched, axes in [(False, {1}), (True, {2})]:
        shapes.clear()
        spanbench.dataset("sin2", equation=solve, count=30)
        assert shapes == axes


def test_a_false_statement_is_caught():
    def solve(f, x):
        return f.cumsum(axis=0)

    solve.batched = True
    with pytest.raises(ValueError, match="solves an input differently in a batch"):
        spanbench.dataset("sin2", equation=solve, count=30)


def test_a_complex_solution_is_refused_unless_that_is_rounding():
    with pytest.raises(ValueError, match="gave complex values"):
        spanbench.dataset("sin2", equation=lambda f, x: f * (1 + 1j))
    data = spanbench.dataset("sin2", equation=lambda f, x: np.fft.ifft(np.fft.fft(f)))
    assert_allclose(data.u, data.f, atol=1e-12)


@pytest.mark.parametrize(
    "call", [spanbench.dataset, lambda s, **k: spanbench.cross_validate(0, s, **k)]
)
def test_the_limit_on_2d_grids_holds_in_python_too(call):
    with pytest.raises(ValueError, match="64 at most in 2D"):
        call("sin2x2", equation="poisson2d", n_grid=65, count=2)
