"""Signing a model off: the bound, what counts as evidence, and the search."""

import json

import numpy as np
import pytest
from scipy.stats import binom, binomtest
from typer.testing import CliRunner

import spanbench
from browser import LAPTOP, faults, open_page  # noqa: F401
from heat import advect, heat, pairs, trajectories, waves
from spanbench.checks.verify.bounds import share_high, share_low
from spanbench.checks.verify.claims import Claim
from spanbench.cli.main import app
from surrogates import fin, fin_table

FIN, BOX = fin_table(), {"k": (20, 400), "h": (5, 50)}


def wrong_where(is_bad):
    return lambda k, h: fin(k, h) * np.where(is_bad(k, h), 1.5, 1.001)[:, None]


def verify(model, **options):
    return spanbench.verify(
        model, **{"trained_on": FIN, "equation": fin, "within": BOX, "tolerance": 0.02} | options
    )


@pytest.mark.parametrize(("draws", "misses"), [(59, 0), (93, 1), (200, 30), (5, 5)])
def test_the_bounds_are_scipys_exact_ones(draws, misses):
    for side, bound, end in (("greater", share_low, "low"), ("less", share_high, "high")):
        exact = binomtest(draws - misses, draws, alternative=side).proportion_ci(0.95)
        assert bound(draws, misses, 0.05) == pytest.approx(getattr(exact, end))


@pytest.mark.parametrize("solves", [61, 100, 150, 400, 2000])
def test_no_budget_gives_a_model_just_under_the_share_over_a_one_in_twenty_chance(solves):
    draws = Claim().draws_within(solves)
    passing = [misses for misses in range(draws) if share_low(draws, misses, 0.05) >= 0.95]
    assert draws <= solves - 2 and 0.04 < binom.cdf(max(passing), draws, 0.05) <= 0.05


@pytest.mark.slow
def test_by_simulation_a_model_just_under_the_share_passes_at_most_one_time_in_twenty():
    train, model = fin_table(12), wrong_where(lambda k, h: k > 400 - 0.21 * 380)
    runs = [
        verify(model, trained_on=train, share=0.8, solves=16, seed=seed) for seed in range(1000)
    ]
    # The exact chance is 0.79^14 = 3.7%. Among 300 runs, luck alone often gives over 5%.
    assert 0.01 < np.mean([run.verdict == "pass" for run in runs]) <= 0.05
    assert np.mean([run.table.failed.mean() for run in runs]) == pytest.approx(0.21, abs=0.02)


@pytest.mark.slow
def test_a_good_model_passes_and_one_that_is_bad_in_a_tenth_of_its_range_fails():
    calls = []
    good = verify(
        wrong_where(lambda k, h: k < 0), equation=lambda k, h: calls.append(k) or fin(k, h)
    )
    assert good and good.share_low == pytest.approx(0.05 ** (1 / 59)) and good.share_high == 1
    assert 90 < len(calls) <= 100 and 20 <= min(calls[2:]) < max(calls[2:]) <= 400
    assert good.table.test.value_counts().to_dict() == {"drawn": 59, "searched": 36}
    bad = verify(wrong_where(lambda k, h: k > 362), solves=500)
    assert bad.verdict == "fail" and not bad and bad.share_high < 0.95


@pytest.mark.slow
def test_a_small_corner_passes_the_share_and_is_found():
    model = wrong_where(lambda k, h: (k < 30) & (h > 48))
    found = verify(model)
    assert found.verdict == "pass" and found.worst_error == pytest.approx(0.5)
    assert found.worst.parameters["k"][0] < 30 and "But the worst input" in found.summary
    np.testing.assert_allclose(found.worst.outputs, fin(*found.worst.inputs.T))
    assert verify(model, never_above=0.2).verdict == "fail"


