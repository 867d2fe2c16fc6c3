"""Made-up results in which every claim holds, and for each a change under which it differs."""

import re
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from harness import ROOT
from spanbench.bench.experiments.probes import Probes, write_probes
from spanbench.bench.paper.claims import verdicts
from spanbench.bench.paper.claims.criteria import OPERATOR_MODELS
from spanbench.bench.paper.claims.trials import Evidence
from spanbench.bench.paper.claims.verdicts import CLAIMS, claims_table, conventions_table, judge
from spanbench.bench.paper.reference.comparison import compare
from spanbench.bench.paper.theory.projection import green_matrices
from spanbench.bench.reports.labels import Labels
from spanbench.bench.reports.scores import scorecard_row
from spanbench.data.storage import write_arrays
from spanbench.data.tables import write_table
from spanbench.measures.blocks import best_rows, block_gaps
from spanbench.measures.table import COLUMNS
from spanbench.problems.recipe import Recipe

SPACES = ["fem", "poly1", "poly2", "poly3", "poly8", "cos1", "cos7", "sin1", "sin4"]
NETWORKS = ["mlp", "deeponet"]
SQUARES = ["sin1x1", "sin1x2", "sin2x1", "sin2x2"]
A = green_matrices(Recipe())["hat"]


def contains(big, small):
    if "x" in big:
        return big[3] >= small[3] and big[5] >= small[5]
    return big == "fem" or (big[:3] == small[:3] and big >= small)


def spans(spaces):
    rows = [(a, b, contains(a, b), contains(b, a)) for a in spaces for b in spaces]
    return pd.DataFrame(rows, columns=["train", "test", "contains", "within"])


def table(model, own=1e-12, inside=1.0, outside=1.0, spaces=SPACES, cells=lambda a, b, seed: None):
    """`inside` multiplies `own`, and `cells` overrides both."""
    rows = []
    for seed in range(3):
        for a in spaces:
            for b in spaces:
                usual = own if a == b else own * inside if contains(a, b) else outside
                error = cells(a, b, seed) or usual
                rows.append((model, a, b, seed, 100, "ok", own * (1 + seed), error, error))
    return pd.DataFrame(rows, columns=COLUMNS)


def linear(**options):
    def transfer(a, b, seed):
        return 1e-3 if a == "poly8" and b[:3] in ("sin", "cos") else None

    return table("linear", **{"cells": transfer} | options)


def with_own(model, **own):
    return table(model, cells=lambda a, b, seed: own.get(a) if contains(a, b) else None)


def green(model, **scales):
    rows = {space: scales.get(space, 0.5) * A for space in SPACES}
    found = {s: {"impulse": m, "around": m, "train_mse": np.array(0.0)} for s, m in rows.items()}
    return Probes(A, found, {"model": model, "steps": 100, "seeds": [0]})


def parameters(model, error, seeds=5):
    about = {"steps": 100, "status": "ok"}
    runs = [(p, seed) for p in range(1, 9) for seed in range(seeds)]
    return pd.DataFrame(
        {"space": f"poly{p}", "seed": s, "error": error(p)} | about for p, s in runs
    )


def sweep(rate=1.0, rounding=1e-19):
    rows = [
        (q, 5, n, 1.0 / n ** (rate * q) + rounding * n**2)
        for q in (2, 4)
        for n in 2.0 ** np.arange(3, 17)
    ]
    return pd.DataFrame(rows, columns=["order", "degree", "n_grid", "error"])


def descent(distance):
    return pd.DataFrame(
        {"space": ["a", "b"], "condition": [2, 1e5], "step": 9, "distance": [distance, 1]}
    )


def matrices(share):
    return {"hat": A, "constant": A} | {f"projector/poly{p}": share * np.eye(23) for p in (1, 2, 3)}


def weights(power):
    return {f"fem/{n}": np.full((n + 1, n + 1), 1 / n**power) for n in (8, 16)}


def eq35(degree):
    return pd.DataFrame(
        {"order": 2, "degree": [2, 3], "independent": "u", "is_eq35": [degree == 2, degree == 3]}
    )


