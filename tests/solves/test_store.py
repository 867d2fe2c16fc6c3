"""No solve is made twice, the budget is hard, and nothing is lost."""

import errno
import os
import signal
import subprocess
import sys
import time
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from multiprocessing import get_context

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

import spanbench
from harness import ROOT
from heat import advect, heat, only_low_modes, pairs, trajectories, waves
from spanbench.cli.main import app
from surrogates import fin, fin_table

TRAIN = pairs(waves(100))


class Counted:
    """The heat equation, which does `instead` from its call number `until` on."""

    def __init__(self, until=np.inf, instead=None):
        self.count, self.until, self.instead = 0, until, instead

    def __call__(self, f):
        self.count += len(np.atleast_2d(f))
        if self.count > self.until:
            raise self.instead
        return heat(f)


def stress(model=only_low_modes, **options):
    return spanbench.stress_test(model, **{"trained_on": TRAIN, "solves": 60} | options)


def test_a_repeated_call_costs_only_the_checks_of_the_store(tmp_path):
    first, again = Counted(), Counted()
    tables = [stress(equation=solver, store=tmp_path) for solver in (first, again)]
    assert first.count > 50 and again.count == 2
    pd.testing.assert_frame_equal(*tables)


@pytest.mark.parametrize("changed", [lambda f: 1.02 * heat(f), lambda f: heat(f).clip(-7, 7)])
@pytest.mark.slow
def test_a_store_is_not_reused_for_a_solver_that_has_changed(tmp_path, changed):
    options = {"store": tmp_path, "shifts": {"amplitude": [2.5]}}
    stress(equation=heat, **options)
    with pytest.raises(ValueError, match="the solver seems to have changed"):
        stress(equation=changed, **options)


def test_after_an_interrupt_the_same_call_goes_on(tmp_path, capsys):
    with pytest.raises(KeyboardInterrupt):
        stress(equation=Counted(30, KeyboardInterrupt()), out=tmp_path)
    assert f'store="{tmp_path / "solves"}"' in capsys.readouterr().err
    solver, whole = Counted(), Counted()
    pd.testing.assert_frame_equal(
        stress(equation=solver, store=tmp_path / "solves"), stress(equation=whole)
    )
    assert solver.count == whole.count - 30 + 2


def test_a_full_disk_loses_only_the_solve_under_way(tmp_path, monkeypatch):
    solver, save = Counted(), np.save

    def filling(stream, values):
        if solver.count > 20:
            stream.write(b"half")
            raise OSError(errno.ENOSPC, "No space left on device")
        save(stream, values)

    with monkeypatch.context() as patch, pytest.raises(ValueError, match="No space left"):
        patch.setattr(np, "save", filling)
        stress(equation=solver, store=tmp_path)
    assert len([np.load(path) for path in (tmp_path / "solved").iterdir()]) == 20


def test_a_later_format_of_store_is_refused(tmp_path):
    (tmp_path / "store.json").write_text('{"format_version": 99}')
    with pytest.raises(ValueError, match="format version 99"):
        stress(equation=heat, store=tmp_path)


@pytest.mark.parametrize("batched", [False, True])
def test_the_budget_is_a_hard_limit_even_when_solves_fail(batched):
    counts = []

    def fragile(f):
        counts.append(len(np.atleast_2d(f)))
        if np.abs(f).max() > 7:
            raise FloatingPointError("diverged")
        return heat(f)

    fragile.batched = batched
    table = stress(equation=fragile)
    assert sum(counts) == table.attrs["solves"] <= 60 and table.unsolved.sum() > 0
    assert (
        table.verdict[0] == "holds"
        and "raised FloatingPointError: diverged" in table.attrs["summary"]
    )


def test_a_solver_that_has_died_stops_the_call_with_its_own_error(tmp_path):
    solver = Counted(20, ConnectionError("no licence"))
    with pytest.raises(ConnectionError, match="no licence"):
        stress(equation=solver, store=tmp_path)
    assert solver.count == 20 + 6 and len(list(tmp_path.glob("solved/*"))) == 20
    assert "unsolved" not in stress(equation=heat, store=tmp_path)  # its failures were not kept


def test_inputs_that_always_fail_are_results_and_are_not_solved_again(tmp_path):
    calls = []

    def positive_only(f):
        calls.append(f)
        return heat(f) if f.mean() > -0.1 else f * np.nan

    options = {
        "equation": positive_only,
        "store": tmp_path,
        "shifts": {"offset": [-3, -2, -1.5, -1, -0.5, 1]},
        "solves": None,
        "count": 4,
    }
    assert stress(**options).unsolved.sum() == 20
    before = len(calls)
    assert stress(**options).unsolved.sum() == 20 and len(calls) == before + 2


def test_a_solver_for_batches_is_found_out():
    assert stress(equation=lambda f: heat(f[:, :])).verdict[0] == "holds"


def test_results_do_not_depend_on_the_order_in_which_solves_finish():
    def slow(f):
        time.sleep(abs(f[0]) % 0.003)
        return heat(f)

    with ThreadPoolExecutor(8) as pool:
        pd.testing.assert_frame_equal(stress(equation=slow, executor=pool), stress(equation=heat))
        held_out = trajectories(advect)
        tables = [
            spanbench.rollout(advect, held_out, 3, advect, executor=each) for each in (pool, None)
        ]
    pd.testing.assert_frame_equal(*tables)


