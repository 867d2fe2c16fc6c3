"""The package, installed in a plain virtual environment outside the checkout."""

import json
import os
import subprocess
import sys

import pytest

from harness import ROOT, SLICE, Project, errors
from spanbench.bench.training.runs import read_run

pytestmark = pytest.mark.wheel


def test_the_workflow_runs_from_a_wheel_and_from_a_git_url(tmp_path):
    environment = {
        k: v for k, v in os.environ.items() if k not in ("PYTHONPATH", "SPANBENCH_LAUNCHER")
    }
    work, scripts = tmp_path / "my study", tmp_path / "my venv/bin"
    work.mkdir()

    def call(*command, cwd=work, check=True):
        done = subprocess.run(
            command, cwd=cwd, env=environment, capture_output=True, text=True, check=False
        )
        assert not check or done.returncode == 0, done.stderr[-4000:]
        return done

    call(sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path, cwd=ROOT)
    call(os.environ.get("SPANBENCH_WHEEL_PYTHON", sys.executable), "-m", "venv", scripts.parent)
    pip = [scripts / "python", "-m", "pip", "install", "--quiet"]
    call(*pip, *tmp_path.glob("*.whl"), "torch==2.13.0")

    command = [scripts / "spanbench", "run", "all", "--config", "scale=smoke", "spaces=[fem,sin2]"]
    command += [SLICE[1], "use_models=[fd,linear,deeponet,fno]"]
    assert "FEniCSx is not installed" in call(*command).stderr
    assert "\nfem_solver: exact" in (work / "config.yaml").read_text()
    project = Project(work)
    assert errors(project.table("linear")).loc["fem", "fem"] < 1e-12
    assert errors(project.table("fno")).loc["sin2", "sin2"] < 0.1
    assert read_run(project.results / "runs/poisson/fno/sin2/seed0.npz").form == "native"
    assert json.loads((project.results / "provenance.json").read_text())["fem_solver"] == {
        "poisson": "exact"
    }
    assert call(*command, "scale=huge", check=False).returncode == 1

    call(*pip, "--no-deps", "--force-reinstall", f"git+{ROOT.as_uri()}")
    assert "Nothing to be done" in "".join(map(str, vars(call(*command)).values()))
