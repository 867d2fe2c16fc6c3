"""The hooks by which a job sees what a user's code imports, opens, writes and looks for.

They see what goes through Python, and the libraries in compiled_readers.py. docs/workflow.md lists
what they do not see.
"""

import functools
import glob
import os
import re
import sys
from collections.abc import Callable, Iterable
from importlib.machinery import ModuleSpec, SourceFileLoader
from importlib.util import source_from_cache
from pathlib import Path
from types import FrameType, ModuleType
from typing import Any

from spanbench.calling import compiled_readers, sources

_SYSTEM = ("/proc/", "/sys/", "/dev/", "/etc/", "/run/", "/usr/share/", f"{sys.base_prefix}/share/")
_REPLACING = os.O_TRUNC | os.O_APPEND | os.O_EXCL | os.O_WRONLY


def start() -> None:
    sys.meta_path.insert(0, _Finder)
    sys.addaudithook(_note_event)
    for name in compiled_readers.OPENERS.keys() & sys.modules.keys():
        compiled_readers.wrap_opener(sys.modules[name], _note_compiled_opening)
    # Python has no audit event for these.
    for owner, names in ((os.path, "exists isfile isdir"), (Path, "exists is_file is_dir")):
        for name in names.split():
            setattr(owner, name, _noting_the_path(getattr(owner, name)))


def note_import(module: str, folders: Iterable[str], *, is_missing: bool = False) -> None:
    """The user's code asked for `module`, so a new file of that name in `folders` would count."""
    for folder in folders:
        _note_search(folder, f"{module}.py")
        _note_search(folder, f"{module}/*.py" if is_missing else f"{module}/__init__.py")


