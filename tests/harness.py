"""Run the real workflow, and read what Snakemake plans.

`run`, `cli` and `planned` skip Python's start and the slow imports (see warm.py). Where the process
is what a test is about, it uses `call` or `start`.
"""

import atexit
import json
import os
import re
import shutil
import signal
import subprocess
import sys
import tempfile
import textwrap
import time
from contextlib import contextmanager
from functools import cache
from pathlib import Path

import pandas as pd

from spanbench.bench.models.base import RunSpec
from spanbench.bench.workflow.config import merged
from spanbench.bench.workflow.config_files import shipped_config
from spanbench.bench.workflow.launch import TUNING
from spanbench.bench.workflow.study import Study

ROOT = Path(__file__).parents[1]
SLICE = ["spaces=[sin2,sin4]", "use_experiments=[poisson]"]


def study(**changes):
    return Study(merged(shipped_config(), changes))


SMOKE = study(scale="smoke")


def settings(model, seed=0, **changes):
    """A model's run at the scale `smoke`."""
    return RunSpec(**SMOKE.run_spec("poisson", model, seed).flat() | changes)


def own(source, seed=0, **changes):
    """The same for a user's `build`, or with `key="fit"` their `fit`."""
    entry = {changes.pop("key", "build"): str(source), **changes}
    return study(scale="smoke", models={"own": entry}).run_spec("poisson", "own", seed)


@cache
def warm_server():
    needs = tempfile.NamedTemporaryFile()  # noqa: SIM115
    server = subprocess.Popen(
        [sys.executable, ROOT / "tests/warm.py", needs.name],
        env={**os.environ, **TUNING, "PYTHONPATH": ""},
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
    )
    atexit.register(lambda: (server.communicate(), needs.close()))
    return server


class Project:
    def __init__(self, folder, source=ROOT):
        self.folder, self.source, self.results = folder, source, folder / "results" / "smoke"

    @classmethod
    def copy(cls, folder):
        for name in (
            "src",
            "scripts",
            "rules",
            "profiles",
            "results/reference",
            "results/leaderboard",
        ):
            if (ROOT / name).exists():
                shutil.copytree(ROOT / name, folder / name)
        for name in ("Snakefile", "config.yaml"):
            shutil.copy(ROOT / name, folder)
        return cls(folder, folder)

    def command(self, *arguments, config=()):
        start = [sys.executable, "-m", "snakemake", "-s", self.source / "Snakefile", "--cores", "2"]
        return [*start, *arguments, "--config", "scale=smoke", *config]

    def environment(self, more=()):
        return {**os.environ, "PYTHONPATH": str(self.source / "src"), **dict(more)}

    def call(self, command, check=True, env=(), **options):
        """Any command, in a process that starts from nothing."""
        options |= {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
        done = subprocess.run(
            command, cwd=self.folder, env=self.environment(env), check=False, **options
        )
        assert not check or done.returncode == 0, done.stdout[-4000:]
        return done

    def module(self, *words, check=True, env=()):
        """As `python -m WORD...`."""
        server = warm_server()
        with tempfile.NamedTemporaryFile("r") as output:
            request = {"words": words, "folder": self.folder, "output": output.name}
            request["environment"] = self.environment(env)
            print(json.dumps(request, default=str), file=server.stdin, flush=True)
            done = subprocess.CompletedProcess(words, int(server.stdout.readline()), output.read())
        assert not check or done.returncode == 0, done.stdout[-4000:]
        return done

    def run(self, *arguments, config=(), **options):
        return self.module(*self.command(*arguments, config=config)[2:], **options)

    def cli(self, *arguments, **options):
        return self.module("spanbench", *arguments, **options)

    def planned(self, *arguments, config=()):
        """The files that a dry run would write, relative to the scale's folder, without endings."""
        text = self.run(*arguments, "--dry-run", config=config).stdout
        files = ", ".join(re.findall(r"^ +output: (.*)", text, re.MULTILINE))
        return set(re.findall(r"results/\w+/(\S+)\.\w+", files))

    def write(self, name, text):
        (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
        (self.folder / name).write_text(textwrap.dedent(text))

    def provenance(self):
        return json.loads((self.results / "provenance.json").read_text())

    def start(self, *arguments, config=(), **options):
        """Without waiting for it to end."""
        command = self.command(*arguments, config=config)
        # A shell's background job ignores Ctrl-C, and its children would inherit that.
        signal.signal(signal.SIGINT, signal.default_int_handler)
        return subprocess.Popen(command, cwd=self.folder, env=self.environment(), **options)

    def table(self, model, experiment="poisson"):
        return pd.read_csv(self.results / "tables" / experiment / f"{model}.csv")

    @contextmanager
    def changed(self, name, change):
        path = self.folder / name
        before = path.read_text()
        assert change(before) != before
        path.write_text(change(before))
        try:
            yield
        finally:
            path.write_text(before)


def wait_for(condition, process):
    while not (found := condition()):
        assert process.poll() is None, "the workflow ended first"
        time.sleep(0.02)
    return found


def table_of(model, experiment="poisson"):
    return f"results/smoke/tables/{experiment}/{model}.csv"


def under(planned, *prefixes):
    return {name for name in planned if name.startswith(prefixes)}


def errors(table, seed=0):
    return table[table.seed == seed].pivot(index="train", columns="test", values="relative_mse")