@pytest.mark.slow
def test_a_process_pool_and_a_dask_cluster(monkeypatch):
    from distributed import Client

    monkeypatch.setenv("PYTHONPATH", os.pathsep.join([str(ROOT / "src"), str(ROOT / "tests")]))
    expected = stress(equation=heat)
    with ProcessPoolExecutor(2, get_context("spawn")) as pool:
        pd.testing.assert_frame_equal(stress(equation=heat, executor=pool), expected)
    with Client(
        n_workers=1, threads_per_worker=2, host="127.0.0.1", dashboard_address=None
    ) as client:
        pd.testing.assert_frame_equal(
            stress(equation=heat, executor=client.get_executor()), expected
        )


def solve_pending(store, solver, most=None):
    rows = pd.read_csv(store / "pending.csv")
    for row in rows[:most].itertuples():
        np.save(store / row.solution, solver(np.load(store / row.input)))
    return rows


def test_a_solver_that_cannot_be_called(tmp_path):
    table = stress(store=tmp_path)
    assert set(table.verdict) == {"unknown"} and "pending.csv" in table.attrs["summary"]
    rows = solve_pending(tmp_path, lambda arrays: heat(arrays["f"]), most=20)
    np.save(tmp_path / rows.solution[20], np.zeros(5))
    np.save(tmp_path / rows.solution[21], np.full(32, np.nan))
    np.savetxt(
        tmp_path / "solved" / f"{rows.id[22]}.csv", heat(np.load(tmp_path / rows.input[22])["f"])
    )

    table = stress(store=tmp_path)
    said = table.attrs["summary"]
    assert table["count"][table.test != "train"].sum() == 21 - 2  # two check the solver
    assert rows.id[20] in said and f"{rows.id[21]} holds NaN" in said
    assert len(solve_pending(tmp_path, lambda arrays: heat(arrays["f"]))) == len(rows) - 21

    table, live = stress(store=tmp_path), stress(equation=heat)
    assert (
        table.error.tolist() == pytest.approx(live.error.tolist())
        and pd.read_csv(tmp_path / "pending.csv").empty
    )


@pytest.mark.slow
def test_an_outside_solver_serves_the_rounds_of_a_search(tmp_path):
    options = {"trained_on": fin_table(), "share": 0.8, "solves": 31}
    for _ in range(5):
        found = spanbench.verify(lambda k, h: fin(k, 1.01 * h), store=tmp_path, **options)
        rows = solve_pending(tmp_path, lambda arrays: fin(arrays["k"], arrays["h"]))
    live = spanbench.verify(lambda k, h: fin(k, 1.01 * h), equation=fin, **options)
    assert (
        rows.empty
        and found.verdict == "pass"
        and found.table.error.tolist() == live.table.error.tolist()
    )


@pytest.mark.slow
def test_two_calls_share_a_store_and_survive_a_kill(tmp_path):
    code = "import time, spanbench, heat\n"
    code += "slow = lambda f: time.sleep(0.01) or heat.heat(f)\n"
    code += (
        "spanbench.stress_test(heat.heat, trained_on=heat.pairs(heat.waves(100)), "
        "equation=slow, solves=200, store='store')"
    )
    environment = os.environ | {
        "PYTHONPATH": os.pathsep.join([str(ROOT / "src"), str(ROOT / "tests")])
    }
    runs = [
        subprocess.Popen([sys.executable, "-c", code], cwd=tmp_path, env=environment)
        for _ in range(2)
    ]
    while len(list(tmp_path.glob("store/solved/*.npy"))) < 50:
        assert all(run.poll() is None for run in runs)
        time.sleep(0.01)
    runs[0].send_signal(signal.SIGKILL)
    assert [run.wait() for run in runs] == [-9, 0]
    assert stress(equation=heat, solves=200, store=tmp_path / "store").attrs["solves"] == 2


@pytest.mark.slow
def test_jobs_stop_a_solve_that_hangs_or_crashes(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    np.savez("train.npz", f=TRAIN.f, u=TRAIN.u)
    (tmp_path / "mine.py").write_text(
        "import os, time\n"
        "model = lambda f: 2 * f\n"
        "def solve(f):\n"
        "    for name, fault in {'hung': lambda: time.sleep(999), 'crashed': os.abort}.items():\n"
        "        if f.mean() > 0.5 and not os.path.exists(name):\n"
        "            os.mkdir(name)\n"
        "            fault()\n"
        "    return 2 * f\n"
    )
    np.savez("train.npz", f=TRAIN.f, u=2 * TRAIN.f)
    words = (
        "stress-test mine.py:model --trained-on train.npz --axes sample,x --periodic --equation "
        "mine.py:solve --shift offset --solves 90 --jobs 2 --time-limit 5 --out out"
    )
    done = CliRunner().invoke(app, words.split())
    assert done.exit_code == 0 and pd.read_csv("out/stress.csv").unsolved.sum() == 2
    assert "stopped after 5 s" in " ".join(done.output.split())


@pytest.mark.parametrize("check", [spanbench.stress_test, spanbench.verify])
def test_an_equation_that_is_no_function_is_refused(check):
    with pytest.raises(ValueError, match="equation is your function"):
        check(heat, trained_on=TRAIN, equation=3)
