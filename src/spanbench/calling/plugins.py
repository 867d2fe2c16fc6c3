"""Functions that users name as `file.py:function` or `package.module:function`."""

import importlib.util
import inspect
import sys
from collections.abc import Callable
from importlib import import_module
from importlib.machinery import PathFinder
from pathlib import Path
from types import ModuleType
from typing import Any

from spanbench.calling import projects, sources
from spanbench.errors import InputError, describe


def locate(source: str) -> tuple[Path, str]:
    """The file and the name that `source` means. Nothing is imported."""
    where, _, name = source.rpartition(":")
    is_module = all(part.isidentifier() for part in where.split("."))
    if not name.isidentifier() or not (where.endswith(".py") or is_module):
        raise InputError(f"expected FILE.py:FUNCTION or MODULE:FUNCTION, got {source!r}")
    if not where.endswith(".py"):
        return _module_file(where), name
    if not Path(where).is_file():
        raise InputError(f"there is no file {where} in {Path.cwd()}")
    return Path(where), name


def load(source: str) -> Any:
    """Run the user's file afresh, or import their module, and take the name from it."""
    (path, name), where = locate(source), source.rpartition(":")[0]
    # A script may parse its command line as it is imported; ours is not meant for it.
    arguments, sys.argv = sys.argv, [str(path)]
    try:
        module = _run_file(path) if where.endswith(".py") else _import_module(where, path)
    except SystemExit as error:
        raise InputError(
            f"{where} exits as it is imported, as argparse does without a required argument; "
            "move that code under `if __name__ == '__main__':`"
        ) from error
    except Exception as error:
        raise InputError(f"{where} does not import: {describe(error)}") from error
    finally:
        sys.argv = arguments
    found = getattr(module, name, None)
    methods = {"fit", "predict", "predict_values", "get_inputs"}  # the last is an ONNX session's
    if not callable(found) and not methods & set(dir(found)):
        functions = [key for key, value in vars(module).items() if inspect.isfunction(value)]
        listed = ", ".join(functions) or "none"
        raise InputError(f"{where} has no function {name!r}; it has: {listed}")
    return found


def call(function: Callable[..., Any], *arguments: Any, **offered: Any) -> Any:
    """Call `function`, adding those of the `offered` keywords that it names."""
    named = list(inspect.signature(function).parameters)[len(arguments) :]
    return function(*arguments, **{key: offered[key] for key in offered if key in named})


def _module_file(module: str) -> Path:
    top, *parts = module.split(".")
    here = PathFinder.find_spec(top, [str(Path.cwd())])
    spec = here if here and here.origin else importlib.util.find_spec(top) or here
    for part in parts:
        folders = spec.submodule_search_locations if spec else None
        spec = PathFinder.find_spec(part, list(folders)) if folders else None
    if spec is None or spec.origin is None:
        raise InputError(f"there is no module {module}, in {Path.cwd()} or installed")
    return Path(spec.origin)


def _import_module(module: str, file: Path) -> ModuleType:
    projects.enter(Path.cwd())
    depth = module.count(".") + (file.name == "__init__.py")
    sources.watch_user(file.parents[depth - 1] if depth else file)
    return import_module(module)


def _run_file(path: Path) -> ModuleType:
    """Run a file as Python runs a script, but as a member of its package if it is in one."""
    file = path.resolve()
    root = file.parent
    while (root / "__init__.py").is_file():
        root = root.parent
    if root == file.parent and b"from ." in file.read_bytes():  # a package with no __init__.py
        root = Path.cwd() if Path.cwd() in root.parents else root.parent
    projects.enter(root, file.parent, Path.cwd())
    sources.watch_user(file.parent)

    package = ".".join(file.parent.relative_to(root).parts)
    name = f"{package}.{file.stem}" if package else f"_spanbench_user_{file.stem}"
    if package:
        import_module(package)
    loader = sources.SourceLoader(name, str(path.absolute()))
    spec = importlib.util.spec_from_file_location(name, file, loader=loader)
    assert spec is not None
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    projects.adopt(module)
    loader.exec_module(module)
    return module
