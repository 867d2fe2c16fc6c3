"""Single rows: scoring a few finished runs, and publishing them beside a reduced heatmap."""

import shutil
import zipfile
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import spanbench
from harness import ROOT
from spanbench.bench.experiments.probes import read_probes, write_probes
from spanbench.bench.paper import contents, report
from spanbench.bench.paper.reference.packing_rows import pack_rows
from spanbench.bench.paper.reference.packs import write_pack
from spanbench.bench.paper.reference.publishing import publish
from spanbench.bench.paper.reference.rows import read_records, row_files
from spanbench.bench.workflow.paper_scale import paper_scope, paper_study
from spanbench.data.storage import read_json, write_arrays, write_json
from spanbench.data.tables import read_table, write_table
from spanbench.errors import InputError
from spanbench.problems.spaces import PAPER_SPACES

REFERENCE = ROOT / "results/reference"
PAPER = paper_scope()
FNO = "tables/poisson/fno.csv"


def store_runs(results, spaces, **changes):
    """Runs of the linear model, with the matrices of its published Green's functions."""
    probes = read_probes(REFERENCE / "green/poisson/linear/all.npz")
    settings = paper_study().run_spec("poisson", "linear", 0).flat() | changes
    data = {"count": 10_000, "physics": spanbench.dataset("fem", count=2).meta["physics"]}
    for space in spaces:
        arrays = {"weights/matrix": probes.rows[space]["impulse"], "curve": np.ones((1, 2))}
        meta = {"settings": settings, "space": space, "status": "ok", "data": data}
        path = results / f"runs/poisson/linear/{space}/seed0.npz"
        write_arrays(path, arrays | {"train_mse": 0.0}, meta)


def test_a_packed_row_is_scored_on_the_test_sets_of_the_published_heatmap(tmp_path):
    store_runs(tmp_path, ["fem"])
    pack_rows(tmp_path, tmp_path / "rows.zip", PAPER, {})
    with zipfile.ZipFile(tmp_path / "rows.zip") as pack:
        row = pd.read_csv(pack.open("rows/tables/poisson/linear.csv"))
    published = read_table(REFERENCE / "tables/poisson/linear.csv").query("train == 'fem'")
    found, expected = (t.relative_mse[:25].clip(lower=1e-24) for t in (row, published))
    np.testing.assert_allclose(found, expected, rtol=1e-4)


def test_a_short_run_or_none_is_not_packed(tmp_path):
    with pytest.raises(InputError, match="no finished seed 0"):
        pack_rows(tmp_path, tmp_path / "rows.zip", PAPER, {})
    store_runs(tmp_path, ["fem"], steps=50)
    with pytest.raises(InputError, match="steps: 50 instead of 2,000"):
        pack_rows(tmp_path, tmp_path / "rows.zip", PAPER, {})


def fno_pack(path, spaces, gain=100, **changes):
    """Made-up runs of the FNO, whose errors are the published ones divided by `gain`."""
    table = read_table(REFERENCE / FNO).query("train in @spaces")
    probes = read_probes(REFERENCE / "green/poisson/fno/all.npz")
    rows = {space: probes.rows[space] for space in spaces}
    kind, names = "rows", row_files("poisson/fno")
    if spaces == PAPER_SPACES:
        kind, names = "schedules", [name.removeprefix("rows/") for name in names]
    files = [path.with_suffix("") / name for name in names]
    write_table(files[0], table.assign(steps=200_000, relative_mse=table.relative_mse / gain))
    write_probes(files[1], replace(probes, rows=rows, meta=probes.meta | {"steps": 200_000}))
    manifest = {"schedules": {}, kind: {"poisson/fno": PAPER.schedules["poisson/fno"] | changes}}
    manifest["provenance"] = {"commit": path.stem, "config": PAPER.extent}
    write_pack(path, path.with_suffix(""), files, manifest)
    return path


@pytest.fixture
def reference(tmp_path, monkeypatch):
    """The published results without their single rows, and with the FNO marked as 8,000 steps."""
    monkeypatch.setattr(contents, "FIGURES", [])
    monkeypatch.setattr(report, "other_pictures", lambda folder: [])
    copy = shutil.copytree(REFERENCE, tmp_path / "reference", ignore=shutil.ignore_patterns("rows"))
    write_table(copy / FNO, read_table(copy / FNO).assign(steps=8000), "%.4e")
    provenance = read_json(copy / "provenance.json")
    provenance["schedules"]["poisson/fno"]["steps"] = 8000
    write_json(copy / "provenance.json", provenance)
    return copy


@pytest.mark.slow
def test_rows_join_beside_the_reduced_heatmap_and_give_way_to_a_whole_one(reference, tmp_path):
    packs = [
        fno_pack(tmp_path / "replaced.zip", ["cos8"], gain=10),
        fno_pack(tmp_path / "one.zip", ["sin1"], gain=1e6),
        fno_pack(tmp_path / "two.zip", ["fem", "cos8"]),
    ]
    reduced = (reference / FNO).read_bytes()
    publish(packs, reference, PAPER, [])
    assert (reference / FNO).read_bytes() == reduced
    records = read_records(reference)["poisson/fno"]
    assert {space: each["commit"] for space, each in records.items()} == {
        "sin1": "one",
        "fem": "two",
        "cos8": "two",
    }
    moves = read_table(reference / "figures/single_rows.csv")
    assert list(moves.train) == ["fem", "cos8", "sin1"]  # as in a heatmap, whichever came first
    assert list(moves.median_move) == [-2, -2, -6] and set(moves["from"]) == {"8,000 steps"}
    verdicts = read_table(reference / "claims.csv").set_index("id").verdict
    assert list(verdicts[["green_fno", "fno_uneven", "fno_blocks", "fem_row"]]) == [
        "differs",
        "holds",
        "inconclusive",
        "inconclusive",
    ]
    page = (reference / "report.html").read_text()
    assert "FNO on sin1" in page and "the FNO had 8,000 of its 200,000 steps" in page

    publish([fno_pack(tmp_path / "all.zip", PAPER_SPACES)], reference, PAPER, [])
    assert not read_records(reference) and not list(reference.glob("*/single_rows*"))
    assert not (reference / "green/poisson/fno/fig10.npz").exists()  # it was of 8,000 steps
    assert "8,000" not in (reference / "README.md").read_text()


def test_rows_on_a_short_schedule_are_refused(reference, tmp_path):
    with pytest.raises(InputError, match="full schedule"):
        publish([fno_pack(tmp_path / "short.zip", ["fem"], steps=9000)], reference, PAPER, [])
    assert not (reference / "rows").exists()
