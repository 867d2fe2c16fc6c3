"""Packing, publishing and comparing; and the published results themselves."""

import json
import zipfile

import numpy as np
import pandas as pd
import pytest

from harness import ROOT, SLICE, Project, study
from spanbench.bench.paper import contents
from spanbench.bench.paper.claims.trials import Evidence
from spanbench.bench.paper.claims.verdicts import claims_table
from spanbench.bench.paper.reference.packs import write_pack
from spanbench.bench.paper.reference.publishing import publish
from spanbench.bench.workflow.paper_scale import paper_scope
from spanbench.data.tables import read_table, write_table
from spanbench.errors import InputError
from spanbench.measures.blocks import best_rows, own_errors

REFERENCE = ROOT / "results/reference"
PAPER = paper_scope()
LINEAR = "tables/poisson/linear.csv"


def pack_of(path, seeds, **changes):
    """A pack with some of the published linear model's seeds."""
    root = path.with_suffix("")
    write_table(root / LINEAR, read_table(REFERENCE / LINEAR).query("seed in @seeds"))
    manifest = {
        "schedules": {"poisson/linear": PAPER.schedules["poisson/linear"] | changes},
        "provenance": {"config": study().config.model_dump(), "commit": path.stem},
    }
    write_pack(path, root, [root / LINEAR], manifest)
    return path


@pytest.mark.slow
def test_the_published_claims_follow_from_the_published_tables():
    files = [
        REFERENCE / name
        for name in PAPER.names(contents.evidence(PAPER.outputs))
        if (REFERENCE / name).exists()
    ]
    files += REFERENCE.glob("rows/*/**/*.[cn]*")
    schedules = json.loads((REFERENCE / "provenance.json").read_text())["schedules"]
    again = claims_table(Evidence(REFERENCE, files, ours=schedules, papers=PAPER.schedules))
    assert list(again.verdict) == list(read_table(REFERENCE / "claims.csv").verdict)


def test_the_reference_is_small_at_the_papers_schedule_and_states_its_seeds():
    assert sum(path.stat().st_size for path in REFERENCE.rglob("*")) < 12e6
    provenance = json.loads((REFERENCE / "provenance.json").read_text())
    for path in REFERENCE.glob("tables/*/*.csv"):
        key, table = f"{path.parent.name}/{path.stem}", read_table(path)
        schedule = provenance["schedules"][key]
        assert schedule == PAPER.schedules[key]
        assert provenance["seeds"][key] == sorted(set(table.seed))
        assert set(table.steps) == {schedule["steps"]}


@pytest.mark.slow
def test_packs_join_by_seed_and_bring_nothing_else(tmp_path, monkeypatch):
    monkeypatch.setattr(contents, "FIGURES", ["fig04"])
    packs = [pack_of(tmp_path / "first.zip", [0, 1]), pack_of(tmp_path / "second.zip", [0])]
    with zipfile.ZipFile(packs[0], "a") as pack:
        pack.writestr("notes.txt", "not a result")
    out = tmp_path / "reference"
    publish(packs, out, PAPER, [])
    expected = read_table(REFERENCE / LINEAR).query("seed < 2")
    pd.testing.assert_frame_equal(read_table(out / LINEAR), expected)
    sources = json.loads((out / "provenance.json").read_text())["sources"]
    assert {s["commit"]: s["seeds"]["poisson/linear"] for s in sources} == {
        "first": [1],
        "second": [0],
    }
    assert (out / "figures/fig04.png").exists() and not (out / "notes.txt").exists()


def test_a_short_schedule_or_a_cut_pack_is_refused_and_nothing_changes(tmp_path):
    good, short = pack_of(tmp_path / "good.zip", [0]), pack_of(tmp_path / "short.zip", [1], steps=9)
    cut = tmp_path / "cut.zip"
    cut.write_bytes(good.read_bytes()[:-99])
    for bad, words in ((short, "full schedule"), (cut, "not a whole pack")):
        with pytest.raises(InputError, match=words):
            publish([good, bad], tmp_path / "reference", PAPER, [])
    assert not (tmp_path / "reference").exists()


