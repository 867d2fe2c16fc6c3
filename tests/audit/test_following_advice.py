"""Do what the audit says, audit again, and check what it then says against the truth."""

import json
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import spanbench
from auditing import audit, refusal
from browser import LAPTOP, PHONE, faults
from harness import ROOT
from spanbench.checks.audit.diagnose import OPEN_OFFSET
from spanbench.checks.audit.findings import Options, audit_fields
from spanbench.checks.audit.queries import BENDS
from spanbench.data.datasets import Dataset
from spanbench.data.grids import Grid
from spanbench.data.layouts import Layout
from spanbench.errors import InputError
from spanbench.pages.audit.comparison import compare
from spanbench.pages.audit.section import section_of_fields

X = np.linspace(0, 1, 41)
GREEN = np.minimum.outer(X, X) * (1 - np.maximum.outer(X, X)) / 40
TYPICAL_U = 0.04  # the size of a value of u, for three sines
LOCATED = "--x-f x --x-u x --axes sample,x"


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def sines(*modes):
    return np.sin(np.pi * np.outer(modes, X))


def sums(rng, count, modes=3):
    return rng.uniform(-1, 1, (count, modes)) @ sines(*range(1, modes + 1))


def poisson(f):
    return f @ GREEN


def bent(f):
    return poisson(f) + 20 * poisson(f) ** 2


def found_for(f, u, queries, **options):
    data = Dataset.of(f, u, X, X)
    return audit_fields(data, data.with_inputs(queries), Options(**options))


def true_errors(found, queries, solve):
    misses = found.fit.units.predict(found.fit.map, queries) - solve(queries)
    return np.linalg.norm(misses, axis=1) / np.linalg.norm(solve(queries), axis=1)


def follow(f, queries, solve, noise, rng, change=lambda inputs: inputs, **options):
    """Every audit, until none has inputs to add for the queries. None may give false comfort."""

    def measured(inputs):
        return solve(inputs) + noise * TYPICAL_U * rng.normal(size=inputs.shape)

    u, audits = measured(f), []
    while len(audits) < 5:
        audits.append(found := found_for(f, u, queries, **options))
        if found.fit.is_linear:
            errors = true_errors(found, queries, solve)
            assert (errors[found.queries.table.covered] < 1.2 * found.tolerance).all()
        if not found.suggestions.for_queries:
            return audits
        more = change(found.suggestions.inputs.f[: found.suggestions.for_queries])
        f, u = np.vstack([f, more]), np.vstack([u, measured(more)])
    pytest.fail("the advice does not end")


def test_inputs_of_the_usual_size_do_not_cover_a_weak_response_in_noise(rng):
    f, queries = np.vstack([sums(rng, 200), sines(9, 12)]), sines(9, 12)
    found = found_for(f, poisson(f) + 0.01 * TYPICAL_U * rng.normal(size=f.shape), queries)
    table = found.queries.table
    assert true_errors(found, queries, poisson).min() > 0.3 and table.outside.max() < 1e-20
    assert table.expected_error.min() > 0.3 and set(table.verdict) == {"not covered"}
    assert "enough" not in section_of_fields(found).text("a") and "noise" in table.reason[0]


@pytest.mark.parametrize(("noise", "tolerance"), [(0.001, 0.1), (0.01, 0.1), (0.01, 0.03)])
def test_the_suggested_inputs_bring_the_error_within_tolerance(noise, tolerance, rng):
    queries = sines(9, 12)
    first, last = follow(sums(rng, 200), queries, poisson, noise, rng, tolerance=tolerance)
    assert not first.queries.table.covered.any() and last.queries.table.covered.all()
    expected = last.queries.table.expected_error
    assert true_errors(last, queries, poisson) == pytest.approx(list(expected), rel=0.35)
    assert set(last.queries.table.verdict) == {"linear map only"}
    assert all("rare samples" in reason for reason in last.queries.table.reason)


