"""Digests of files, and the record of what a user's code has read, written and looked for.

watching.py fills the record, and a job's fingerprint is made from it. A result can vouch for its
code only if that code is what ran, so `SourceLoader` never uses cached bytecode.
"""

import glob
import hashlib
import json
import os
import site
import stat
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from importlib import metadata
from importlib.machinery import SourceFileLoader
from pathlib import Path
from types import CodeType
from typing import IO, Any, Literal, get_args

PACKAGE = Path(__file__).parents[1]
PYTHON = str(Path(os.__file__).parent)
GLOB = "glob:"  # starts a name that stands for the paths that match a pattern
LIBRARY = "library:"  # starts a name that stands for the installed version of a top-level module

Use = Literal[
    "ran",  # a file of the user's own code
    "imported",  # a top-level module, which may be an installed library
    "read",  # a file that was opened for reading
    "passed",  # a file that a subprocess's command names
    "sought",  # a path or pattern that was looked for
    "wrote",  # a file that was opened for writing
    "made",  # a new folder
]

_LIBRARIES = (*site.getsitepackages(), site.getusersitepackages(), PYTHON)

user_roots: list[str] = []  # empty until a user's code is about to run
user_code: set[str] = set()
_ran: dict[str, str] = {}  # absolute path -> digest of the source that ran
_noted: set[tuple[Use, str]] = set()
_known: dict[tuple[int, ...], str] = {}
_thread = threading.local()


def digest(path: Path | str) -> str | None:
    """A short hash of a file or of a pattern's matches, or a library's version. None if absent.

    Python source has the same hash with Windows line endings.
    """
    name = os.fspath(path)
    if name.startswith(LIBRARY):
        return _version(name.removeprefix(LIBRARY))
    if name.startswith(GLOB):
        return _digest_of_names(matches(name.removeprefix(GLOB)))
    try:
        if not stat.S_ISREG(Path(name).stat().st_mode):  # to read a pipe would empty it
            return None
        with _unnoted(), Path(name).open("rb") as stream:
            if name.endswith(".py"):
                return _source_digest(stream.read())
            status = os.fstat(stream.fileno())
            # Unlike the date, the change time cannot be set back.
            key = (status.st_dev, status.st_ino, status.st_size, status.st_ctime_ns)
            if key not in _known:
                _known[key] = hashlib.file_digest(stream, "sha256").hexdigest()[:16]
            return _known[key]
    except OSError:
        return None


def matches(pattern: str) -> list[str]:
    """The paths that match, but for bytecode and our results, since every call adds some."""
    with _unnoted():
        found = [os.path.relpath(name) for name in glob.glob(pattern, recursive=True)]  # noqa: PTH207
    return sorted(
        name
        for name in found
        if "__pycache__" not in name and name != "results" and not is_result(name)
    )


def is_result(path: str) -> bool:
    parts = Path(os.path.relpath(path)).parts
    return parts[:1] == ("results",) and len(parts) > 3


def is_users(file: str) -> bool:
    """Whether a file is neither ours nor a library's. A project may hold its own libraries."""
    library = max((len(folder) for folder in _LIBRARIES if file.startswith(folder)), default=0)
    root = max((len(folder) for folder in user_roots if file.startswith(folder)), default=0)
    return (not library or root > library) and not file.startswith(f"{PACKAGE}{os.sep}")


def watch_user(root: Path) -> None:
    """A user's code is about to run. All under `root` is theirs, even among the libraries."""
    _record()
    user_roots.append(str(root))


def is_noting() -> bool:
    return bool(user_roots) and not getattr(_thread, "is_busy", False)


def note(use: Use, name: str, found: Any = None) -> None:
    """`name` is an absolute path or pattern. What it holds is noted at its first use."""
    if (use, name) not in _noted:
        _noted.add((use, name))
        if use in ("read", "passed", "sought"):
            found = matches(name) if use == "sought" else digest(name)
        _record().write(json.dumps([use, name, found]).encode() + b"\n")


