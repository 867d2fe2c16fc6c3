"""What made a set of results: settings, versions, commit and hardware."""

import os
import platform
import re
import shutil
import subprocess
from importlib.metadata import distributions
from pathlib import Path
from typing import Any

import spanbench

_PACKAGES = (
    "deepxde",
    "fenics-dolfinx",
    "matplotlib",
    "neuraloperator",
    "numpy",
    "pandas",
    "pysindy",
    "scipy",
    "snakemake",
    "sympy",
    "torch",
)


def provenance(config: dict[str, Any], solvers: dict[str, str], source: Path) -> dict[str, Any]:
    """`solvers` are those that the `fem` sets record, by experiment."""
    installed = {package.name.lower(): package.version for package in distributions()}
    versions = {name: installed.get(name) for name in _PACKAGES}
    return {
        "config": config,
        "fem_solver": solvers,
        "versions": {"spanbench": spanbench.__version__, "python": platform.python_version()}
        | versions,
        "commit": _commit(source),
        "hardware": {
            "system": f"{platform.system()} {platform.machine()}",
            "cpu": _cpu(),
            "cores": os.cpu_count(),
            "gpu": _output("nvidia-smi", "--query-gpu=name", "--format=csv,noheader"),
        },
    }


def _commit(source: Path) -> str | None:
    if not (source / ".git").exists():  # an installed package may lie in someone else's repository
        return None
    return _output("git", "-C", str(source), "describe", "--always", "--dirty", "--abbrev=12")


def _cpu() -> str:
    info = Path("/proc/cpuinfo")
    name = re.search(r"model name\s*: (.*)", info.read_text()) if info.exists() else None
    return name[1] if name else platform.processor()


def _output(*command: str) -> str | None:
    if not shutil.which(command[0]):
        return None
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    return done.stdout.strip() if done.returncode == 0 else None
