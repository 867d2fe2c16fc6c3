"""Trajectories are found by distance, in whatever order their rows come."""

import numpy as np
import pytest

import spanbench
from spanbench.data.groups import trajectories_in


def states(count, seed, length=40):
    """Random fields that drift slowly, each along its own path."""
    rng, times = np.random.default_rng(seed), np.linspace(0, 1.5, length)[:, None]
    start, other = rng.normal(size=(2, count, 1, 48))
    return (np.cos(times) * start + np.sin(times) * other).reshape(-1, 48)


def test_shuffled_rows_of_trajectories_are_held_out_together():
    order = np.random.default_rng(0).permutation(400)
    f = states(10, 0)[order]
    found = trajectories_in(spanbench.load(f=f, axes="sample,x"))
    assert len(set(zip(found.numbers, order // 40, strict=True))) == len(set(found.numbers)) == 10

    with pytest.warns(UserWarning, match="10 chains of near neighbours"):
        guard = spanbench.guard(f)
    new = states(100, 1)
    assert guard.check(new, false_alarms=0.1).accepted.mean() > 0.85
    assert (
        spanbench.guard(f, groups=np.arange(400)).check(new, false_alarms=0.1).accepted.mean()
        < 0.02
    )


@pytest.mark.parametrize("dimension", [1, 2, 3, 6, 48])
@pytest.mark.parametrize("count", [30, 1000])
def test_independent_samples_are_left_alone(dimension, count):
    rng = np.random.default_rng(dimension)
    f = rng.uniform(size=(count, dimension)) @ rng.normal(size=(dimension, 48))
    found = trajectories_in(spanbench.load(f=f, axes="sample,x"))
    assert found.are_single and not found.note