def uses(*, with_scratch: bool = False) -> dict[Use, dict[str, Any]]:
    """For each kind of use, the names that were used, and what each held at the time.

    Files that the code wrote before it read them are its scratch files, and usually left out.
    """
    table: dict[Use, dict[str, Any]] = {use: {} for use in get_args(Use)}
    descriptor = _record().fileno()
    for line in os.pread(descriptor, os.fstat(descriptor).st_size, 0).splitlines():
        use, name, found = json.loads(line)
        is_scratch = name in table["wrote"] or name.startswith(tuple(table["made"]))
        if use == "wrote" or with_scratch or not is_scratch:
            table[use].setdefault(name, found)
    return table


def forget_uses() -> None:
    _record().seek(0)
    _record().truncate()
    _noted.clear()


def users_files() -> dict[str, str | None]:
    """All that a user's code depends on, by path from the working folder, with its digest."""
    if not user_roots:
        return {}
    used = uses()
    # A file that a subprocess has changed is its output.
    files = {name: then for name, then in used["passed"].items() if digest(name) == then}
    files |= used["read"]
    files = {name: files[name] for name in files.keys() - used["wrote"] if not _is_hidden(name)}
    found = {os.path.relpath(name): then for name, then in (files | used["ran"]).items()}
    found |= {LIBRARY + module: _version(module) for module in used["imported"]}
    for pattern, names in used["sought"].items():
        if not any(Path(name).match(pattern) for name in [*used["wrote"], *used["made"]]):
            found[GLOB + os.path.relpath(pattern, glob.escape(str(Path.cwd())))] = _digest_of_names(
                names
            )
    return dict(sorted(found.items()))


def as_read(path: Path) -> str | None:
    """The digest of the source that this process ran, if it has run this file."""
    return _ran.get(str(path))


class SourceLoader(SourceFileLoader):
    def get_code(self, fullname: str) -> CodeType:
        with _unnoted():
            source, name = self.get_data(self.path), str(Path(self.path).absolute())
        found = _source_digest(source)
        if _ran.setdefault(name, found) != found:
            _ran[name] = "two versions"
        if user_roots and is_users(name):
            user_code.add(self.path)
            note("ran", name, found)
        return self.source_to_code(source, self.path)


@cache
def _version(module: str) -> str | None:
    """The version of the library that provides a top-level module, without a build's "+cpu"."""
    with _unnoted():
        libraries = list(metadata.distributions(name=module)) or [
            library  # its name is not the module's, as with scikit-learn and sklearn
            for library, files in _installed_files()
            if f"\n{module}/" in files or f"\n{module}." in files or f"\n{module}\n" in files
        ]
        return " ".join(library.version.partition("+")[0] for library in libraries) or None


@cache
def _installed_files() -> list[tuple[metadata.Distribution, str]]:
    """Each library, with its files as lines. `packages_distributions` is 25 times as slow."""
    return [
        (library, f"\n{library.read_text('RECORD') or library.read_text('top_level.txt')}")
        for library in metadata.distributions()
    ]


@cache
def _record() -> IO[bytes]:
    """A file, so that forked processes, such as those of a pool, add to the same record."""
    return tempfile.TemporaryFile(buffering=0)


@contextmanager
def _unnoted() -> Iterator[None]:
    """Pause the record, so that files which spanbench opens are not taken for the user's."""
    before, _thread.is_busy = getattr(_thread, "is_busy", False), True
    try:
        yield
    finally:
        _thread.is_busy = before


def _is_hidden(name: str) -> bool:
    """Such as `.git/` and `.cache/`, which change without a bearing on any result."""
    return any(part.startswith(".") and part != ".." for part in Path(os.path.relpath(name)).parts)


def _digest_of_names(names: list[str]) -> str | None:
    return _source_digest(json.dumps(names).encode()) if names else None


def _source_digest(source: bytes) -> str:
    return hashlib.sha256(source.replace(b"\r\n", b"\n")).hexdigest()[:16]