def test_four_measurements_at_half_the_size_do_as_well(rng):
    def halved(inputs):
        return np.tile(inputs / 2, (4, 1))

    _, last = follow(sums(rng, 200), sines(9, 12), poisson, 0.01, rng, halved)
    assert last.queries.table.covered.all()


def test_queries_like_noisy_samples_need_no_more_of_them(rng):
    (only,) = follow(sums(rng, 200, 20), sums(rng, 50, 20), poisson, 0.02, rng)
    assert only.queries.table.covered.all()


@pytest.mark.parametrize("power", [2, 3])
def test_a_bend_at_the_suggested_size_is_noticed(power, rng):
    audits = follow(
        sums(rng, 200), sines(9, 12), lambda f: poisson(f + 0.005 * f**power), 0.01, rng
    )
    assert audits[0].fit.is_linear and audits[-1].fit.is_linear is False
    assert audits[1].fit.is_linear is False  # one round is enough


def test_repeats_do_not_average_a_bend_away(rng):
    def solve(f):
        return poisson(f + 0.0025 * f**3)

    queries = sines(9, 12)
    f = np.vstack([sums(rng, 600), *[11 * queries, -5.5 * queries] * 12])
    found = found_for(f, solve(f) + 0.01 * TYPICAL_U * rng.normal(size=f.shape), queries)
    assert found.fit.is_linear and true_errors(found, queries, solve).min() > 0.15
    assert not found.queries.table.covered.any()


@pytest.mark.parametrize("bend", [0.005, -0.005])
def test_the_expected_error_is_the_shift_that_a_bend_causes(bend, rng):
    """Least squares on the sizes s and -s/2 takes 0.85 c s² of a term c f³ for linear."""
    queries, size = sines(9, 12), 4
    large = np.vstack([size * queries, -size / 2 * queries] * 200)
    f = np.vstack([sums(rng, 2000), large])
    u = poisson(f + bend * f**3) + 0.003 * TYPICAL_U * rng.normal(size=f.shape)
    shifts = np.linalg.norm(poisson((0.85 * size**2 - 1) * bend * queries**3), axis=1)
    table = found_for(f, u, queries, tolerance=0.03).queries.table
    expected = shifts / np.linalg.norm(poisson(queries), axis=1)
    assert list(table.expected_error) == pytest.approx(expected, rel=0.2)
    assert set(table.reason) == {BENDS}


def test_a_bend_at_half_the_size_is_seen_and_its_advice_leads_to_a_right_answer(rng):
    def solve(f):
        return poisson(f + 0.005 * f**3)

    def audited(added):
        f = np.vstack([usual, added])
        return found_for(f, solve(f) + 0.01 * TYPICAL_U * rng.normal(size=f.shape), queries)

    usual, queries = sums(rng, 200), sines(9, 12)
    halves = np.tile(audited(usual[:0]).suggestions.inputs.f / 2, (4, 1))
    found = audited(halves)
    assert found.fit.is_linear and true_errors(found, queries, solve).min() > 0.1
    assert not found.queries.table.covered.any()
    assert "measure a third of each nine times" in section_of_fields(found).text("a")

    found = audited(np.tile(halves / 3, (9, 1)))
    assert found.queries.table.covered.all() and true_errors(found, queries, solve).max() < 0.1


@pytest.mark.parametrize("seed", range(5))
def test_noise_that_varies_from_sample_to_sample_is_no_bend(seed):
    rng = np.random.default_rng(seed)
    f = np.vstack([sums(rng, 200), 11 * sines(9, 12), -5.5 * sines(9, 12)])
    noise = rng.lognormal(0, 0.5, (len(f), 1)) * rng.normal(size=f.shape)
    found = found_for(f, poisson(f) + 0.01 * TYPICAL_U * noise, sines(9, 12))
    assert found.fit.is_rare.sum() == 4 and found.fit.is_linear


