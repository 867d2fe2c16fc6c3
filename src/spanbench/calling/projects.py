"""Each folder of a user's code imports as it would in an interpreter of its own.

Python has one `sys.path` and one `sys.modules`. So a model's `params.py` would serve a solver in
another folder too, and a library that is already loaded would beat a project's own copy of it.
Here one project is active at a time, and the modules of the others are set aside. An import inside
a function makes that function's project the active one.
"""

import builtins
import importlib
import pkgutil
import sys
from collections.abc import Iterable
from functools import cache
from importlib.machinery import PathFinder
from pathlib import Path
from types import ModuleType
from typing import Any

from spanbench.calling import sources, watching

_MARK = "__spanbench_project__"  # among a module's globals
_NEVER_A_PROJECTS = {*sys.stdlib_module_names, "spanbench", "__main__"}


class _Project:
    active: "_Project | None" = None

    def __init__(self, folders: tuple[str, ...]) -> None:
        self.folders = list(folders)  # and later those that its code puts on the path
        self.modules: dict[str, ModuleType] = {}  # its own, while it is not active
        self.displaced: dict[str, ModuleType] = {}  # others' of the same names, while it is
        self.path_before: list[str] = []
        self.path_seen: list[str] = []

    def activate(self) -> None:
        if _Project.active is self:
            return
        leave()
        _Project.active, self.path_before = self, list(sys.path)
        # Ahead of installed packages, whose names a project may reuse, but behind Python's own.
        installed = (index for index, entry in enumerate(sys.path) if entry.endswith("-packages"))
        place = next(installed, len(sys.path))
        sys.path[place:place] = [folder for folder in self.folders if folder not in sys.path]
        self.follow_path()
        sys.modules.update(self.modules)

    def follow_path(self) -> None:
        """Set aside what is loaded under a name that now means one of the project's files."""
        added = [entry for entry in sys.path if entry not in self.path_before + self.folders]
        self.folders += [entry for entry in added if sources.is_users(str(Path(entry).absolute()))]
        self.path_seen = list(sys.path)
        names = {module.name for module in pkgutil.iter_modules(self.folders)} - _NEVER_A_PROJECTS
        for name in names & sys.modules.keys():
            meant, loaded = PathFinder.find_spec(name), getattr(sys.modules[name], "__dict__", {})
            if meant and meant.origin != loaded.get("__file__") and not self.holds(name):
                self.displaced |= _take_out([name])

    def holds(self, name: str) -> bool:
        """Whether the loaded top-level module `name` is from one of the project's folders."""
        found = getattr(sys.modules[name], "__dict__", {})
        places = found.get("__path__") or [found.get("__file__")]
        folders = {Path(folder).absolute() for folder in self.folders}
        return any(place and Path(place).absolute().parent in folders for place in places)


def enter(*folders: Path) -> None:
    """From now on, imports find the modules in `folders`, and no other project's."""
    _follow_imports()
    _project(tuple(dict.fromkeys(map(str, folders)))).activate()


def adopt(module: ModuleType) -> None:
    """`module` is the active project's, even if it is later replaced in `sys.modules`."""
    vars(module)[_MARK] = _Project.active


def leave() -> None:
    if (project := _Project.active) is None:
        return
    _Project.active = None
    project.follow_path()
    tops = [name for name in list(sys.modules) if "." not in name and name not in _NEVER_A_PROJECTS]
    project.modules = _take_out([name for name in tops if project.holds(name)])
    for module in project.modules.values():
        getattr(module, "__dict__", {})[_MARK] = project
    sys.modules.update(project.displaced)
    project.displaced = {}
    sys.path[:] = [e for e in sys.path if e in project.path_before or e not in project.folders]


def forget() -> None:
    """The next load imports all of the user's modules again."""
    leave()
    _project.cache_clear()


@cache
def _project(folders: tuple[str, ...]) -> _Project:
    return _Project(folders)


def _take_out(packages: Iterable[str]) -> dict[str, ModuleType]:
    names = [name for name in list(sys.modules) if name.partition(".")[0] in packages]
    return {name: sys.modules.pop(name) for name in names}


@cache
def _follow_imports() -> None:
    plain_import, plain_import_module = builtins.__import__, importlib.import_module

    def import_statement(name: str, globals: Any = None, *others: Any, **options: Any) -> Any:
        _before_import(name, globals or sys._getframe(1).f_globals)
        return plain_import(name, globals, *others, **options)

    def import_module(name: str, package: str | None = None) -> ModuleType:
        _before_import(name, sys._getframe(1).f_globals)
        return plain_import_module(name, package)

    builtins.__import__, importlib.import_module = import_statement, import_module


def _before_import(name: str, importer: dict[str, Any]) -> None:
    if _MARK in importer:
        importer[_MARK].activate()
    is_users = _MARK in importer or importer.get("__file__") in sources.user_code
    if is_users and (project := _Project.active):
        if sys.path != project.path_seen:
            project.follow_path()
        if (top := name.partition(".")[0]) and top not in _NEVER_A_PROJECTS:
            watching.note_import(top, project.folders)
            sources.note("imported", top)
