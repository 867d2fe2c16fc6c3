"""Local jobs are forked from one warm process, and must behave as if each had its own."""

import os
import pty
import signal
import subprocess

import pandas as pd
import psutil
import pytest

from harness import errors, table_of, wait_for

FIT = ["use_experiments=poisson", "fem_solver=exact", "models={own: {fit: 'own.py:fit'}}"]


def test_a_crash_or_a_leak_stays_in_its_job_and_each_is_measured_alone(folder):
    folder.write(
        "own.py",
        """
        import os, numpy as np
        def fit(f, u):
            assert not hasattr(np, "leaked")
            rank = np.linalg.matrix_rank(f)
            np.leaked = np.ones(40_000_000 if rank == 1 else 1)
            if rank == 2: os.abort()
            return lambda new: new
        """,
    )
    command = folder.command(table_of("own"), config=[*FIT, "spaces=[sin1,sin2,sin3]"])
    done = folder.call(command, check=False)
    assert "Exception" not in done.stdout and len(done.stdout.splitlines()) < 11
    assert "1 failed job(s):\n  error: the job was killed by signal 6" in done.stdout
    large, small = (
        pd.read_csv(folder.results / f"benchmarks/runs/poisson/own/{space}/seed0.tsv", sep="\t")
        for space in ("sin1", "sin3")
    )
    assert 280 < large.max_rss.item() - small.max_rss.item() < 340


@pytest.mark.parametrize("how", ["ctrl-c", "kill", "kill the worker"])
def test_no_process_is_left_behind(folder, how):
    folder.write(
        "own.py",
        """
        import subprocess, time
        def fit(f, u):
            if len(f) == 512:
                subprocess.Popen(["sleep", "600"])
                open("started", "w").close()
                time.sleep(600)
            return lambda new: new
        """,
    )
    options = {"start_new_session": True, "stderr": subprocess.PIPE, "text": True}
    process = folder.start(table_of("own"), config=[*FIT, "spaces=sin2"], **options)
    wait_for((folder.folder / "started").exists, process)
    family = psutil.Process(process.pid).children(recursive=True)
    assert "sleep" in [member.name() for member in family]
    if how == "ctrl-c":
        os.killpg(process.pid, signal.SIGINT)
        said = process.communicate()[1]
        assert said.splitlines()[-1].startswith("Interrupted.") and "killed" not in said
    elif how == "kill":
        process.kill()
    else:
        next(member for member in family if "--serve" in member.cmdline()).kill()
    assert process.wait() != 0
    alive = psutil.wait_procs(family, timeout=20)[1]
    assert [member for member in alive if member.status() != psutil.STATUS_ZOMBIE] == []


def test_the_jobs_go_on_if_the_worker_dies(folder):
    folder.write(
        "own.py",
        """
        import os, psutil
        def fit(f, u):
            if len(f) == 512 and "--serve" in psutil.Process().parent().cmdline():
                os.kill(os.getppid(), 9)
                os.system("sleep 5")
            return lambda new: 0 * new
        """,
    )
    folder.call(folder.command(table_of("own"), "--retries", "1", config=[*FIT, "spaces=sin2"]))
    assert errors(folder.table("own")).loc["sin2", "sin2"] == 1


def test_a_pipe_gets_a_few_lines_and_a_terminal_a_bar(folder):
    config = ["use_models=linear", "fem_solver=exact"]
    lines = folder.run(table_of("linear"), config=config).stdout.splitlines()
    assert "24 jobs: " in lines[-5] + lines[-4] + lines[-3] + lines[-2] and len(lines) < 9
    assert lines[-1].startswith("Finished 24 of 24 jobs in ")
    assert "localrule fit:" in max(folder.folder.glob(".snakemake/log/*")).read_text()

    screen, terminal = pty.openpty()
    subprocess.run(["stty", "cols", "90", "rows", "30"], stdin=terminal, check=True)
    folder.start(table_of("linear", "float32"), config=config, stderr=terminal).wait()
    os.close(terminal)
    shown = b""
    while b"Finished" not in shown:
        shown += os.read(screen, 65536)
    assert b"training" in shown and b"100%|" in shown and b" left" in shown
