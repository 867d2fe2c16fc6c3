"""Off the tidy path a table is still what the config and the files now say, or the call fails."""

import contextlib
import os
import random
import shutil
from pathlib import Path

import numpy as np
import psutil
import pytest

import spanbench
from harness import Project, errors, table_of, wait_for

TINY = ["spaces=[sin2]", "use_experiments=[poisson]", "fem_solver=exact"]
LINEAR, OWN = table_of("linear"), table_of("own")
PROVENANCE = "results/smoke/provenance.json"
KEEP = ["--rerun-triggers", "mtime"]
FIT = [*TINY, "models={own: {fit: 'own.py:fit'}}"]
# It predicts SCALE times the right answer, so its relative MSE is (1 - SCALE) ** 2.
SCALED = """
import numpy as np
def fit(f, u, seed):
    {body}
    return lambda new: SCALE * new @ np.linalg.lstsq(f, u, rcond=1e-10)[0]
"""


def scale_of(project):
    return round(1 + errors(project.table("own")).loc["sin2", "sin2"] ** 0.5, 6)


def steps(model, count, more=""):
    return [*TINY, f"use_models={model}", f"models={{{model}: {{steps: {count}{more}}}}}"]


def test_a_killed_stack_does_not_leave_the_old_table(folder):
    long, targets = [*steps("mlp", 1500), "stacked=true"], [table_of("mlp"), PROVENANCE]
    folder.run(*targets, config=[*steps("mlp", 20), "stacked=true"])
    process = folder.start(*targets, config=long)

    def training():
        with contextlib.suppress(psutil.Error):
            below = psutil.Process(process.pid).children(recursive=True)
            return [p for p in below if "python" in p.name() and "seed0.npz" in p.cmdline()[-1]]

    wait_for(training, process)[0].kill()
    assert process.wait() == 1
    folder.run(*targets, config=long)
    assert set(folder.table("mlp").steps) == {1500}
    assert folder.provenance()["config"]["models"]["mlp"]["steps"] == 1500


def test_a_failing_evaluate_fails_again_and_shows_its_cause(folder):
    folder.write(
        "own.py",
        """
        import torch
        class Tired(torch.nn.Linear):
            calls = 0
            def forward(self, f):
                self.calls += self.training
                assert self.calls <= 100, "tired of it"
                return super().forward(f)
        def build(n_in, n_out): return Tired(n_in, n_out)
        """,
    )
    command = ["evaluate", "own.py:build", "--config", "scale=smoke", *TINY, "--steps"]
    assert "50 steps" in folder.cli(*command, "50").stdout
    for _ in range(2):
        done = folder.cli(*command, "300", check=False)
        assert done.returncode == 1 and "50 steps" not in done.stdout
        assert "error: AssertionError: tired of it" in done.stdout


def test_a_seed_that_fails_once_leaves_no_mixed_table(folder):
    body = "assert not (seed and os.path.exists('fail'))"
    folder.write("own.py", "import os; SCALE = 2" + SCALED.format(body=body))

    def config(count):
        return [*TINY, f"models={{own: {{fit: 'own.py:fit', seeds: 2, steps: {count}}}}}"]

    folder.run(OWN, config=config(5))
    folder.write("fail", "")
    assert folder.run(OWN, config=config(9), check=False).returncode == 1
    (folder.folder / "fail").unlink()
    folder.run(OWN, config=config(9))
    assert list(folder.table("own").steps) == [9, 9]


def test_changes_are_seen_without_snakemakes_records_and_a_removed_run_comes_back(folder):
    folder.run(LINEAR, config=steps("linear", 5))
    shutil.rmtree(folder.folder / ".snakemake")
    run = "runs/poisson/linear/sin2/seed0"
    assert run in folder.planned(LINEAR, config=steps("linear", 6))
    assert "data/poisson/sin2/test" in folder.planned(
        LINEAR, config=[*steps("linear", 5), "n_grid=8"]
    )
    (folder.results / f"{run}.npz").unlink()
    assert {run, "tables/poisson/linear"} < folder.planned(LINEAR, config=steps("linear", 5))


def test_an_older_file_moved_over_the_data(folder):
    data = spanbench.dataset("sin2", count=50)
    np.savez(folder.folder / "corrected.npz", f=data.f, u=data.u)
    np.savez(folder.folder / "lab.npz", f=data.f, u=data.u[::-1])
    os.utime(folder.folder / "corrected.npz", (1e9, 1e9))
    config = ["datasets={lab: {files: [lab.npz], samples: rows, models: linear}}"]
    folder.run(table_of("linear", "lab"), config=config)
    assert folder.table("linear", "lab").relative_mse.item() > 0.5
    (folder.folder / "corrected.npz").replace(folder.folder / "lab.npz")
    folder.run(table_of("linear", "lab"), config=config)
    assert folder.table("linear", "lab").relative_mse.item() < 1e-6


def test_every_file_that_a_model_reaches_counts_even_at_the_same_size_and_date(folder):
    folder.write("own.py", "from pkg.net import SCALE" + SCALED.format(body=""))
    folder.write("pkg/__init__.py", "A = 2")
    folder.write("pkg/layers.py", "B = 1")
    folder.write("pkg/c.txt", "1")
    folder.write(
        "pkg/net.py",
        "from pkg import A, layers; SCALE = A * layers.B * int(open('pkg/c.txt').read())",
    )
    folder.call(["python", "-c", "import own"])  # leaves bytecode
    folder.run(OWN, config=FIT)
    assert scale_of(folder) == 2
    for name, text, scale in [
        ("layers.py", "B = 3", 6),
        ("__init__.py", "A = 4", 12),
        ("c.txt", "2", 24),
    ]:
        path = folder.folder / "pkg" / name
        before = path.stat()
        path.write_text(text)
        os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
        folder.run(OWN, config=FIT)
        assert scale_of(folder) == scale


