"""The targets that try a guard on trained runs."""

import numpy as np
import pandas as pd
import pytest

import spanbench
from harness import ROOT
from spanbench.bench.experiments.guarding import guard_counts
from spanbench.calling.predictors import Predictor

RESULTS = ROOT / "benchmarks/results"


@pytest.mark.parametrize(("error", "bad", "good"), [(0.04, 0, 50), (0.07, 0, 0), (0.11, 50, 0)])
def test_an_answer_is_bad_past_the_tolerance_and_good_within_half(error, bad, good):
    train, test = spanbench.dataset("sin3"), spanbench.dataset("sin6", count=50)
    predictor = Predictor.of(lambda f: (1 + error) * test.u, train)
    [row] = guard_counts(predictor, train, [test]).itertuples()
    assert (row.bad, row.bad_refused, row.good, row.good_refused) == (bad, bad, good, good)


def test_both_targets_score_a_run(folder):
    config = ["use_experiments=[reaction]", "use_models=[linear]"]
    folder.run("guard", "guard_forecast", config=[*config, "spaces=[sin2,cos2]"])
    [row] = pd.read_csv(folder.results / "guard_forecast/reaction/linear.csv").itertuples()
    assert (row.train, row.samples) == ("cos2", 3 * 64)  # sin2 alone, at three amplitudes
    assert row.bad > 150 and row.bad_refused > 0.95
    assert pd.read_csv(folder.results / "figures/guard.csv").bad.min() > 0.5


def test_the_manual_quotes_the_stored_results():
    page = (ROOT / "docs/guard.md").read_text()
    forecasts = pd.read_csv(RESULTS / "guard_forecast.csv")
    shares = ["bad_refused", "good_refused", "good_refused_by_inputs", "high_holds"]
    for _, row in forecasts.iterrows():
        cells = [f"`{row.equation}`, `{row.model}`", f"{row.rank_correlation:.2f}"]
        cells += ["none" if np.isnan(row[name]) else f"{row[name]:.0%}" for name in shares]
        assert f"| {' | '.join(cells)} |" in page
    choices = pd.read_csv(RESULTS / "next_inputs.csv").set_index("choice")[["worst", "own"]]
    for _, row in np.exp(np.log(choices).groupby("choice").mean()).iterrows():
        assert f" | {row.worst:.1%} | {row.own:.2%} |" in page
    assert len(forecasts) == 9 and len(choices) == 18
