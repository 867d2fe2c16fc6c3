"""No stored run is replaced unasked because spanbench itself has changed."""

import json
import shutil

import pytest

from harness import ROOT, Project, table_of, under
from spanbench.data.storage import read_arrays, write_arrays

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("upgrades")]

LINEAR, OWN = table_of("linear"), table_of("own")
RUNS = {f"runs/poisson/{model}/sin2/seed0" for model in ("linear", "own")}
FIT = "import numpy as np\ndef fit(f, u): return lambda new: new @ np.linalg.lstsq(f, u)[0]\n"


def config(*more, steps=5):
    models = f"models={{linear: {{steps: {steps}}}, own: {{fit: 'own.py:fit'}}}}"
    return ["spaces=[sin2]", "use_experiments=[poisson]", "fem_solver=exact", models, *more]


@pytest.fixture(scope="module")
def versions(tmp_path_factory):
    """A folder made by this version, and a next one whose datasets differ by rounding."""
    made = Project(tmp_path_factory.mktemp("made"))
    made.write("own.py", FIT)
    made.run(LINEAR, OWN, config=config())
    later = Project.copy(tmp_path_factory.mktemp("later")).folder
    with (later / "src/spanbench/data/storage.py").open("a") as stream:
        stream.write(
            "\n_write = write_arrays\ndef write_arrays(path, arrays, meta):\n"
            "    gain = {name: 1 + 1e-15 if name == 'coefficients' else 1 for name in arrays}\n"
            "    _write(path, {key: gain[key] * np.asarray(arrays[key]) for key in gain}, meta)\n"
        )
    return made.folder, later


@pytest.fixture(params=["from this version", "from 0.2"])
def upgraded(request, versions, tmp_path):
    if request.param == "from 0.2":  # as that release wrote it, for the config above
        shutil.copytree(ROOT / "tests/results_0.2", tmp_path / "results/smoke")
        (tmp_path / "own.py").write_text(FIT)
    else:
        shutil.copytree(versions[0], tmp_path, dirs_exist_ok=True)
    return Project(tmp_path, versions[1])


def stored(project, kinds="[dr]*"):
    return {path: path.read_bytes() for path in project.results.glob(f"{kinds}/**/*.npz")}


def test_the_call_stops_with_the_cost_and_then_keeps_the_runs_for_good(upgraded):
    before = stored(upgraded)
    benchmark = upgraded.results / "benchmarks/runs/poisson/own/sin2/seed0.tsv"
    benchmark.parent.mkdir(parents=True, exist_ok=True)
    benchmark.write_text("s\tmax_rss\n90000\t1\n")
    done = upgraded.run(LINEAR, OWN, config=config(), check=False)
    assert done.returncode == 1 and stored(upgraded) == before
    for words in ("2 stored run(s) (linear 1, own 1)", "25.0 hours", "after_upgrade=keep"):
        assert words in done.stdout
    runs = stored(upgraded, "runs")
    assert "Keeping 2" in upgraded.run(LINEAR, OWN, config=config("after_upgrade=keep")).stdout
    assert stored(upgraded, "runs") == runs and (upgraded.folder / OWN).exists()
    assert upgraded.planned(LINEAR, OWN, config=config()) == set()
    upgraded.write("own.py", FIT + "# edited")
    assert under(upgraded.planned(LINEAR, OWN, config=config(steps=6)), "runs/") == RUNS


def test_a_users_change_retrains_and_the_other_runs_outlive_the_new_datasets(upgraded):
    data, own = stored(upgraded, "data"), stored(upgraded, "runs/*/own")
    upgraded.run(LINEAR, config=config(steps=6))
    assert set(upgraded.table("linear").steps) == {6} and stored(upgraded, "data") != data
    assert "(own 1)" in upgraded.run(OWN, config=config(), check=False).stdout
    upgraded.run(OWN, config=config("after_upgrade=keep"))
    assert stored(upgraded, "runs/*/own") == own


def test_keeping_does_not_cover_a_users_changes(upgraded):
    def retrained(*more):
        planned = upgraded.planned(LINEAR, OWN, config=config("after_upgrade=keep", *more))
        return {name.split("/")[2] for name in under(planned, "runs/")}

    assert retrained() == set() and retrained("n_grid=8") == {"linear", "own"}
    upgraded.write("own.py", FIT + "# edited")
    assert retrained() == {"own"}


@pytest.mark.parametrize("upgraded", ["from this version"], indirect=True)
@pytest.mark.parametrize("way", [["--forceall"], []], ids=["forced", "by the setting"])
def test_going_ahead(upgraded, way):
    before = stored(upgraded, "runs/*/linear")
    upgraded.run(LINEAR, *way, config=config() if way else config("after_upgrade=retrain"))
    assert stored(upgraded, "runs/*/linear") != before


@pytest.mark.parametrize("upgraded", ["from 0.2"], indirect=True)
def test_runs_without_their_train_sets_or_fingerprints_and_checkpoints_are_safe_too(upgraded):
    runs, keep = stored(upgraded, "runs"), config("after_upgrade=keep")
    train = upgraded.results / "data/poisson/sin2/train0.npz"
    train.rename(upgraded.folder / "aside")
    assert "lost their train sets" in upgraded.run(LINEAR, config=keep, check=False).stdout
    (upgraded.folder / "aside").rename(train)
    for path in upgraded.results.rglob("*.fingerprint"):
        path.unlink()
    assert "no fingerprint" in upgraded.run(LINEAR, config=config(), check=False).stdout
    assert stored(upgraded, "runs") == runs

    run = upgraded.results / "runs/poisson/linear/sin2/seed0.npz"
    saved = run.with_suffix(".checkpoint.npz")
    write_arrays(saved, {"step": 3}, {"fingerprint": "0123456789abcdef" + json.dumps({})})
    run.unlink()
    assert "1 unfinished run(s)" in upgraded.run(LINEAR, config=config(), check=False).stdout
    upgraded.run(LINEAR, config=keep)
    assert read_arrays(saved.with_suffix(".old"))[0]["step"] == 3