@pytest.mark.parametrize("edited", ["own.py", "helper.py"])
def test_an_edit_in_mid_run_that_is_then_undone(folder, edited):
    """The first run to be trained makes the edit, and the second sees it."""
    body = f"if len(f) == 512 and Path('next').exists(): Path('next').replace({edited!r})"
    files = {
        "own.py": "from pathlib import Path; from helper import *; SCALE *= 1"
        + SCALED.format(body=body),
        "helper.py": "SCALE = 2 * 1",
    }
    for name, text in files.items():
        folder.write(name, text)
    folder.write("next", files[edited].replace(" 1", " 3", 1))
    config = [*FIT, "spaces=[sin2,sin4]"]
    done = folder.run(OWN, "--cores", "1", config=config, check=False)
    assert done.returncode == 1 and f"{edited} changed while the workflow ran" in done.stdout
    folder.write(edited, files[edited])
    folder.run(OWN, config=config)
    np.testing.assert_allclose(np.diag(errors(folder.table("own"))), 1)


def test_kept_results_are_described_as_they_are_and_never_mixed(folder):
    folder.run(LINEAR, config=[*steps("linear", 5), "n_grid=8", "coefficients=positive"])
    folder.run(PROVENANCE, LINEAR, *KEEP, config=steps("linear", 9))
    said = folder.provenance()["config"]
    assert (said["models"]["linear"]["steps"], said["n_grid"]) == (5, 8)
    assert said["coefficients"] == "positive" and set(folder.table("linear").steps) == {5}
    done = folder.run(
        LINEAR, *KEEP, config=[*steps("linear", 9, ", seeds: 2"), "n_grid=8"], check=False
    )
    assert done.returncode == 1 and "has steps = 5, and" in done.stdout


def test_the_first_releases_results_are_scored_and_drawn_without_training(folder):
    stored = Path(__file__).parents[2] / "format_v1"
    for name in ("data/poisson", "runs"):
        shutil.copytree(stored / name, folder.results / name)
    config = ["spaces=[fem,sin2]", "use_experiments=poisson", "use_models=[fd,linear,mlp]"]
    assert "have no fingerprint" in folder.run("fig4", "--dry-run", config=config).stdout
    folder.run("fig4", PROVENANCE, *KEEP, config=config)
    assert not list(folder.results.glob("logs/runs/**/*.log"))
    then = Project(folder.folder)
    then.results = stored
    np.testing.assert_allclose(folder.table("mlp").mse, then.table("mlp").mse, rtol=1e-3)
    said, truth = folder.provenance()["config"], then.provenance()["config"]
    assert said["models"]["mlp"] == truth["models"]["mlp"]
    assert said["test_count"] == truth["test_count"] and said["train_count"] is None  # no such sets


@pytest.mark.parametrize("seed", range(int(os.environ.get("SPANBENCH_SEQUENCES", 1))))
def test_any_history_and_then_one_good_run_gives_the_tables_of_a_fresh_run(
    folder, tmp_path_factory, seed
):
    rng, state = random.Random(seed), {"steps": 5, "seeds": 1, "n_grid": 8, "spaces": "fem,sin2"}
    body = "assert len(f) < 512 or os.environ.get('FAIL') != str(seed)"
    folder.write("own.py", "import os; from helper import SCALE" + SCALED.format(body=body))
    folder.write("helper.py", "SCALE = 2")

    def run(project, *targets, **options):
        entry = f"{{steps: {state['steps']}, seeds: {state['seeds']}"
        config = [*TINY, f"spaces={state['spaces']}", f"n_grid={state['n_grid']}"]
        config.append("after_upgrade=retrain")  # a run that has lost its fingerprint would wait
        config.append(f"models={{linear: {entry}}}, own: {entry}, fit: 'own.py:fit'}}}}")
        project.run(*targets, config=config, **options)

    def some_file():
        return rng.choice(
            sorted(path for path in folder.results.glob("[dcrst]*/**/*.*") if path.is_file())
        )

    disturbances = [
        lambda: state.update(steps=rng.randint(2, 9)),
        lambda: state.update(seeds=3 - state["seeds"]),
        lambda: state.update(n_grid=18 - state["n_grid"]),
        lambda: state.update(spaces=rng.choice(["fem,sin2", "sin2,cos2", "fem,cos2,sin2"])),
        lambda: folder.write("helper.py", f"SCALE = {rng.randint(3, 9)}"),
        lambda: shutil.rmtree(folder.folder / ".snakemake", ignore_errors=True),
        lambda: some_file().unlink(),
        lambda: os.truncate(some_file(), 50),
    ]
    run(folder, LINEAR, OWN)
    for _ in range(4):
        for disturb in rng.sample(disturbances, 3):
            disturb()
        targets = rng.choice([[LINEAR], [OWN], [LINEAR, OWN], [OWN, *KEEP]])
        run(folder, *targets, check=False, env={"FAIL": rng.choice(["0", "1", ""])})
    fresh = Project(tmp_path_factory.mktemp("fresh"), folder.source)
    for name in ("own.py", "helper.py"):
        shutil.copy(folder.folder / name, fresh.folder)
    for project in (folder, fresh):
        run(project, LINEAR, OWN)
    for table in (LINEAR, OWN):
        assert (folder.folder / table).read_text() == (fresh.folder / table).read_text()
