"""A digest of the code that a job runs. Snakemake does not look past a rule's command."""

import ast
import hashlib
from collections.abc import Iterator
from functools import cache
from pathlib import Path

PACKAGE = Path(__file__).parents[1]


def module_file(name: str) -> Path:
    """The source of `spanbench.<name>`."""
    return PACKAGE.joinpath(*name.split(".")).with_suffix(".py")


@cache
def code_digest(*files: Path) -> str:
    """Covers `files` and all that they import, from the package or from their own folders."""
    seen, waiting = set(), list(files)
    while waiting:
        if (path := waiting.pop()) not in seen:
            seen.add(path)
            waiting += _imported_files(path)
    contents = sorted(path.read_bytes().replace(b"\r\n", b"\n") for path in seen)
    return hashlib.sha256(b"\0".join(contents)).hexdigest()[:16]


@cache
def _imported_files(path: Path) -> list[Path]:
    if path.suffix != ".py":
        return []
    try:
        tree = ast.parse(path.read_bytes())
    except SyntaxError:  # whatever imports the file reports this
        return []
    found = []
    for name, level in _imported_names(tree):
        if name.partition(".")[0] == PACKAGE.name:
            folder = PACKAGE.parent
        elif path.is_relative_to(PACKAGE):
            continue
        else:
            folder = path.resolve().parents[max(level - 1, 0)]
        stem = folder.joinpath(*name.split("."))
        found += [file for file in (Path(f"{stem}.py"), stem / "__init__.py") if file.is_file()]
    return found


def _imported_names(tree: ast.AST) -> Iterator[tuple[str, int]]:
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from ((alias.name, 0) for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            module = node.module or ""
            yield module, node.level
            yield from ((f"{module}.{alias.name}", node.level) for alias in node.names)
