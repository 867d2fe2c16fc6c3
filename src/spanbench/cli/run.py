"""`spanbench run`: the workflow, in the current folder."""

import importlib.util
import os
import re
import shlex
import sys
from pathlib import Path
from typing import Any, NoReturn

import typer

from spanbench.bench.workflow.home import WORKFLOW, folder_config
from spanbench.cli.options import become_snakemake, split_config
from spanbench.data.storage import write_text

_HEAD = """\
# Your settings for spanbench. Each line below is a default, and is commented out so that it follows
# the installed version. To change one, write it here without the first "# ".
"""


def run(context: typer.Context) -> None:
    """Run the workflow here: spanbench run [TARGET...] [Snakemake's options]."""
    snakemake(*split_config(context.args))


def snakemake(arguments: list[str], config: dict[str, Any]) -> NoReturn:
    if not folder_config().exists() and os.access(".", os.W_OK):
        _write_first_config()
    launcher = os.environ.get("SPANBENCH_LAUNCHER", "")
    os.environ["SPANBENCH_COMMAND"] = f"{launcher}spanbench {shlex.join(sys.argv[1:])}"
    # Snakemake takes the last of a repeated option, so the user's own --cores wins.
    cores = [] if any(word.startswith("--profile") for word in arguments) else ["--cores", "all"]
    start = [*cores, "--snakefile", str(WORKFLOW / "Snakefile")]
    become_snakemake([*start, *map(_shipped_profile, arguments)], config)


def _write_first_config() -> None:
    defaults = (WORKFLOW / "config.yaml").read_text().partition("\n\n")[2]
    text = _HEAD + "\n" + re.sub(r"^(?=[^#\n])", "# ", defaults, flags=re.MULTILINE)
    typer.echo("Wrote config.yaml, with every setting and what it means.", err=True)
    if importlib.util.find_spec("dolfinx") is None:
        text += (
            "\n# FEniCSx was not installed when this file was written, hence:\nfem_solver: exact\n"
        )
        typer.echo("FEniCSx is not installed, so it has fem_solver: exact.", err=True)
    write_text(Path("config.yaml"), text)


def _shipped_profile(word: str) -> str:
    """`profiles/gpu` means the package's, unless this folder has its own."""
    if word in ("profiles/gpu", "profiles/slurm") and not Path(word).exists():
        return str(WORKFLOW / word)
    return word