def test_among_fields_the_search_beats_the_draws_and_stays_plausible():
    train = pairs(waves(200))

    def model(f):
        return heat(f) * (1 + 1e-4 * f.max(axis=1, keepdims=True) ** 3)

    found = spanbench.verify(model, trained_on=train, equation=heat)
    errors = found.table.groupby("test").error.max()
    assert found.verdict == "pass" and errors["searched"] > 1.3 * errors["drawn"]
    assert np.abs(found.worst.f).max() < 1.1 * np.abs(train.f).max()


def test_a_budget_that_cannot_show_it_is_refused_before_any_solve():
    with pytest.raises(ValueError, match=r"299 draws, and so solves=301"):
        verify(fin, equation=lambda k, h: 1 / 0, share=0.99)


@pytest.mark.slow
def test_going_on_from_the_store_states_the_confidence_over_all_looks(tmp_path):
    model = wrong_where(lambda k, h: k > 393)
    seed = next(s for s in range(20) if verify(model, seed=s, solves=61).verdict == "inconclusive")
    first = verify(model, seed=seed, store=tmp_path / str(seed))
    solves = int(first.summary.partition("solves=")[2].partition(",")[0])
    second = verify(model, seed=seed, store=tmp_path / str(seed), solves=solves)
    assert (
        first.confidence == 0.95
        and second.confidence == pytest.approx(0.925)
        and "look 2" in second.summary
    )
    drawn = [run.table[run.table.test == "drawn"] for run in (first, second)]
    assert drawn[1].k[:59].tolist() == drawn[0].k.tolist()
    assert second.share_low == pytest.approx(share_low(len(drawn[1]), drawn[1].failed.sum(), 0.025))
    assert (
        verify(model, seed=seed, store=tmp_path / str(seed)).confidence == 0.95
    )  # a repeat is no new look


def test_training_samples_repeats_and_steps_of_one_trajectory_are_no_evidence():
    def draws(tests, **options):
        result = spanbench.verify(lambda f: 1.01 * heat(f), tests=tests, **options)
        return result.verdict, round(
            np.log(0.05) / np.log(result.share_low)
        ) if result.share_low else 0

    f, train = waves(80, seed=1), pairs(waves(100))
    assert draws(pairs(f), trained_on=train) == ("pass", 80)
    assert draws(pairs(np.vstack([f[:30], train.f.astype(np.float32)])), trained_on=train) == (
        "inconclusive",
        30,
    )
    assert draws(pairs(np.tile(f[:10], (9, 1)))) == ("inconclusive", 10)
    assert draws({"many": pairs(f), "few": pairs(f[:9] * 2)}) == ("inconclusive", 9)
    in_time = trajectories(heat, count=6)
    assert draws(in_time, atol=1) == ("inconclusive", 6)
    assert draws(pairs(np.random.default_rng(0).permutation(in_time.f)), atol=1) == (
        "inconclusive",
        6,
    )


@pytest.mark.slow
def test_a_failed_solve_a_nan_and_a_lack_of_skill_never_pass():
    def fragile(k, h):
        return fin(k, h) * (np.nan if 100 < k < 140 else 1)

    found = verify(fin, equation=fragile)
    assert found.verdict == "inconclusive" and "could not be scored" in found.summary
    found = verify(lambda k, h: fin(k, h) * np.where(k > 200, np.nan, 1)[:, None])
    assert found.verdict == "fail" and found.worst_error == np.inf
    warm = pairs(300 + waves(100))
    found = spanbench.verify(lambda f: 0 * f + 300, trained_on=warm, equation=heat)
    assert found.verdict == "fail" and found.share_low > 0.95 and "no skill" in found.summary


@pytest.mark.slow
def test_a_quantity_must_hold_too():
    options = {
        "quantities": {"drop": lambda u: u[0] - u[1]},
        "tolerance": {"u": 0.02, "drop": 0.05},
    }
    assert verify(fin, **options).verdict == "pass"
    assert verify(lambda k, h: fin(k, h) + np.eye(21)[0], **options).verdict == "fail"


