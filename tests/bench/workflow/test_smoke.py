"""The whole workflow at the scale `smoke`, and its numbers."""

import json
import shutil

import numpy as np
import pandas as pd
import pytest

import spanbench
from browser import faults
from harness import errors
from spanbench.bench.paper.claims.criteria import OPERATOR_MODELS
from spanbench.bench.training.runs import read_run

pytestmark = pytest.mark.xdist_group("smoke")

NESTED = [("poly1", "poly3"), ("cos2", "cos7"), ("sin2", "sin4")]


@pytest.mark.parametrize("experiment", ["poisson", "biharmonic"])
def test_the_linear_model_has_three_triangular_blocks(smoke, experiment):
    found = errors(smoke.table("linear", experiment))
    for small, big in NESTED:
        assert found.loc[big, small] < 1e-3 * found.loc[small, big]
    for small, big in NESTED[1:]:
        assert found.loc[small, big] > 1e8 * found.loc[[small, big], small].max()
    assert found.max(axis=1).idxmin() == "fem"


@pytest.mark.parametrize("model", OPERATOR_MODELS)
def test_every_operator_model_learns_its_span_and_fails_outside(smoke, model):
    found = errors(smoke.table(model))
    assert found.shape == (7, 7) and found.notna().all(axis=None)
    assert found.loc["poly1", "poly1"] < 0.1  # predicting zero scores 1
    assert found.loc["sin2", "cos7"] > 5 * found.loc["sin2", "sin2"]


def test_finite_differences_are_exact_below_their_order(smoke):
    three, five = (errors(smoke.table(model)) for model in ("fd", "fd4"))
    assert three.loc["poly1", "poly1"] < 1e-24 < 1e-12 < three.loc["poly3", "poly3"]
    assert five.loc["poly3", "poly3"] < 1e-24 and three.loc["fem", "fem"] > 0.01


def test_noise_raises_the_floor_and_2d_nests_along_each_axis(smoke):
    assert 1e-12 < errors(smoke.table("linear", "noise")).loc["sin4", "sin4"] < 1e-5
    found = errors(smoke.table("linear", "poisson2d"))
    assert found.loc["sin2x2"].max() < 1e-12 < 1e-2 < found.loc["sin2x1", "sin1x2"]


def test_a_table_cell_can_be_recomputed_from_the_stored_run(smoke):
    run = read_run(smoke.results / "runs/poisson/linear/poly3/seed0.npz")
    data = spanbench.dataset("poly3", count=512)
    mse = np.mean((data.f @ run.weights["matrix"].T - data.u) ** 2)
    row = smoke.table("linear").query("train == 'poly3' and test == 'poly3'").iloc[0]
    assert row.train_mse == pytest.approx(mse, rel=1e-6, abs=0)
    assert row.mse != row.train_mse and run.curve.shape == (2000, 2)


def test_claims_provenance_figures_logs_and_benchmarks(smoke):
    claims = pd.read_csv(smoke.results / "claims.csv", index_col="id")
    assert list(claims)[:5] == ["section", "claim", "criterion", "measured", "verdict"]
    exact = claims.verdict[["fd_exact", "fd_rate", "gd_projection", "green_linear"]]
    assert set(exact) == {"holds"} and list(claims.index[claims.verdict == "differs"]) == ["eq35"]
    assert (claims.verdict["eq35"], claims.verdict["seeds_agree"]) == ("differs", "not tested")
    assert "fno had 60 of 200,000 steps" in claims.reason["fno_blocks"]

    provenance = json.loads((smoke.results / "provenance.json").read_text())
    assert (provenance["format_version"], provenance["fem_solver"]["poisson"]) == (1, "dolfinx")
    for number in range(1, 14):
        stem = smoke.results / "figures" / f"fig{number:02}"
        assert stem.with_suffix(".pdf").read_bytes().startswith(b"%PDF")
        assert len(pd.read_csv(stem.with_suffix(".csv"))) > 1
    assert "step 60/60" in (smoke.results / "logs/runs/poisson/fno/fem/seed0.log").read_text()
    assert "max_rss" in (smoke.results / "benchmarks/runs/poisson/fno/fem/seed0.tsv").read_text()


def test_the_report_works_offline_on_a_phone_by_mouse_touch_and_keyboard(
    smoke, tmp_path, open_page
):
    alone = tmp_path / "report.html"
    shutil.copy(smoke.results / "report.html", alone)
    page = open_page(alone)
    claims = pd.read_csv(smoke.results / "claims.csv", index_col="id")
    rows = "[...document.querySelectorAll('.claim[data-verdict]')]"
    shown = page.evaluate(f"{rows}.map(row => [row.id.slice(6), row.dataset.verdict])")
    assert dict(shown) == claims.verdict.to_dict()
    is_firm = [verdict in ("holds", "differs") for _, verdict in shown]
    assert is_firm == sorted(is_firm, reverse=True)
    assert page.evaluate("[...document.images].filter(image => image.naturalWidth).length") >= 17
    assert faults(page) == []

    def cell(row, column):
        return page.locator("#map i").nth(7 * row + column)

    def shows(train, test, model="linear"):
        error = errors(smoke.table(model)).loc[train, test]
        words = f"Trained on {train}, tested on {test}: relative MSE {error:.2e}"
        return words in page.evaluate("document.querySelector('#readout').textContent")

    cell(5, 6).hover()
    assert shows("sin2", "sin4")
    cell(2, 1).tap()
    assert shows("poly3", "poly1")
    page.locator("#map").press("ArrowDown")
    assert shows("cos2", "poly1")
    page.select_option("#model", "fno")
    assert shows("cos2", "poly1", "fno")
