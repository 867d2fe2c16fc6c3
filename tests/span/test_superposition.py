import numpy as np
import pytest

import spanbench
from spanbench.errors import InputError

SINES = spanbench.dataset("sin3", count=500)
MORE = spanbench.coverage(SINES.f).suggest(20)
WITH_ZERO = np.vstack([MORE, np.zeros(23)])


def measured(shared, ends, noise):
    """Inputs with a part in common, the solver, and the pairs as measured."""
    rng, f = np.random.default_rng(0), SINES.f / SINES.f.std() + shared

    def solve(rows):
        return spanbench.solve(rows) + ends * (1 - SINES.x)

    pairs = [rows + noise * rng.normal(size=rows.shape) for rows in (f, solve(f))]
    return solve, *pairs


def miss(solve, f, u):
    return np.linalg.norm(u - solve(f)) / np.linalg.norm(u - u.mean(axis=0))


@pytest.mark.parametrize("ends", [0, 1])
@pytest.mark.parametrize("noise", [0, 1e-8, 1e-4])
def test_an_open_offset_is_asked_for_and_then_used(ends, noise):
    solve, f, u = measured(1, ends, noise)
    with pytest.raises(InputError, match="do not determine u at f = 0"):
        spanbench.superpose(f, u, MORE, solve(MORE))
    assert miss(solve, *spanbench.superpose(f, u, WITH_ZERO, solve(WITH_ZERO))) < 1e-9 + 30 * noise


@pytest.mark.parametrize("shared", [0, 3 * np.sin(np.pi * SINES.x)])
@pytest.mark.parametrize("noise", [0, 1e-4])
def test_a_determined_offset_needs_no_zero_row(shared, noise):
    solve, f, u = measured(shared, 1, noise)
    assert miss(solve, *spanbench.superpose(f, u, MORE, solve(MORE))) < 1e-9 + 50 * noise


def test_a_zero_row_that_contradicts_the_pairs_is_refused():
    _, f, u = measured(0, 1, 0)
    with pytest.raises(InputError, match="row 20 of more_f is zero, but its u is not"):
        spanbench.superpose(f, u, WITH_ZERO, spanbench.solve(WITH_ZERO))