@pytest.mark.parametrize(("solve", "is_linear"), [(poisson, True), (bent, False)])
def test_small_samples_do_not_vouch_for_large_queries(solve, is_linear, rng):
    audits = follow(0.005 * sums(rng, 200), sums(rng, 4), solve, 5e-5, rng)
    assert audits[0].fit.is_linear and "larger" in audits[0].queries.table.reason[0]
    assert audits[-1].fit.is_linear is is_linear and audits[-1].queries.table.covered.all()


@pytest.mark.parametrize("shift", [5, 8])
def test_an_offset_that_hides_behind_a_constant_load(shift, rng):
    def solve(f):
        return poisson(f) + X

    queries = shift + sines(9, 12)
    first, last = follow(5 + sums(rng, 200), queries, solve, 0, rng)
    assert OPEN_OFFSET in first.fit.trial.warnings
    assert true_errors(last, queries, solve).max() < 1e-9


def test_measuring_u_for_no_input_settles_the_offset(rng):
    f = np.vstack([5 + sums(rng, 200), 0 * X])
    fit = audit_fields(Dataset.of(f, poisson(f) + X, X, X)).fit
    assert fit.is_linear and fit.trial.warnings == []
    assert fit.units.in_file(fit.map.offset) == pytest.approx(X, abs=1e-9)


def test_a_nonlinear_maps_queries_are_suggested_once(rng):
    queries = 2 * sums(rng, 4, 6)
    first, last = follow(sums(rng, 200), queries, bent, 0, rng)
    assert np.array_equal(first.suggestions.inputs.f, queries)
    assert set(last.queries.table.verdict) == {"measured"} and last.queries.table.accepted.all()
    assert np.linalg.norm(last.suggestions.inputs.f[:, None] - queries, axis=2).min() > 1


def test_no_reason_denies_samples_that_were_added(rng):
    queries = 100 * sums(rng, 30)
    f = np.vstack([sums(rng, 200), queries[:12]])
    table = found_for(f, bent(f), queries).queries.table
    assert table.measured.sum() == 12 and table.doubtful.any()
    assert not table.reason.str.contains("largest training|no training").any()


def test_a_query_that_differs_in_a_small_channel_is_not_measured(rng):
    large, small = 1e5 * sums(rng, 200), sums(rng, 200)
    f = np.stack([large, small], axis=2)
    queries = np.stack([large[:2], [small[0], 5 * sines(9)[0]]], axis=2)
    u = bent(large / 1e5 + small)
    table = found_for(f.reshape(200, -1), u, queries.reshape(2, -1)).queries.table
    assert list(table.verdict) == ["measured", "refused"]


def test_a_sample_that_blew_up_does_not_make_every_query_measured(rng):
    f = sums(rng, 200)
    f[7] *= 1e6
    table = found_for(f, np.tanh(f), np.vstack([f[0], sums(rng, 1), 5 * sines(9)])).queries.table
    assert list(table.verdict) == ["measured", "accepted", "refused"]


def test_for_a_nonlinear_map_the_file_of_the_right_size_is_better(rng):
    queries, files = sums(rng, 20, 8), {"tiny": 0.02 * sums(rng, 200, 12), "six": sums(rng, 200, 6)}
    for solve, best in ((bent, "six"), (poisson, "tiny")):
        audits = {name: found_for(f, solve(f), queries) for name, f in files.items()}
        assert compare(audits, np.eye(2)).best[0] == f"{best} covers the queries better."


def test_a_small_channel_beside_a_large_constant_is_judged_on_its_own_scale(rng):
    f = sums(rng, 200)
    u = np.stack([300 + 0.1 * bent(f), 300 * poisson(f)], axis=2).reshape(200, -1)
    assert audit_fields(Dataset.of(f, u, X, X)).fit.is_linear is False