T, G = "tables/poisson/{}".format, "green/poisson/{}/all".format
ALL_HOLD = {
    "spans/1d": spans(SPACES),
    "spans/2d": spans(SQUARES),
    T("fd"): table("fd", own=1e-30, cells=lambda a, b, seed: 0.1 * (a == "fem")),
    T("linear"): linear(),
    T("deep_linear"): table("deep_linear", cells=lambda a, b, _: 1.0 * (a[0] == "p" and a != b)),
    T("mlp"): table("mlp", inside=1e3),
    T("deeponet"): table("deeponet", inside=3),
    T("fno"): with_own("fno", sin4=1e-7),
    T("pi_deeponet"): table("pi_deeponet", own=1e-5),
    "tables/noise/linear": linear(own=1e-8),
    "tables/float32/linear": linear(),
    "tables/biharmonic/linear": linear(),
    "tables/poisson2d/linear": linear(spaces=SQUARES),
    G("linear"): green("linear", fem=1),
    G("mlp"): green("mlp", fem=1),
    G("deeponet"): green("deeponet", fem=0.8),
    G("fno"): green("fno", cos7=0.9),
    "parameters/fd": parameters("fd", lambda p: 1e-4 * p * (p >= 2)),
    "parameters/fd4": parameters("fd4", lambda p: -1e-7 * p * (p >= 4)),
    "parameters/pinn": parameters("pinn", lambda p: 1e-5 * p),
    "sweeps/stencils": sweep(),
    "sweeps/weights": weights(1),
    "theory/stencils": eq35(2),
    "theory/descent": descent(1e-9),
    "theory/matrices": matrices(0.5),
}
DIFFERS = {
    "fd_exact": {"parameters/fd4": parameters("fd4", lambda p: 1e-9 * (p >= 3))},
    "fd_rate": {"sweeps/stencils": sweep(rate=0.9)},
    "fd_degree": {"parameters/fd": parameters("fd", lambda p: min(p, 7))},
    "fd_fem": {T("fd"): with_own("fd", fem=5e-11)},
    "fd_single_mode": {T("fd"): table("fd", own=1e-19)},
    "fd_roundoff": {"sweeps/stencils": sweep(rounding=0)},
    "eq35": {"theory/stencils": eq35(3)},
    "pinn_degree": {"parameters/pinn": parameters("pinn", lambda p: 1 / p)},
    "gd_projection": {"theory/descent": descent(1e-7)},
    "linear_theory": {"theory/matrices": matrices(0.7)},
    "poly_transfer": {T("linear"): table("linear")},
    "linear_blocks": {T("linear"): linear(inside=20)},
    "ood_gap": {T(model): table(model, own=1e-7) for model in OPERATOR_MODELS},
    "fem_row": {T("fno"): with_own("fno", fem=2)},
    "deep_linear_mixed": {T("deep_linear"): table("deep_linear")},
    "mlp_diagonal": {T("mlp"): table("mlp")},
    "deeponet_blocks": {T("deeponet"): table("deeponet", outside=5e-12)},
    "fno_blocks": {T("fno"): table("fno", inside=20)},
    "pi_deeponet_blocks": {T("pi_deeponet"): table("pi_deeponet", inside=20)},
    "deeponet_dips": {T("deeponet"): table("deeponet", inside=1.2)},
    "fno_uneven": {T("fno"): with_own("fno", sin4=5e-10)},
    "pi_floor": {T("mlp"): table("mlp", own=1e-4)},
    "noise_floor": {"tables/noise/linear": linear(own=1e-10)},
    "biharmonic_blocks": {"tables/biharmonic/linear": linear(inside=20)},
    "poisson2d_blocks": {
        "tables/poisson2d/linear": linear(
            spaces=SQUARES, cells=lambda a, b, _: 1.0 * (a[5] != b[5])
        )
    },
    "green_linear": {G("linear"): green("linear", fem=0.98)},
    "inverse_only_fem": {G("linear"): green("linear", fem=1, sin4=0.9)},
    "green_networks": {G("mlp"): green("mlp", fem=1, poly3=0.8)},
    "green_fno": {G("fno"): green("fno", fem=1, cos7=0.9)},
    "grid_scaling": {"sweeps/weights": weights(1.2)},
    "precision": {"tables/float32/linear": linear(inside=20)},
    "seeds_agree": {T("fno"): table("fno", cells=lambda a, b, seed: 1.0 * (seed == 2))},
}


