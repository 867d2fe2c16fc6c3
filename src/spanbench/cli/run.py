"""`spanbench run`: the workflow, in the current folder."""

import contextlib
import importlib.util
import os
import shlex
import subprocess
import sys
from pathlib import Path

import typer

from spanbench.storage import write_text
from spanbench.workflow.home import WORKFLOW

_SOLVER = "\nfem_solver: dolfinx "
_NO_SOLVER = "\n# FEniCSx was not installed when this file was written, hence:\nfem_solver: exact "


def run(context: typer.Context) -> None:
    """Run the workflow here: spanbench run [TARGET...] [Snakemake's options]."""
    raise typer.Exit(snakemake(context.args))


def snakemake(arguments: list[str]) -> int:
    _write_first_config()
    command = [sys.executable, "-P", "-m", "snakemake", "--snakefile", str(WORKFLOW / "Snakefile")]
    typed = f"{os.environ.get('SPANBENCH_LAUNCHER', '')}spanbench {shlex.join(sys.argv[1:])}"
    # Snakemake takes the last of a repeated option, so the user's own --cores wins.
    cores = [] if any(word.startswith("--profile") for word in arguments) else ["--cores", "all"]
    arguments = [_shipped_profile(word) for word in arguments]
    environment = {**os.environ, "SPANBENCH_COMMAND": typed}
    with subprocess.Popen([*command, *cores, *arguments], env=environment) as process:
        while process.returncode is None:
            with contextlib.suppress(KeyboardInterrupt):  # Snakemake gets it too, and tidies up
                process.wait()
    return process.returncode


def _write_first_config() -> None:
    path = Path("config.yaml")
    if path.exists():
        return
    text = (WORKFLOW / "config.yaml").read_text()
    typer.echo("Wrote config.yaml, with every setting and what it means.", err=True)
    if importlib.util.find_spec("dolfinx") is None:
        text = text.replace(_SOLVER, _NO_SOLVER)
        typer.echo("FEniCSx is not installed, so it has fem_solver: exact.", err=True)
    write_text(path, text)


def _shipped_profile(word: str) -> str:
    """`profiles/gpu` means the package's, unless this folder has its own."""
    if word in ("profiles/gpu", "profiles/slurm") and not Path(word).exists():
        return str(WORKFLOW / word)
    return word
