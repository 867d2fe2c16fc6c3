"""Run the real workflow, and read what Snakemake plans."""

import os
import re
import shutil
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import pandas as pd
import yaml

from spanbench.workflow.config import merged
from spanbench.workflow.study import Study

ROOT = Path(__file__).parents[1]
SLICE = ["spaces=[sin2,sin4]", "use_experiments=[poisson]"]


def study(**changes):
    return Study(merged(yaml.safe_load((ROOT / "config.yaml").read_text()), changes))


def settings(model, seed=0, **changes):
    """A model's settings at the scale `smoke`."""
    return study(scale="smoke").model_settings("poisson", model, seed) | changes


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
            "results/baseline",
        ):
            if (ROOT / name).exists():
                shutil.copytree(ROOT / name, folder / name)
        for name in ("Snakefile", "config.yaml"):
            shutil.copy(ROOT / name, folder)
        return cls(folder, folder)

    def command(self, *arguments, config=()):
        start = [sys.executable, "-m", "snakemake", "-s", self.source / "Snakefile", "--cores", "2"]
        return [*start, *arguments, "--config", "scale=smoke", *config]

    def call(self, command, check=True, **options):
        environment = {
            **os.environ,
            "PYTHONPATH": str(self.source / "src"),
            **options.pop("env", {}),
        }
        done = subprocess.run(
            command,
            cwd=self.folder,
            env=environment,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            check=False,
            **options,
        )
        assert not check or done.returncode == 0, done.stdout[-4000:]
        return done

    def run(self, *arguments, config=(), **options):
        return self.call(self.command(*arguments, config=config), **options)

    def cli(self, *arguments, **options):
        return self.call([sys.executable, "-m", "spanbench", *arguments], **options)

    def planned(self, *arguments, config=()):
        """The files that a dry run would write, relative to the scale's folder, without endings."""
        text = self.run(*arguments, "--dry-run", config=config).stdout
        files = ", ".join(re.findall(r"^ +output: (.*)", text, re.MULTILINE))
        return set(re.findall(r"results/\w+/(\S+)\.\w+", files))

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


def under(planned, *prefixes):
    return {name for name in planned if name.startswith(prefixes)}


def errors(table, seed=0):
    return table[table.seed == seed].pivot(index="train", columns="test", values="relative_mse")