def write(root, files):
    paths = []
    for name, content in files.items():
        paths.append(root / (name + (".csv" if isinstance(content, pd.DataFrame) else ".npz")))
        if isinstance(content, dict):
            write_arrays(paths[-1], content, {})
        else:
            (write_probes if isinstance(content, Probes) else write_table)(paths[-1], content)
    return paths


def results(root, changes=None, **schedules):
    return Evidence(root, write(root, ALL_HOLD | (changes or {})), **schedules)


def verdict_of(name, evidence, spaces=()):
    claim = next(claim for claim in CLAIMS if claim.id == name)
    outcome, verdict = judge(replace(claim, spaces=spaces), evidence)
    return verdict, "; ".join(outcome.doubts)


@pytest.mark.parametrize("claim", CLAIMS, ids=lambda claim: claim.id)
@pytest.mark.slow
def test_each_criterion_can_hold_differ_and_go_untested(claim, tmp_path):
    made_up = results(tmp_path)
    outcome, verdict = judge(claim, made_up)
    assert verdict == "holds" and outcome.number
    write(tmp_path, DIFFERS[claim.id])
    assert judge(claim, Evidence(tmp_path, made_up.files.values()))[1] == "differs"
    outcome, verdict = judge(claim, Evidence(Path(), []))
    assert verdict == "not tested" and outcome.measured


def single(name, content, *spaces):
    """Some rows of a table or of Green's functions, under the name that single rows have."""
    if isinstance(content, Probes):
        return {f"rows/{name}": replace(content, rows={s: content.rows[s] for s in spaces})}
    return {f"rows/{name}": content[content.train.isin(spaces)]}


@pytest.mark.parametrize(
    ("name", "rows", "expected"),
    [
        ("green_fno", single(G("fno"), green("fno", fem=0.9), "fem"), "differs"),
        ("green_fno", single(G("fno"), green("fno", fem=0.6), "fem", "cos7"), "differs"),
        ("green_fno", single(G("fno"), green("fno", fem=0.6), "fem"), "inconclusive"),
        ("green_fno", single(G("fno"), ALL_HOLD[G("fno")], "fem", "cos7"), "inconclusive"),
        ("fno_uneven", single(T("fno"), ALL_HOLD[T("fno")], "fem", "sin4"), "holds"),
        ("fno_uneven", single(T("fno"), ALL_HOLD[T("fno")], "fem", "sin1"), "inconclusive"),
        ("fem_row", single(T("fno"), table("fno", inside=1e12), "fem"), "differs"),
        ("fem_row", single(T("fno"), table("fno"), "fem", "sin1"), "inconclusive"),
        ("fno_blocks", single(T("fno"), table("fno"), *SPACES), "inconclusive"),
    ],
)
@pytest.mark.slow
def test_single_rows_decide_only_what_no_further_row_could_overturn(tmp_path, name, rows, expected):
    reduced = results(tmp_path, rows, **changed("fno", "steps", 400, 200_000))
    outcome, verdict = judge(next(claim for claim in CLAIMS if claim.id == name), reduced)
    assert verdict == expected and outcome.is_from_rows == (not outcome.doubts)


def test_a_reading_needs_only_the_rows_of_its_claim(tmp_path):
    files = {name: (ALL_HOLD | DIFFERS["green_networks"])[name] for name in map(G, NETWORKS)}
    for model in NETWORKS:
        name = f"green/poisson-no_decay/{model}/all"
        files |= single(name, ALL_HOLD[G(model)], "fem", "poly3")
    evidence = partial(Evidence, tmp_path)
    (row,) = conventions_table(evidence, write(tmp_path, files), ["poisson-no_decay"]).itertuples()
    assert (row.id, row.default, row.verdict) == ("green_networks", "differs", "holds")


def judge_only(monkeypatch, *names):
    """To judge all claims takes seconds."""
    monkeypatch.setattr(verdicts, "CLAIMS", [claim for claim in CLAIMS if claim.id in names])


