"""Which of spanbench's files a job runs. Snakemake does not look past a rule's command."""

import os
import re
from functools import cache
from pathlib import Path

from spanbench.bench.workflow.home import WORKFLOW
from spanbench.calling.sources import PACKAGE, digest

# The package imports itself only in this form, with the names on one line or in brackets.
_IMPORT = re.compile(r"^ *from (spanbench[\w.]*) import (\([^)]*|.*)", re.MULTILINE)
_is_a_file = cache(Path.is_file)


@cache
def module_file(module: str) -> Path:
    return PACKAGE.joinpath(*module.split(".")[1:]).with_suffix(".py")


@cache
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
    """On strings, since `Path.relative_to` is slow enough to show in a call with nothing to do."""
    name = str(path)
    is_packaged = name.startswith(f"{PACKAGE}/") and not name.startswith(f"{PACKAGE}/_workflow/")
    folder, root = ("package", PACKAGE) if is_packaged else ("workflow", WORKFLOW)
    return f"{folder}:{name.removeprefix(f'{root}/')}", digest(path)


@cache
def _imports(path: Path) -> list[Path]:
    modules = []
    for module, names in _IMPORT.findall(path.read_text()) if path.suffix == ".py" else ():
        modules += [module, *(f"{module}.{name}" for name in re.findall(r"\w+", names))]
    files = list(filter(_is_a_file, map(module_file, modules)))
    return files + _c_sources(path.parent)


@cache
def _c_sources(folder: Path) -> list[Path]:
    """A module may compile the C files that lie beside it."""
    return sorted(folder.glob("*.[ch]"))
