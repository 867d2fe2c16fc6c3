"""Note which source files and users' files a job reads, and what they hold at that moment.

A result can vouch for its code only if that code is what ran. So while `watch` is on, spanbench's
modules and users' modules are compiled from their source, and never from cached bytecode.
"""

import hashlib
import os
import site
import sys
from importlib.machinery import ModuleSpec, SourceFileLoader
from importlib.util import source_from_cache
from pathlib import Path
from types import CodeType
from typing import Any

PACKAGE = Path(__file__).parents[1]

_LIBRARIES = (*site.getsitepackages(), site.getusersitepackages(), str(Path(os.__file__).parent))
_SYSTEM = ("/proc/", "/sys/", "/dev/", "/etc/", "/run/", "/usr/share/", f"{sys.base_prefix}/share/")

_read: dict[str, str] = {}  # absolute path -> digest of what was read
_written: set[str] = set()
_users: set[str] = set()  # those of `_read` that were read for a user's code
_imported: set[str] = set()  # those of `_users` that ran as code, and were there beforehand
_user_roots: list[str] = []
_known: dict[tuple[int, ...], str] = {}
_hashing: set[str] = set()


def digest(path: Path | str) -> str | None:
    """Of a file's content; None if there is no such file. Line ends in code do not count."""
    name = os.fspath(path)
    _hashing.add(name)
    try:
        with Path(name).open("rb") as stream:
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
    finally:
        _hashing.discard(name)


def as_read(path: Path) -> str | None:
    """The digest of the source that this process ran, if it has run this file."""
    return _read.get(str(path))


def users_files() -> dict[str, str]:
    """What a user's code has imported or opened, by path from the working folder.

    Files that the process itself wrote are its scratch work, and are left out.
    """
    return {os.path.relpath(name): _read[name] for name in sorted(_users - _written | _imported)}


def watch() -> None:
    sys.meta_path.insert(0, _Finder)
    sys.addaudithook(_note_opening)


def watch_user(root: Path) -> None:
    """A user's code is about to run. All under `root` is theirs, even among the libraries."""
    _user_roots.append(str(root))


class SourceLoader(SourceFileLoader):
    def get_code(self, fullname: str) -> CodeType:
        source, name = self.get_data(self.path), str(Path(self.path).absolute())
        found = _source_digest(source)
        if _read.setdefault(name, found) != found:
            _read[name] = "two versions"
        if _user_roots and not name.startswith(f"{PACKAGE}{os.sep}"):
            _users.add(name)
            _imported.update({name} - _written)
        return self.source_to_code(source, self.path)


class _Finder:
    """Finds modules as Python would, and gives ours and the user's to `SourceLoader`."""

    @classmethod
    def find_spec(cls, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        others = (finder for finder in sys.meta_path if finder is not cls)
        spec = next(filter(None, (other.find_spec(name, path, target) for other in others)), None)
        is_source = spec and type(spec.loader) is SourceFileLoader
        if spec and spec.origin and is_source and _is_watched(name, spec.origin):
            spec.loader = SourceLoader(name, spec.origin)
        return spec


def _is_watched(module: str, file: str) -> bool:
    return module.startswith(f"{PACKAGE.name}.") or (bool(_user_roots) and _is_users(file))


def _is_users(file: str) -> bool:
    """A project may hold its own environment, so a library inside a root is still a library."""
    library = max((len(folder) for folder in _LIBRARIES if file.startswith(folder)), default=0)
    root = max((len(folder) for folder in _user_roots if file.startswith(folder)), default=0)
    return not library or root > library


def _note_opening(event: str, arguments: tuple[Any, ...]) -> None:
    if event == "os.rename" and _user_roots:
        _written.add(str(Path(os.fsdecode(arguments[1])).absolute()))
    if event != "open" or not _user_roots or isinstance(arguments[0], int):
        return
    given = os.fsdecode(arguments[0])
    if given in _hashing:
        return
    name = str(Path(given).absolute())
    if "__pycache__" in name and name.endswith(".pyc") and name.count(".") > 1:
        name = _source_of(name)
    if arguments[2] & (os.O_WRONLY | os.O_RDWR):
        _written.add(name)
    elif name not in _read and _is_users_data(name) and (found := digest(name)):
        _read[name] = found
        _users.add(name)


def _is_users_data(name: str) -> bool:
    if name.startswith((*_SYSTEM, f"{PACKAGE}{os.sep}")) or not _is_users(name):
        return False
    parts = Path(os.path.relpath(name)).parts
    is_cache = any(part.startswith(".") and part != ".." for part in parts)
    return not is_cache and parts[0] != "results" and Path(name).is_file()


def _source_of(bytecode: str) -> str:
    try:
        return source_from_cache(bytecode)
    except ValueError:
        return bytecode


def _source_digest(source: bytes) -> str:
    return hashlib.sha256(source.replace(b"\r\n", b"\n")).hexdigest()[:16]
