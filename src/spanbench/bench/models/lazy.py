"""`torch`, imported on first use, so that planning can read the models' declarations quickly."""

from importlib import import_module
from types import ModuleType
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import torch
else:

    class _Deferred(ModuleType):
        def __getattr__(self, name: str) -> Any:
            value = getattr(import_module("torch"), name)
            setattr(self, name, value)
            return value

    torch = _Deferred("deferred torch")

__all__ = ["torch"]
