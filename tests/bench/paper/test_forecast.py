"""The area under the ROC curve, by which the forecast of failure is judged."""

import numpy as np
import pandas as pd
import pytest

from spanbench.bench.paper.forecast import area_under_roc


def test_the_area_is_the_share_of_pairs_in_the_right_order_with_ties_as_half():
    rng = np.random.default_rng(0)
    fails = pd.Series(rng.random(99) < 0.3)
    forecast = pd.Series(rng.integers(5, size=99)) + fails
    pairs = [
        (bad > good) + (bad == good) / 2 for bad in forecast[fails] for good in forecast[~fails]
    ]
    assert area_under_roc(forecast, fails) == pytest.approx(np.mean(pairs))
    assert np.mean(pairs) > 0.6


def test_without_both_outcomes_there_is_no_area():
    assert np.isnan(area_under_roc(pd.Series([1, 2]), pd.Series([True, True])))