class _Finder:
    """Finds modules as Python would, and gives ours and the user's to `SourceLoader`."""

    @classmethod
    def find_spec(cls, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        others = (finder for finder in sys.meta_path if finder is not cls)
        spec = next(filter(None, (other.find_spec(name, path, target) for other in others)), None)
        if spec is None and sources.is_noting() and _is_for_user(sys._getframe(1)):
            note_import(name.rpartition(".")[2], path or sys.path, is_missing=True)
        if spec and spec.origin and type(spec.loader) is SourceFileLoader:
            is_theirs = sources.user_roots and sources.is_users(spec.origin)
            if is_theirs or name.startswith("spanbench."):
                spec.loader = sources.SourceLoader(name, spec.origin)
            elif name in compiled_readers.OPENERS:
                spec.loader = _ReaderLoader(name, spec.origin)
        return spec


class _ReaderLoader(SourceFileLoader):
    """Loads a library that opens files in compiled code, and has it report them."""

    def exec_module(self, module: ModuleType) -> None:
        super().exec_module(module)
        compiled_readers.wrap_opener(module, _note_compiled_opening)


def _noting_the_path(test: Callable[..., bool]) -> Callable[..., bool]:
    @functools.wraps(test)
    def noting(path: Any, **options: Any) -> bool:
        if sources.is_noting() and _is_path(path) and _is_a_search(sys._getframe(1)):
            _note_search(path)
        return test(path, **options)

    return noting


def _note_event(event: str, arguments: tuple[Any, ...]) -> None:
    if event not in _EVENTS or not sources.is_noting():
        return
    first, caller = arguments[0], sys._getframe().f_back
    if event == "open" and _is_path(first):
        _note_opening(_absolute(first), arguments[2])
    elif event == "os.rename":
        sources.note("wrote", _absolute(arguments[1]))
    elif event == "os.mkdir" and not os.access(first, os.F_OK):
        sources.note("made", _absolute(first) + os.sep)
    elif event in ("os.listdir", "os.scandir") and _is_path(first or ".") and _is_a_search(caller):
        _note_search(first or ".", "*")
    elif event == "glob.glob/2" and _is_for_user(caller):
        _note_search(arguments[2] or ".", os.fsdecode(first))
    elif event.startswith("pathlib.") and _is_for_user(caller):
        _note_search(first, f"**/{arguments[1]}" if "rglob" in event else str(arguments[1]))
    elif event in ("subprocess.Popen", "os.system") and _is_for_user(caller):
        _note_command(
            *((arguments[1], arguments[2]) if event == "subprocess.Popen" else ([first], None))
        )


_EVENTS = {
    *("open", "os.rename", "os.mkdir", "os.listdir", "os.scandir", "glob.glob/2"),
    *("pathlib.Path.glob", "pathlib.Path.rglob", "subprocess.Popen", "os.system"),
}


def _note_compiled_opening(file: Any, mode: str) -> None:
    """Unlike Python's own mode "a", that of HDF5 and NetCDF can read the file too."""
    flags = {"w": os.O_TRUNC, "x": os.O_EXCL, "a": os.O_CREAT}.get(mode[:1], os.O_RDONLY)
    if sources.is_noting() and isinstance(file, str | os.PathLike):  # bytes may be the content
        _note_opening(_absolute(file), flags)


def _note_opening(name: str, flags: int) -> None:
    if "__pycache__" in name and re.search(r"\.\w+-\d+\.pyc$", name):
        name = source_from_cache(name)
    exists = os.access(name, os.F_OK)
    # To open a file for both, as `np.memmap` does, is to read it.
    if flags & _REPLACING or (flags & os.O_CREAT and not exists):
        sources.note("wrote", name)
    elif not exists and _is_data(name):
        _note_search(name)
    elif _is_data(name) and sources.digest(name):
        sources.note("read", name)


def _note_command(words: list[Any], folder: Any) -> None:
    """Record each file that a subprocess's command names, as a word or inside one."""
    whole = [os.fsdecode(word) for word in words]
    for word in {*whole, *re.findall(r"[\w./+-]+", " ".join(whole))}:
        name = _absolute(Path(os.fsdecode(folder or "."), word))
        is_program = name.startswith(("/bin/", "/usr/", f"{sys.prefix}/bin/"))
        if not is_program and _is_data(name) and sources.digest(name):
            sources.note("passed", name)


def _note_search(path: Any, pattern: str = "") -> None:
    """Record a search for `pattern` in the folder `path`, or with no pattern for `path`."""
    name = _absolute(path)
    if sources.is_noting() and _is_data(name):
        sources.note("sought", os.path.normpath(Path(glob.escape(name), pattern)))


def _is_data(name: str) -> bool:
    """Whether a file can be the user's data: no system file, result or cache such as ~/.cache."""
    relative = os.path.relpath(name)
    is_cache = "__pycache__" in name or (
        relative.startswith("..") and re.search(r"/\.[^./]", relative)
    )
    is_others = name.startswith(_SYSTEM) or sources.is_result(name) or is_cache
    return sources.is_users(name) and not is_others


def _is_a_search(frame: FrameType | None) -> bool:
    """Whether the user's code looked for a path, other than as a step of a glob or an import."""
    if frame is None or frame.f_code.co_name in ("_scandir", "_fill_cache"):
        return False
    return frame.f_globals.get("__name__") != "glob" and _is_for_user(frame)


def _is_for_user(frame: FrameType | None) -> bool:
    """Whether the user's code made this call, with only the standard library in between."""
    while frame is not None:
        if frame.f_code.co_filename in sources.user_code:
            return True
        module = frame.f_globals.get("__name__") or ""
        if module.partition(".")[0] not in sys.stdlib_module_names and module not in _HOOKS:
            return False
        frame = frame.f_back
    return False


_HOOKS = (__name__, "spanbench.calling.projects")


def _is_path(value: Any) -> bool:
    return isinstance(value, str | bytes | os.PathLike)


def _absolute(path: Any) -> str:
    return os.path.normpath(Path(os.fsdecode(path)).absolute())
