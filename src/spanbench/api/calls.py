"""The call that made a page, written so that a reader knows it again."""

import inspect
import os
from collections.abc import Callable, Mapping
from typing import Any

from spanbench.data.datasets import Dataset
from spanbench.data.meshes import Meshes


def described_call(function: Callable[..., Any], arguments: Mapping[str, Any]) -> str:
    """With each argument that is not at its default. Data and models appear by their names."""
    shown = []
    for name, parameter in inspect.signature(function).parameters.items():
        value, default = arguments[name], parameter.default
        is_default = value is default or (type(value) is type(default) and value == default)
        if not is_default and name != "progress":
            shown.append(
                _described(value) if default is parameter.empty else f"{name}={_described(value)}"
            )
    return f"spanbench.{function.__name__}({', '.join(shown)})"


def _described(value: Any) -> str:
    if isinstance(value, Dataset | Meshes):
        return f"<{value.meta.get('space', 'data')}: {value.count:,} samples>"
    if isinstance(value, Mapping):
        return "{" + ", ".join(f"{key!r}: {_described(each)}" for key, each in value.items()) + "}"
    if isinstance(value, list | tuple):
        items = ", ".join(map(_described, value))
        return f"[{items}]" if isinstance(value, list) else f"({items})"
    if isinstance(value, os.PathLike):
        return repr(os.fspath(value))
    if isinstance(value, str | int | float | None):
        return repr(value)
    return getattr(value, "__name__", f"<{type(value).__name__}>")
