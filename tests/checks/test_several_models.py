"""Models are compared on the same inputs, and before and after retraining."""

import shutil
import subprocess

import numpy as np
import pandas as pd
import pytest
from scipy.stats import ttest_rel

import spanbench
from heat import N, advect, heat, pairs, trajectories, waves
from spanbench.measures.comparison import compare

TRAIN = pairs(waves(100))


def off_by(share, offset=0.0):
    return lambda f: (1 + share) * heat(f) + offset


def test_six_models_cost_the_solves_of_one():
    models = {
        "fno": [off_by(s) for s in (0.01, 0.012, 0.011)],
        "unet": [off_by(s) for s in (0.03, 0.032, 0.031)],
    }
    one, six = (
        spanbench.stress_test(each, trained_on=TRAIN, equation=heat, solves=60)
        for each in (heat, models)
    )
    assert six.attrs["solves"] == one.attrs["solves"] and len(six) == 6 * len(one)
    assert six[six.test == "drawn"].error.tolist() == pytest.approx(
        [0.01, 0.012, 0.011, 0.03, 0.032, 0.031]
    )
    assert (
        six.inputs.tolist() == 6 * one.inputs.tolist()
        and "fno is better on drawn" in six.attrs["summary"]
    )
    assert [
        len(line.get_xdata())
        for line in spanbench.plot(six).axes[1].lines
        if line.get_label() in models
    ] == [2, 2]


def test_the_interval_is_paired_and_widens_with_the_spread_of_seeds():
    def compared(models):
        each = spanbench.stress_test(models, tests=pairs(waves(30, seed=1)), per_sample=True)
        return each, compare(each).iloc[0]

    each, row = compared({"a": off_by(0, 0.05), "b": off_by(0, 0.051)})
    exact = ttest_rel(*(each.error[each.model == name] for name in "ab")).confidence_interval()
    assert (row.ci_low, row.ci_high) == pytest.approx(tuple(exact)) and row.better == "a"
    each, row = compared(
        {"a": [off_by(s) for s in (0.01, 0.05, 0.03)], "b": [off_by(s) for s in (0.02, 0.06, 0.04)]}
    )
    assert row.difference == pytest.approx(-0.01) and row.better == ""
    assert "cannot be told apart" in each.attrs["summary"]


def test_rollouts_of_several_models():
    table = spanbench.rollout(
        {"a": lambda f: 0.98 * advect(f), "b": advect}, trajectories(advect), 8
    )
    assert spanbench.score(table).set_index("model").valid_steps.to_dict() == {"a": 5, "b": 8}


@pytest.mark.slow
def test_a_retrained_model_is_measured_on_the_inputs_of_an_earlier_call(tmp_path):
    options = {"equation": heat, "solves": 60}
    before = spanbench.stress_test(off_by(0, 0.05), trained_on=TRAIN, out=tmp_path, **options)
    more = pairs(np.vstack([TRAIN.f, 3 * waves(50, seed=4)]))
    after = spanbench.stress_test(off_by(0, 0.05), trained_on=more, tests=tmp_path)
    same = [
        table[table.test != "train"].reset_index()[["test", "size", "inputs", "error"]]
        for table in (before, after)
    ]
    pd.testing.assert_frame_equal(*same)
    assert spanbench.stress_test(heat, trained_on=more, **options).inputs[0] != before.inputs[0]
    with pytest.raises(ValueError, match="has a row twice"):
        spanbench.plot(pd.concat([before, after]))


@pytest.mark.slow
def test_the_latex_tables_keep_what_qualifies_a_row_and_compile(tmp_path):
    fine = np.fft.irfft(np.fft.rfft(waves(9, seed=1)), 2 * N)
    tests = {"50%_fine & $x": spanbench.load(f=fine, u=2 * fine, axes="sample,x", periodic=True)}
    models = {"a_1": lambda f: f @ (2 * np.eye(N)), "b#": lambda f: f @ (2.1 * np.eye(N))}
    train = spanbench.load(f=TRAIN.f, u=2 * TRAIN.f, axes="sample,x", periodic=True)
    spanbench.stress_test(
        models, trained_on=train, tests=tests, equation=lambda f: 2 * f, solves=80, out=tmp_path
    )
    for name in ("tables.tex", "report.html"):
        assert "interpolated to the model" in (tmp_path / name).read_text()
    if not shutil.which("pdflatex"):
        pytest.skip("needs pdflatex")
    done = subprocess.run(
        ["pdflatex", "-halt-on-error", "tables.tex"], cwd=tmp_path, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout[-2000:]
