"""The tools for a trained model work in an environment with none of the heavy libraries."""

import os
import subprocess
import sys
import tomllib

import numpy as np
import pytest

from harness import ROOT

LIGHT = ROOT / "envs/light.txt"
HEAVY = {"torch", "snakemake", "deepxde", "neuralop", "pysindy", "sympy"}
USE = f"""
import importlib.util, spanbench
assert not any(map(importlib.util.find_spec, {HEAVY}))
train = spanbench.load("train.npz", trajectories="u", axes="sample,time,x", periodic=True)
from mine import step
guard = spanbench.guard("out/guard.npz", model=step)
print(len(guard.check(spanbench.next_inputs(train, 7))), "checked")
"""


def test_the_light_requirements_are_among_the_packages():
    whole = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]
    assert set(LIGHT.read_text().splitlines()[1:]) < set(whole)


@pytest.mark.wheel
def test_stress_test_rollout_guard_and_audit_in_a_bare_environment(tmp_path):
    environment = {key: value for key, value in os.environ.items() if key != "PYTHONPATH"}

    def call(*command):
        done = subprocess.run(
            command, cwd=tmp_path, env=environment, capture_output=True, text=True
        )
        assert done.returncode == 0, done.stderr[-4000:]
        return done.stdout

    python, command = tmp_path / "venv/bin/python", tmp_path / "venv/bin/spanbench"
    call(os.environ.get("SPANBENCH_WHEEL_PYTHON", sys.executable), "-m", "venv", "venv")
    call(python, "-m", "pip", "install", "--quiet", "-r", LIGHT)
    call(python, "-m", "pip", "install", "--quiet", "--no-deps", ROOT)

    for seed, name in enumerate(["train", "test"]):
        first = np.random.default_rng(seed).normal(size=(30, 16))
        np.savez(tmp_path / name, u=np.stack([np.roll(first, n, 1) for n in range(9)], axis=1))
    code = (
        "import numpy as np\nsolve = lambda f: np.roll(f, 1, -1)\nstep = lambda f: 0.98 * solve(f)"
    )
    (tmp_path / "mine.py").write_text(code)
    reading = ["--trajectories", "u", "--axes", "sample,time,x", "--periodic"]
    words = "mine.py:step --trained-on train.npz --test new=test.npz --equation mine.py:solve"
    said = call(command, "stress-test", *words.split(), *reading, "--rollout=20", "--out=out")
    assert "Trust this model for 5 steps" in " ".join(said.split())
    assert "The map is linear" in call(command, "audit", "train.npz", *reading, "--out=audit")
    assert call(python, "-c", USE) == "7 checked\n"
