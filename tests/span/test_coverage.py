import re

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from harness import ROOT
from spanbench import coverage, load
from spanbench.errors import InputError

X = np.linspace(0, 1, 23)


def sines(*modes, x=X):
    return np.sin(np.pi * np.array(modes)[:, None] * x)


def mix(basis, count=10_000, noise=0.0):
    rng = np.random.default_rng(0)
    f = rng.uniform(-1, 1, (count, len(basis))) @ basis
    return f + noise * rng.normal(size=f.shape)


MONOMIALS = X ** np.arange(9)[:, None]
SETS = {
    "monomials": (MONOMIALS, 9),
    "sines": (sines(1, 2, 3), 3),
    "nodal": (np.eye(23), 23),
    "nodal, zero ends": (np.eye(23)[1:-1], 21),
    "random walk": (np.triu(np.ones((23, 23))), 23),
    "weak but exact modes": (sines(*range(1, 9)) * np.array([1] + [1e-3] * 7)[:, None], 8),
}


@pytest.mark.parametrize("name", SETS)
@pytest.mark.parametrize("count", [100, 10_000])
def test_rank_of_clean_sets(name, count):
    basis, rank = SETS[name]
    cover = coverage(mix(basis, count))
    assert (cover.rank, cover.noise) == (rank, 0)
    np.testing.assert_allclose(cover.basis @ cover.basis.T, np.eye(rank), atol=1e-12)
    assert cover.outside(basis).max() < 1e-18


def test_nodal_values_with_a_mean_are_not_a_constant_plus_noise():
    assert coverage(np.random.default_rng(0).uniform(0, 1, (10_000, 23))).rank == 23


@pytest.mark.parametrize(
    ("name", "noise"), [("sines", 1e-9), ("sines", 1e-3), ("sines", 0.1), ("monomials", 1e-6)]
)
@pytest.mark.parametrize("count", [200, 10_000])
def test_rank_and_level_under_noise(name, noise, count):
    basis, rank = SETS[name]
    cover = coverage(mix(basis, count, noise))
    assert cover.rank == rank
    assert cover.noise == pytest.approx(noise, rel=0.05, abs=0)
    assert cover.spectrum[rank] < cover.threshold < cover.spectrum[rank - 1]


def test_noise_proportional_to_the_value():
    f = mix(sines(1, 2, 3))
    assert coverage(f * np.random.default_rng(1).normal(1, 1e-3, f.shape)).rank == 3


def test_a_stated_noise_level_replaces_the_estimate():
    f = mix(sines(1, 2, 3) * [[1], [1], [1e-2]], noise=1e-4)
    assert [coverage(f, noise=noise).rank for noise in (0, 1e-4, 0.1)] == [23, 3, 2]


@pytest.mark.parametrize("count", [5, 10_000])
def test_float32_gets_a_float32_threshold(count):
    assert coverage(mix(sines(1, 2, 3), count).astype(np.float32), noise=0).rank == 3


def test_outside_is_the_fraction_of_energy():
    one, five = sines(1, 5)
    outside = coverage(mix(sines(1, 2, 3))).outside([one, five, 3 * one + 4 * five, 0 * one])
    np.testing.assert_allclose(outside, [0, 1, 16 / 25, 0], atol=1e-14)


def test_suggestions_come_smooth_first():
    rows = coverage(mix(MONOMIALS[:3])).suggest(8)
    assert np.all(np.diff(np.linalg.norm(np.diff(rows), axis=1)) > 0)
    legendre = np.linalg.qr(MONOMIALS.T).Q.T
    assert np.abs(np.sum(rows[:2] * legendre[3:5], axis=1)).min() > 0.9


def test_smoothness_follows_the_coordinates():
    order = np.random.default_rng(0).permutation(23)
    f = mix(MONOMIALS[:3], 50)
    plain, shuffled = coverage(f).suggest(3), coverage(f[:, order], x=X[order]).suggest(3)
    np.testing.assert_allclose(np.abs(np.sum(plain[:, order] * shuffled, axis=1)), 1)


def test_suggestions_serve_the_queries_first():
    rows = coverage(mix(sines(1, 2, 3))).suggest(3, sines(9, 9, 7, 1))
    np.testing.assert_allclose(rows[:2], sines(9, 7) / np.sqrt(11), atol=1e-12)
    assert rows.shape == (3, 23)


@settings(max_examples=25, derandomize=True, deadline=None, database=None)
@given(rank=st.integers(1, 23), count=st.integers(0, 25), exponent=st.integers(-200, 200))
def test_each_suggestion_adds_one_dimension_at_any_scale(rank, count, exponent):
    f = mix(np.random.default_rng(rank).normal(size=(rank, 23)), 60) * 10.0**exponent
    cover = coverage(f, noise=0)
    both = np.vstack([cover.basis, cover.suggest(count, f[:1] + 10.0**exponent)])
    np.testing.assert_allclose(both @ both.T, np.eye(min(rank + count, 23)), atol=1e-10)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: coverage([[1, 2], [3, np.nan]]), r"f\[1, 1\] is nan"),
        (lambda: coverage([1, 2]), "shape"),
        (lambda: coverage([[1], [2, 3]]), "differ in length"),
        (lambda: coverage([[1j]]), "real numbers"),
        (lambda: coverage([[1, 2]], x=[0]), "x must have shape"),
        (lambda: coverage([[1, 2]], noise=-1), "standard deviation"),
        (lambda: coverage([[1, 2]]).outside([1, 2, 3]), "3 points and the forcings have 2"),
        (lambda: coverage([[1, 2]]).suggest(-1), "whole number"),
    ],
)
def test_bad_input(call, message):
    with pytest.raises(InputError, match=message):
        call()


def test_the_manuals_example_mends_the_span():
    names = {}
    page = (ROOT / "docs/coverage.md").read_text()
    exec("".join(re.findall(r"```python\n(.*?)```", page, re.DOTALL)), names)
    assert names["cover"].outside(names["queries"]) == pytest.approx([0, 0.5])
    assert coverage(names["f"]).outside(names["queries"]).max() < 1e-20


def test_a_table_of_designs_has_no_span():
    with pytest.raises(InputError, match="table of designs"):
        coverage(load(parameters={"k": X}, u={"y": X}))
