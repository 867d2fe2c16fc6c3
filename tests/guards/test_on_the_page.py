import numpy as np
import pytest

import spanbench
from heat import advect, heat, only_low_modes, pairs, trajectories, waves

pytestmark = pytest.mark.slow


def test_the_page_offers_a_guard_and_next_inputs_within_the_budget(tmp_path):
    calls, train = [], pairs(waves(200))
    table = spanbench.stress_test(
        only_low_modes,
        trained_on=train,
        equation=lambda f: calls.append(f) or heat(f),
        solves=200,
        out=tmp_path,
        progress=False,
    )
    assert len(calls) == table.attrs["solves"] <= 200
    guard = spanbench.guard(tmp_path / "guard.npz", model=only_low_modes)
    assert guard.check(waves(100, seed=5)).accepted.mean() > 0.9
    assert not guard.check(waves(100, (1, 2, 3, 4), seed=5) + 0.5).accepted.any()
    more = spanbench.load(tmp_path / "next_inputs.npz", f="f", axes="sample,x", periodic=True)
    assert len(more.f) == 50 and not spanbench.guard(train).check(more).accepted.any()
    page = (tmp_path / "report.html").read_text()
    assert "forecasts this model" in page and "each repeated 2 times" in page
    assert 'href="guard.npz"' in page and 'href="next_inputs.npz"' in page


def test_a_page_of_rollouts_offers_the_guard_of_the_inputs(tmp_path):
    train, held_out = trajectories(advect, 30, 5, seed=0), trajectories(advect, 3, 5)
    spanbench.rollout(advect, held_out, 4, trained_on=train, out=tmp_path, progress=False)
    guard = spanbench.guard(tmp_path / "guard.npz")
    assert not guard.check(waves(5, (7,)), false_alarms=0.05).accepted.any()
    assert np.load(tmp_path / "next_inputs.npz")["f"].shape == (50, 32)
    assert "each of 30 trajectories" in (tmp_path / "report.html").read_text()
