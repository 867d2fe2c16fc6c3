"""What made a set of results: settings, versions, commit and hardware."""

import copy
import os
import platform
import re
import shutil
import subprocess
from functools import reduce
from importlib.metadata import distributions
from operator import getitem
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


def as_stored(
    config: dict[str, Any],
    records: dict[str, dict[str, Any]],
    changed: dict[str, list[str]],
    beyond: list[str],
) -> dict[str, Any]:
    """`config`, with each setting that the stored files know of taken from them.

    `records` are from experiments/schedules.py, by experiment/model. A setting on which they
    disagree is None. `changed` has the models' settings that each experiment sets for itself, and
    `beyond` the experiments that do not follow the config's counts and conventions.
    """
    seen: dict[tuple[str, ...], list[Any]] = {}
    for key, record in records.items():
        (experiment, model), schedule = key.split("/"), record["schedule"]
        for name in config["models"][model].keys() & schedule.keys():
            if name not in changed[experiment]:
                seen.setdefault(("models", model, name), []).append(schedule[name])
        if "equation" not in schedule:  # measured data
            continue
        if experiment in beyond:  # these may cap the counts, and have no k or normalization
            names: tuple[str, ...] = ("n_grid", "coefficients")
        else:
            names = ("n_grid", "coefficients", "normalization", "train_count", "test_count")
        for name in names:
            seen.setdefault((name,), []).append(schedule[name])
        if experiment not in (*beyond, *config["equations"]):
            seen.setdefault(("diffusivity",), []).append(schedule["k"])
        if experiment == "noise":
            seen.setdefault(("noise_level",), []).append(schedule["noise_level"])
    config = copy.deepcopy(config)
    for (*path, name), values in seen.items():
        reduce(getitem, path, config)[name] = values[0] if len(set(values)) == 1 else None
    for name, usual in (("device", "cpu"), ("route", "fast")):
        others = {value for record in records.values() for value in record[f"{name}s"]} - {usual}
        config[name] = others.pop() if others else usual
    return config


def machine(source: Path) -> dict[str, Any]:
    versions = {
        name: next((d.version for d in distributions(name=name)), None) for name in _PACKAGES
    }
    return {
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
