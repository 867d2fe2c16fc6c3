"""Each test injects a fault into a two-space slice."""

import contextlib
import os
import re
import resource
import shlex
import signal
import sys

import pandas as pd
import psutil
import pytest

from harness import SLICE, Project, under, wait_for

pytestmark = pytest.mark.xdist_group("faults")

TABLES = [f"results/smoke/tables/poisson/{model}.csv" for model in ("linear", "mlp")]
CONFIG = [*SLICE, "models={mlp: {steps: 1000}}", "checkpoint_seconds=0"]
RUN = "results/smoke/runs/poisson/linear/sin2/seed0.npz"


@pytest.fixture(scope="module")
def undisturbed(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("undisturbed"))
    project.run(*TABLES, "--cores", "1", config=CONFIG)
    return project


def same_tables(one, other, tables=TABLES):
    return all((one.folder / t).read_bytes() == (other.folder / t).read_bytes() for t in tables)


def kill_when(project, pattern):
    """Start the workflow, and kill it and its jobs without warning once a file matches."""
    process = project.start(*TABLES, config=CONFIG)
    wait_for(lambda: any(project.results.glob(pattern)), process)
    process.send_signal(signal.SIGSTOP)
    for victim in [*psutil.Process(process.pid).children(recursive=True), process]:
        with contextlib.suppress(psutil.NoSuchProcess):
            victim.kill()
    process.wait()


def test_after_kills_no_finished_run_is_redone_and_two_cores_give_one_cores_tables(
    folder, undisturbed
):
    finished = {}
    for point in ["data/*/*/*.npz", "runs/*/mlp/*/*.checkpoint.npz", "logs/cross/*/mlp/*.log"]:
        kill_when(folder, point)
        log = max(folder.folder.glob(".snakemake/log/*")).read_text()
        for path, job in re.findall(r"output: (\S+/runs/\S+)\n(?:.*\n)*?    jobid: (\d+)", log):
            if f"Finished jobid: {job} " in log:
                finished.setdefault(path, (folder.folder / path).stat().st_mtime_ns)
        folder.run("--unlock", config=CONFIG)
    folder.run(*TABLES, config=CONFIG)
    assert len(finished) >= 2
    assert finished == {path: (folder.folder / path).stat().st_mtime_ns for path in finished}
    assert any("resuming" in log.read_text() for log in folder.results.glob("logs/runs/*/mlp/*/*"))
    assert same_tables(folder, undisturbed)
    assert not list(folder.results.rglob("*.checkpoint.npz"))


def test_a_stack_writes_the_same_files_and_nearly_the_same_numbers(folder, undisturbed):
    config = [*CONFIG, "stacked=true"]
    assert folder.run(TABLES[1], "-p", config=config).stdout.count("rule train_stack:") == 1
    stacked, single = folder.table("mlp"), undisturbed.table("mlp")
    pd.testing.assert_frame_equal(stacked, single, rtol=0.05, atol=0)


@pytest.mark.parametrize("reaction", ["SIG_IGN", "SIG_DFL"], ids=["full disk", "crash"])
def test_a_write_that_stops_halfway_leaves_nothing_that_looks_finished(tmp_path, reaction):
    """Past the size limit a write fails, as on a full disk, or by default kills the process."""
    code = f"""
import pathlib, signal, numpy, spanbench.data.storage
signal.signal(signal.SIGXFSZ, signal.{reaction})
spanbench.data.storage.write_arrays(pathlib.Path("run.npz"), dict(w=numpy.ones(99_999)), dict())"""

    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000))
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))

    done = Project(tmp_path).call([sys.executable, "-c", code], check=False, preexec_fn=limit)
    assert "File too large" in done.stdout or done.returncode == -signal.SIGXFSZ
    assert [path.name for path in tmp_path.iterdir()] == [".run.npz.partial"] * (
        done.returncode < 0
    )


def test_a_damaged_run_is_rebuilt_or_if_kept_is_named_with_a_command(folder, undisturbed):
    folder.run(RUN, config=CONFIG)
    os.truncate(folder.folder / RUN, 999)
    assert "runs/poisson/linear/sin2/seed0" in folder.planned(TABLES[0], config=CONFIG)
    (folder.folder / RUN).with_name(".seed0.npz.fingerprint").unlink()
    done = folder.cli(
        "run",
        TABLES[0],
        "--rerun-triggers",
        "mtime",
        "--config",
        "scale=smoke",
        *CONFIG,
        check=False,
        env={"SPANBENCH_LAUNCHER": ""},
    )
    assert done.returncode == 1
    command = re.search(rf"error: {RUN} is damaged .* To rebuild it: (.*)", done.stdout)[1]
    folder.call(
        command.replace("spanbench", shlex.join([sys.executable, "-m", "spanbench"])), shell=True
    )
    assert same_tables(folder, undisturbed, TABLES[:1])


def test_diverged_runs_are_recorded_and_the_study_goes_on(folder):
    config = [*SLICE, "use_models=[linear,mlp]", "models={mlp: {rate: 1e30}}"]
    folder.run("fig4", "fig11", "claims", config=config)
    assert set(folder.table("mlp").status) == {"diverged"} and folder.table("mlp").mse.isna().all()
    drawn = pd.read_csv(folder.results / "figures/fig04.csv").groupby("model").status.first()
    assert drawn.to_dict() == {"linear": "ok", "mlp": "diverged"}
    claim = pd.read_csv(folder.results / "claims.csv", index_col="id").loc["mlp_diagonal"]
    assert claim.verdict == "not tested" and "diverged runs left out: 2 of mlp" in claim.measured


def test_a_failing_job_says_why_and_where_and_the_others_finish(folder):
    (folder.folder / "own.py").write_text(
        "import numpy\n"
        "def fit(f, u):\n"
        "    assert numpy.linalg.matrix_rank(f) != 2, 'two is too few'\n"
        "    return lambda new: new\n"
    )
    config = [*SLICE, "models={own: {fit: 'own.py:fit'}}"]
    targets = [TABLES[0], TABLES[0].replace("linear", "own")]
    done = folder.run(*targets, config=config, check=False)
    summary = done.stdout.partition("1 failed job(s):")[2]
    assert done.returncode == 1 and "error: AssertionError: two is too few" in summary
    assert "own.py" in (folder.folder / re.search(r"log: (\S+)", summary)[1]).read_text()
    left = folder.planned(*targets, config=config)
    assert under(left, "runs/", "tables/") == {"runs/poisson/own/sin2/seed0", "tables/poisson/own"}
