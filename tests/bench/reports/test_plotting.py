"""`score` and `plot` say so when a table is not what it seems."""

import warnings

import numpy as np
import pandas as pd
import pytest

import spanbench


def table(model="mine", trains=("sin1", "sin2"), **columns):
    cells = [
        (train, test, seed) for train in trains for test in ("sin1", "sin2") for seed in range(3)
    ]
    made = pd.DataFrame(cells, columns=["train", "test", "seed"])
    made = made.assign(model=model, relative_mse=1e-4)
    return made.assign(**{"equation": "poisson", "samples": 100} | columns)


@pytest.mark.parametrize(
    ("other", "words"),
    [
        (table("other", equation="burgers"), "equations"),
        (table("other", equation=""), "equations"),
        (table("other", trains=["sin2"]), "train sets"),
        (table("other", samples=5000), "numbers of training samples"),
    ],
)
def test_scores_from_unlike_tables_come_with_a_warning(other, words):
    with pytest.warns(UserWarning, match=f"had different {words}"):
        spanbench.score([table(), other])


def test_like_tables_give_no_warning_though_one_has_forgotten_its_samples():
    with warnings.catch_warnings(action="error"):
        assert len(spanbench.score([table(), table("other", samples=None)])) == 2


def names(figure):
    return [label.get_text() for label in figure.axes[0].get_yticklabels()]


def test_a_plot_names_the_seeds_that_diverged():
    cells = table()
    cells.loc[(cells.train == "sin2") & (cells.seed > 0), "relative_mse"] = np.nan
    assert names(spanbench.plot(cells)) == ["sin1", "sin2 (2 of 3 diverged)"]
    assert names(spanbench.plot(spanbench.score(cells))) == ["mine (2 diverged)"]


def test_a_plot_does_not_average_over_equations():
    both = pd.concat(table().assign(equation=name) for name in ("poisson", "burgers"))
    titles = [axes.get_title() for axes in spanbench.plot(both).axes[:2]]
    assert titles == ["mine\npoisson", "mine\nburgers"]