def test_a_verdict_quotes_the_worst_model_and_states_the_floor(tmp_path, monkeypatch):
    judge_only(monkeypatch, "fem_row", "ood_gap", "mlp_diagonal")
    poor = {T("mlp"): with_own("mlp", fem=0.11), T("fno"): with_own("fno", fem=2)}
    exact = {T("linear"): linear(own=1e-32)}
    numbers = claims_table(results(tmp_path, poor | exact)).set_index("id").number
    assert numbers["fem_row"].startswith("worst error 2.0e+00")
    assert "1e+24 (needs 1e8), with errors floored at 1e-24" in numbers["ood_gap"]
    assert "floored" not in numbers["mlp_diagonal"]


def test_no_claim_is_left_out():
    assert sorted(claim.id for claim in CLAIMS) == sorted(DIFFERS)


def test_a_model_that_learned_nothing_is_not_called_diagonal(tmp_path):
    verdict, reason = verdict_of(
        "mlp_diagonal", results(tmp_path, {T("mlp"): table("mlp", own=1.0)})
    )
    assert verdict == "inconclusive" and "mlp learned nothing" in reason


def changed(model, key, ours, papers):
    return {
        "ours": {f"poisson/{model}": {key: ours}},
        "papers": {f"poisson/{model}": {key: papers}},
    }


@pytest.mark.parametrize("changes", [{}, DIFFERS["fno_blocks"]], ids=["holds", "differs"])
@pytest.mark.parametrize(
    ("schedules", "words"),
    [
        (changed("fno", "steps", 400, 200_000), "fno had 400 of 200,000 steps"),
        (changed("fno", "train_count", 64, 10_000), "the data had 64 of 10,000 samples"),
        (changed("fno", "n_grid", 8, 22), "n_grid 8, and the criterion was made for 22"),
    ],
)
def test_a_run_unlike_the_papers_decides_nothing_either_way(tmp_path, changes, schedules, words):
    verdict, reason = verdict_of("fno_blocks", results(tmp_path, changes, **schedules))
    assert verdict == "inconclusive" and words in reason


def test_more_training_or_missing_spaces(tmp_path):
    longer = results(tmp_path, **changed("fno", "steps", 300, 200))
    assert verdict_of("fno_blocks", longer) == ("holds", "")
    assert verdict_of("fno_blocks", longer, ["sin1", "sin8"])[0] == "inconclusive"
    shorter = changed("linear", "steps", 100, 2000)  # it cannot undo an exact result
    assert verdict_of("green_linear", results(tmp_path, **shorter))[0] == "holds"
    missed = results(tmp_path, DIFFERS["green_linear"], **shorter)
    assert verdict_of("green_linear", missed)[0] == "inconclusive"


@pytest.mark.parametrize(
    ("name", "changes"),
    [
        ("pinn_degree", {"parameters/pinn": parameters("pinn", lambda p: 1 / p, seeds=2)}),
        ("gd_projection", {"theory/descent": descent(0.5).assign(sample_condition=np.inf)}),
    ],
)
def test_a_test_with_too_little_power_is_inconclusive(tmp_path, name, changes):
    assert verdict_of(name, results(tmp_path, changes))[0] == "inconclusive"


def test_the_fem_row_has_to_be_good_and_not_only_the_best(tmp_path):
    poor = table("fno", outside=50, cells=lambda a, b, seed: 2.0 * (a == "fem" != b))
    assert verdict_of("fem_row", results(tmp_path, {T("fno"): poor}))[0] == "differs"


@pytest.mark.slow
def test_seeds_are_judged_on_the_models_that_have_three(tmp_path):
    two = DIFFERS["seeds_agree"][T("fno")].query("seed > 0")
    row = claims_table(results(tmp_path, {T("fno"): two})).set_index("id").loc["seeds_agree"]
    assert row.verdict == "holds" and "mlp" in row.number and "fno" not in row.number


def test_a_model_that_never_sees_u_is_chosen_by_its_own_loss(tmp_path):
    losses = pd.DataFrame([(s, seed, 3 - seed) for s in SPACES for seed in range(3)])
    losses.columns = ["train", "seed", "loss"]
    made_up = results(tmp_path, {"losses/poisson/pi_deeponet": losses})
    assert set(best_rows(made_up.table("pi_deeponet")).seed) == {2}
    assert set(best_rows(made_up.table("deeponet")).seed) == {0}


