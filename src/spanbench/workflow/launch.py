"""The command line and environment of a job, and the summary when some have failed."""

import os
import re
import shlex
import sys
from pathlib import Path

from spanbench.workflow.digest import PACKAGE


def command(script: str, *inputs: str, logged: bool = True) -> str:
    """A rule's shell command. PYTHON and SCRIPTS stay unexpanded, so moving them reruns nothing."""
    files = "".join(f" --{name} {{input.{name}:q}}" for name in inputs)
    return (
        f"{{PYTHON:q}} -uP -m spanbench.workflow.job {{SCRIPTS:q}}/{script}.py {{params.job:q}}"
        f"{files} --output {{output:q}}"
    ) + (" > {log:q} 2>&1" if logged else "")


def one_of(names: list[str]) -> str:
    """A wildcard constraint, which matches nothing when there are no names."""
    return "|".join(map(re.escape, names)) or "(?!)"


def prepare_environment(checkpoint_seconds: float) -> None:
    """Settings that every job inherits, and that must not make any rerun."""
    if PACKAGE.parent.name == "src":
        paths = [str(PACKAGE.parent), os.environ.get("PYTHONPATH")]
        os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, paths))
    os.environ["SPANBENCH_CHECKPOINT_SECONDS"] = str(checkpoint_seconds)
    launcher = os.environ.get("SPANBENCH_LAUNCHER", "")
    os.environ.setdefault("SPANBENCH_COMMAND", f"{launcher}snakemake {shlex.join(sys.argv[1:])}")
    for name, value in TUNING.items():
        os.environ.setdefault(name, value)


TUNING = {
    # glibc would hand each step's activations back to the kernel, and fault them in again.
    "MALLOC_MMAP_THRESHOLD_": str(2**25),
    "MALLOC_TRIM_THRESHOLD_": str(2**28),
    # MKL's rounding would otherwise depend on where an array happens to lie in memory.
    "MKL_CBWR": "AUTO",
}


def failure_summary(snakemake_logs: list[str] | str) -> str:
    """For each failed job, the last line of its log and where the log is."""
    files = [snakemake_logs] if isinstance(snakemake_logs, str) else snakemake_logs
    text = "".join(Path(file).read_text(errors="replace") for file in files)
    lines = []
    for log in dict.fromkeys(re.findall(r"log: (\S+?\.log)\b.*check log file", text)):
        last = Path(log).read_text(errors="replace").splitlines()[-1:] if Path(log).exists() else []
        cause = last[0] if last and last[0].startswith("error: ") else "killed, or out of space"
        lines.append(f"  {cause}\n    log: {log}")
    return "\n".join([f"{len(lines)} failed job(s):", *lines]) if lines else ""