@pytest.mark.parametrize(("steps", "verdict"), [(5, "pass"), (6, "fail")])
def test_for_a_stepper_the_claim_is_over_its_steps(steps, verdict):
    def model(f):
        return 0.98 * advect(f)

    found = spanbench.verify(model, tests=trajectories(advect, count=60, length=8), steps=steps)
    assert found.verdict == verdict and found.worst_error == pytest.approx(1 - 0.98**steps)
    train = trajectories(advect, count=40, length=3)
    found = spanbench.verify(
        model, trained_on=train, equation=advect, steps=steps, share=0.8, solves=25 * steps
    )
    assert found.verdict == verdict and found.worst_error == pytest.approx(1 - 0.98**steps)


@pytest.mark.slow
def test_the_command_is_a_gate_and_files_a_record(tmp_path, monkeypatch, open_page):  # noqa: F811
    monkeypatch.chdir(tmp_path)
    np.savetxt(
        "runs.csv",
        np.column_stack([FIN.inputs, FIN.u[:, -1]]),
        delimiter=",",
        header="k,h,tip",
        comments="",
    )
    (tmp_path / "mine.py").write_text(
        "from surrogates import fin\n"
        "tip = lambda k, h: fin(k, h)[..., -1]\n"
        "bad = lambda k, h: tip(k, h) * (1 + (k > 200))\n"
        "unsure = lambda k, h: tip(k, h) * (1 + (k > 380))\n"
        "broken = lambda k, h: tip(k, h) + {}['missing']\n"
    )
    words = (
        "--trained-on runs.csv --parameter k,h --u tip --equation mine.py:tip --within k=20:400 "
        "--tolerance 0.02 --out out"
    )
    for name, code in {"bad": 1, "unsure": 3, "broken": 2, "absent": 2, "tip": 0}.items():
        done = CliRunner().invoke(app, ["verify", f"mine.py:{name}", *words.split()])
        assert done.exit_code == code, done.output
    record = json.loads((tmp_path / "out/verify.json").read_text())
    assert (record["verdict"], record["populations"][0]["draws"], record["version"]) == (
        "pass",
        59,
        spanbench.__version__,
    )
    assert (
        len(record["digests"]["data"]["trained_on"])
        == len(record["digests"]["model"]["answers"])
        == 64
    )
    for width in (390, LAPTOP):
        page = open_page(tmp_path / "out/report.html", width)
        assert faults(page) == [] and page.inner_text(".outcome").startswith(
            "Pass: at least 95% of designs"
        )


def test_training_on_the_misses_of_a_test_set_does_not_make_it_pass():
    held_out, train = waves(100, seed=1), waves(100)
    cut = np.sort(held_out[:, 0])[-11]

    def model(f):
        return heat(f) * np.where(f[:, :1] > cut, 2, 1)

    first = spanbench.verify(model, trained_on=pairs(train), tests=pairs(held_out))
    more = pairs(np.vstack([train, first.worst.inputs]))
    second = spanbench.verify(model, trained_on=more, tests=pairs(held_out))
    assert first.verdict == "fail" and second.verdict == "inconclusive" and second.share_low < 0.9


def test_drawn_fields_show_no_more_than_the_training_data_allows():
    few, train = pairs(waves(40)), pairs(waves(100))
    found = spanbench.verify(heat, trained_on=few, equation=heat, solves=61)
    assert found.verdict == "inconclusive" and "40 training inputs cannot" in found.summary

    def model(f):  # wrong only on a tenth of its training inputs
        return heat(f) * np.where(np.isin(f[:, :1], train.f[:10, 0]), 2, 1)

    found = spanbench.verify(model, trained_on=train, equation=heat, solves=61)
    assert found.verdict == "inconclusive" and "misses 10% of its own" in found.summary


def test_the_command_takes_a_share(tmp_path):
    words = ["verify", "absent.py:model", "--share", "1.5", "--out", str(tmp_path)]
    assert "share must lie between 0 and 1" in CliRunner().invoke(app, words).output