def test_the_manuals_counts_of_verdicts_are_the_published_ones():
    counts = pd.read_csv(ROOT / "results/reference/claims.csv").verdict.value_counts()
    words = {"hold": "holds", "differ": "differs", "are inconclusive": "inconclusive"}
    words["are not tested"] = "not tested"
    found = {}
    for page in [ROOT / "README.md", *ROOT.glob("docs/*.md")]:
        for count, word in re.findall(rf"(\d+) ({'|'.join(words)})\b", page.read_text()):
            found[words[word]] = int(count)
            assert int(count) == counts.get(words[word], 0), page.name
    assert found == counts.to_dict()


def test_gaps_are_decades_above_the_rows_own_error_with_a_floor():
    gaps = block_gaps(table("m", own=1e-9, inside=100, outside=1e-2), spans(SPACES))
    assert list(gaps.index) == ["poly", "cos", "sin"]
    np.testing.assert_allclose(gaps[["subspace", "outside"]], [[2, 7]] * 3)
    assert (block_gaps(table("m", own=1e-33, inside=1e5), spans(SPACES)).subspace == 0).all()


def test_a_diverged_run_is_never_the_best_and_is_named(tmp_path, monkeypatch):
    judge_only(monkeypatch, "fno_blocks", "mlp_diagonal")
    fno = table("fno")
    lost = ((fno.train == "sin4") & (fno.seed == 0)) | (fno.train == "poly2")
    fno.loc[lost, ["status", "train_mse", "mse", "relative_mse"]] = "diverged", *[np.nan] * 3
    best = best_rows(fno).groupby("train").first()
    assert (best.seed["sin4"], best.seed["sin1"], best.status["poly2"]) == (1, 0, "diverged")

    labels = Labels(full_steps={"fno": 200, "mlp": 100})
    claims = claims_table(results(tmp_path, {T("fno"): fno}, labels=labels)).set_index("id")
    measured = claims.measured
    assert "[diverged runs left out: 4 of fno]" in measured["fno_blocks"]
    assert "fno 100 of 200 steps (reduced)" in claims.budget["fno_blocks"]
    assert (
        "reduced" not in claims.budget["mlp_diagonal"] and "convention" in measured["mlp_diagonal"]
    )


def test_conventions_show_which_verdicts_move(tmp_path):
    ours = {name: ALL_HOLD[name] for name in ("spans/1d", T("mlp"))}
    files = write(tmp_path, ours | {"tables/poisson-normal/mlp": table("mlp")})
    found = conventions_table(partial(Evidence, tmp_path), files, ["poisson-normal"])
    moves = found.set_index("id").moves
    assert moves.to_dict() == {"ood_gap": False, "mlp_diagonal": True, "seeds_agree": False}


def test_each_verdict_that_moves_in_the_reference_says_that_it_depends_on_a_convention():
    moved = pd.read_csv(ROOT / "results/reference/conventions.csv").query("moves").id
    assert len(moved) and set(moved) <= {claim.id for claim in CLAIMS if claim.depends_on}


def test_the_four_numbers(tmp_path):
    row = scorecard_row(results(tmp_path), "deeponet", {}).iloc[0]
    assert list(row[["own", "subspaces", "outside", "green"]]) == pytest.approx(
        [1e-12, 3e-12, 1, 0.2], rel=1e-9, abs=0
    )


@pytest.mark.parametrize(
    ("own", "wide", "equal", "expected"),
    [
        (8e-12, False, True, {"agrees"}),
        (2e-11, False, True, {"agrees", "moved"}),
        (2e-11, True, True, {"agrees"}),
        (2e-11, False, False, {"other schedule"}),
    ],
)
def test_a_block_moves_past_a_decade_and_the_spread_of_seeds(own, wide, equal, expected):
    reference = table("m", cells=lambda a, b, seed: 1e-10 * (wide and seed == 2 and contains(a, b)))
    found = compare(table("m", own=own), reference, spans(SPACES), equal=equal)
    assert set(found.verdict) == expected
