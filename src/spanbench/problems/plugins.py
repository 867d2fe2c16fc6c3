"""Functions that users name as `file.py:function`."""

import importlib.util
import inspect
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

from spanbench.errors import InputError


def locate(source: str) -> tuple[Path, str]:
    file, _, name = source.rpartition(":")
    if not file.endswith(".py") or not name.isidentifier():
        raise InputError(f"expected FILE.py:FUNCTION, got {source!r}")
    if not Path(file).is_file():
        raise InputError(f"there is no file {file} in {Path.cwd()}")
    return Path(file), name


def load(source: str) -> Callable[..., Any]:
    """Import the file as Python would run it, with its own folder on the path."""
    path, name = locate(source)
    spec = importlib.util.spec_from_file_location(f"_spanbench_user_{path.stem}", path)
    assert spec is not None and spec.loader is not None
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    sys.path.append(str(path.resolve().parent))
    try:
        spec.loader.exec_module(module)
    except Exception as error:
        raise InputError(f"{path} does not import: {type(error).__name__}: {error}") from error
    function = getattr(module, name, None)
    if not callable(function):
        found = [key for key, value in vars(module).items() if inspect.isfunction(value)]
        raise InputError(f"{path} has no function {name!r}; it has: {', '.join(found) or 'none'}")
    return function


def call(function: Callable[..., Any], *arguments: Any, **offered: Any) -> Any:
    """Call `function`, adding those of the `offered` keywords that it names."""
    named = list(inspect.signature(function).parameters)[len(arguments) :]
    return function(*arguments, **{key: offered[key] for key in offered if key in named})
