"""Run `spanbench audit` in the current folder, and read what it leaves."""

import html
import json
import re
from contextlib import nullcontext
from dataclasses import dataclass
from pathlib import Path
from unittest.mock import patch

import numpy as np
from typer.testing import CliRunner

from spanbench.cli.main import app


@dataclass
class Audit:
    said: str
    records: list
    page: str

    @property
    def record(self):
        return self.records[0]

    @property
    def words(self):
        """Of the page, as a reader sees them."""
        body = re.sub(r"<style>.*?</style>", "", self.page, flags=re.DOTALL)
        return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", body)).split())

    def queries(self, key):
        return np.array([query[key] for query in self.record["queries"]])


def without_figures():
    return patch("spanbench.pages.audit.page._pictures", return_value={})


def audit(words, render=False):
    """Drawing takes most of the time, so by default the page has no figures."""
    with nullcontext() if render else without_figures():
        done = CliRunner().invoke(app, ["audit", *words.split(), "--out", "out"])
    assert done.exit_code == 0, (done.output, done.exception)
    records = json.loads(Path("out/audit.json").read_text())["files"]
    return Audit(done.output, records, Path("out/report.html").read_text())


def refusal(words):
    with without_figures():
        done = CliRunner().invoke(app, ["audit", *words.split(), "--out", "out"])
    assert done.exit_code == 2, (done.output, done.exception)
    return done.output


def suggested():
    return np.loadtxt("out/suggested.csv", delimiter=",", ndmin=2)