def test_a_shorter_schedule_is_taken_if_named_and_gives_way_to_a_longer(tmp_path, monkeypatch):
    monkeypatch.setattr(contents, "FIGURES", [])
    out = tmp_path / "reference"
    publish([pack_of(tmp_path / "short.zip", [1], steps=9)], out, PAPER, ["poisson/linear"])
    claims = read_table(out / "claims.csv").set_index("id")
    assert "linear had 9 of 2,000 steps" in claims.reason["poly_transfer"]
    publish([pack_of(tmp_path / "full.zip", [0])], out, PAPER, [])
    assert set(read_table(out / LINEAR).seed) == {0}


@pytest.mark.slow
def test_compare_agrees_with_the_reference_and_fails_when_it_has_moved(tmp_path):
    project = Project.copy(tmp_path)
    config = [*SLICE, "use_models=linear", "train_count=10000", "test_count=1000"]
    assert "agrees" in project.run("compare", config=config).stdout
    table = read_table(REFERENCE / LINEAR)
    write_table(
        tmp_path / "results/reference" / LINEAR, table.assign(relative_mse=100 * table.relative_mse)
    )
    done = project.run("compare", config=config, check=False)
    assert done.returncode and "1 block(s) moved" in done.stdout
    assert "moved" in set(read_table(project.results / "compare.csv").verdict)


def test_the_published_mlp_learns_the_part_of_the_greens_function_that_cubics_determine():
    probes = np.load(REFERENCE / "green/poisson/mlp/fig10.npz")
    exact, learned = probes["exact"], probes["poly3/impulse"]
    cubics = np.vander(np.linspace(0, 1, len(exact)), 4)
    projected = exact @ cubics @ np.linalg.pinv(cubics)
    assert np.linalg.norm(learned - projected) < 0.04 * np.linalg.norm(projected)
    assert round(np.linalg.norm(projected - exact) / np.linalg.norm(exact), 2) == 0.12


def test_the_published_fno_is_as_far_from_the_greens_function_as_seven_cosines_leave_it():
    probes = np.load(REFERENCE / "green/poisson/fno/fig10.npz")
    exact, learned = probes["exact"], probes["cos7/impulse"]
    cosines = np.cos(np.pi * np.outer(np.linspace(0, 1, len(exact)), range(1, 8)))
    projected = exact @ cosines @ np.linalg.pinv(cosines)
    pairs = [(projected, exact), (learned, exact), (learned, projected)]
    distances = [np.linalg.norm(a - b) / np.linalg.norm(exact) for a, b in pairs]
    assert np.round(distances, 2).tolist() == [0.88, 0.82, 0.07]


def test_the_manuals_own_errors_of_the_fno_are_the_published_ones():
    table = read_table(REFERENCE / "tables/poisson/fno.csv")
    own = own_errors(best_rows(table))
    low, high = (f"{error:.0e}".replace("e-0", "e-") for error in (own.min(), own.max()))
    page = " ".join((ROOT / "docs/replication.md").read_text().split())
    spread = f"which is {own.max() / own.min():.0f} times"
    assert f"from {low} on `{own.idxmin()}` to {high} on `{own.idxmax()}`, {spread}" in page


def test_the_manuals_numbers_without_weight_decay_are_the_published_ones():
    moves = read_table(REFERENCE / "figures/single_rows.csv")
    mlp = moves.query("model == 'mlp' and change == 'no_decay'").set_index("train")
    page = " ".join((ROOT / "docs/replication.md").read_text().split())
    assert f"the responses are {mlp.green['poly3']:.0%} from A" in page
    assert f"a relative MSE of up to {mlp.worst['fem']:.0f}." in page
