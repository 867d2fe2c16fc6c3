"""Which of spanbench's files a job runs. Snakemake does not look past a rule's command."""

import os
import re
from functools import cache
from pathlib import Path

from spanbench.core.sources import PACKAGE, digest
from spanbench.workflow.home import WORKFLOW

# The package imports itself only in this form, with the names on one line or in brackets.
_IMPORT = re.compile(r"^ *from (spanbench[\w.]*) import (\([^)]*|.*)", re.MULTILINE)


def module_file(module: str) -> Path:
    return PACKAGE.joinpath(*module.split(".")[1:]).with_suffix(".py")


def script_file(script: str) -> Path:
    return WORKFLOW / "scripts" / f"{script.partition('.')[0]}.py"


def code_file(name: str) -> Path:
    """The file behind a key of `code_digests`."""
    folder, _, rest = name.partition(":")
    return {"package": PACKAGE, "workflow": WORKFLOW, "user": Path()}[folder] / rest


@cache
def code_digests(*files: Path) -> dict[str, str | None]:
    """Digests of `files` and all that they import of ours, named so that the package may move."""
    seen, waiting = set(), list(files)
    while waiting:
        if (path := waiting.pop()) not in seen:
            seen.add(path)
            waiting += _imports(path)
    return dict(sorted(map(_named_digest, seen)))


@cache  # Snakemake asks again as each job starts, and the answer must be the plan's
def user_digests(*files: Path) -> dict[str, str | None]:
    """Digests of the files that a config names. What those import is noted as the job runs."""
    return {f"user:{os.path.relpath(path)}": digest(path) for path in files}


@cache
def _named_digest(path: Path) -> tuple[str, str | None]:
    is_packaged = path.is_relative_to(PACKAGE) and not path.is_relative_to(PACKAGE / "_workflow")
    folder, root = ("package", PACKAGE) if is_packaged else ("workflow", WORKFLOW)
    return f"{folder}:{path.relative_to(root).as_posix()}", digest(path)


@cache
def _imports(path: Path) -> list[Path]:
    modules = []
    for module, names in _IMPORT.findall(path.read_text()) if path.suffix == ".py" else ():
        modules += [module, *(f"{module}.{name}" for name in re.findall(r"\w+", names))]
    return [file for module in modules if "." in module and (file := module_file(module)).is_file()]