@pytest.mark.parametrize("rows", [1, 200])
def test_points_that_do_not_count_change_nothing(rows, rng):
    f = sums(rng, 200)
    mask = np.tile(X < 0.8, (rows, 1))
    mask[: rows // 2, 7] = False
    u = np.where(mask, poisson(f), 1e9 * rng.normal(size=f.shape))
    data = Dataset.of(f, u, X, X, mask=mask)
    found = audit_fields(data, data.with_inputs(sines(2)))
    assert found.fit.is_linear and found.fit.trial.error < 1e-12
    assert found.queries.table.expected_error[0] < 1e-10
    assert any("only some samples" in note for note in found.notes) == (rows > 1)
    with pytest.raises(InputError, match="no point of u counts in every sample"):
        audit_fields(replace(data, mask=~np.eye(200, 41, dtype=bool)))


def test_points_count_by_their_weights(rng):
    f = sums(rng, 200)
    u = np.where(X < 0.5, poisson(f), bent(f))
    for weight, is_linear in ((1e-8, True), (1, False)):
        layout = Layout(Grid(X, stated_weights=np.where(X < 0.5, 1, weight)))
        fit = audit_fields(replace(Dataset.of(f, u, X, X), layout_u=layout)).fit
        assert fit.is_linear is is_linear and (fit.trial.error < 1e-2) == is_linear


def test_the_linear_map_is_not_trusted_with_another_parameter(rng):
    f = sums(rng, 200)
    data = Dataset.of(f, poisson(f), X, X, parameters={"k": np.ones(200)})
    found = audit_fields(data, data.with_inputs(sines(1, 1) / 2, k=np.array([1.0, 5.0])))
    assert list(found.queries.table.covered) == [True, False]
    assert found.suggestions.inputs.parameters["k"][0] == 5


def test_a_tolerance_in_percent_is_refused(tmp_path, monkeypatch, rng):
    monkeypatch.chdir(tmp_path)
    np.savez("a.npz", f=sums(rng, 20), u=sums(rng, 20), x=X)
    assert "0.05 for 5%" in refusal(f"a.npz {LOCATED} --tolerance 5")


@pytest.mark.slow
@pytest.mark.parametrize("width", [PHONE, LAPTOP])
def test_the_pages_advice_in_a_browser(width, tmp_path, monkeypatch, open_page, rng):
    monkeypatch.chdir(tmp_path)
    f, queries = sums(rng, 200), sines(9, 12)
    np.savez("q.npz", f=queries)

    def opened():
        np.savez("a.npz", f=f, u=poisson(f) + 0.01 * TYPICAL_U * rng.normal(size=f.shape), x=X)
        audit(f"a.npz {LOCATED} --query q.npz", render=True)
        page = open_page(Path("out/report.html"), width)
        assert faults(page) == [] and f"spanbench {spanbench.__version__}" in page.inner_text(
            "body"
        )
        assert page.locator(".opening").bounding_box()["y"] < 250
        return page

    page = opened()
    assert page.inner_text(".opening").startswith("Do not trust 2 of 2 queries")
    with page.expect_download() as download:
        page.click("text=Download them all")
    f = np.vstack(
        [f, np.loadtxt(download.value.path(), delimiter=",", skiprows=1)[:, 2].reshape(-1, 41)]
    )

    page = opened()
    assert "enough for a linear map" in page.inner_text(".opening")
    links = {
        name: page.get_attribute(f"a:text-is('{name}')", "href")
        for name in ("green.npz", "audit.json")
    }
    misses = queries @ np.load(Path("out", links["green.npz"]))["matrix"].T - poisson(queries)
    assert (np.linalg.norm(misses, axis=1) < 0.1 * np.linalg.norm(poisson(queries), axis=1)).all()
    (record,) = json.loads(Path("out", links["audit.json"]).read_text())["files"]
    assert all(query["covered"] for query in record["queries"])


@pytest.mark.slow
def test_the_manuals_example_ends_within_the_tolerance(tmp_path):
    command = [sys.executable, ROOT / "examples/audit.py"]
    said = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True).stdout
    errors = said.partition("true errors:")[2].replace("%", "").split(",")
    assert "A linear map can answer all 3 queries" in said and max(map(float, errors)) < 10
