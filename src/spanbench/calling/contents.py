"""What a model holds: the torch modules and the fitted arrays that can be reached from it.

A model may be a function that uses a network from its closure or a global, a `partial`, or an
object that keeps its parts in attributes, lists and dicts.
"""

import gc
import hashlib
import sys
from collections.abc import Iterator
from functools import partial
from itertools import islice
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any

import numpy as np

# Their functions and classes keep no model of a user's in a global.
_LIBRARIES = {"numpy", "scipy", "pandas", "sklearn", "torch", "jax", "matplotlib", "spanbench"}
_LIBRARIES |= sys.stdlib_module_names
# Their objects hold data or tools, and no weights.
_OPAQUE = {"pandas", "matplotlib", "logging", "threading", "concurrent", "spanbench", "_pytest"}
_PLAIN = (str, bytes, int, float, complex, type(None))
_MOST_ITEMS = 10_000  # a longer list holds data
_MOST_OBJECTS = 500_000


def contents(model: Any) -> Iterator[Any]:
    """The model and each object that it refers to, once each, in an order that is repeatable."""
    waiting = [model]
    seen: dict[int, Any] = {}
    while waiting and len(seen) < _MOST_OBJECTS:
        thing = waiting.pop()
        if id(thing) not in seen and type(thing) not in _PLAIN:
            seen[id(thing)] = thing  # kept, so that its id is not used again
            yield thing
            waiting += reversed(_referred_to(thing))


def outermost_modules(things: list[Any]) -> list[Any]:
    """The torch modules among `things` that are no part of another."""
    modules = [thing for thing in things if _is_torch(thing, "Module")]
    inner = {id(part) for module in modules for part in module.children()}
    return [module for module in modules if id(module) not in inner]


def weights_digest(model: Any) -> str | None:
    """A SHA-256 of the torch weights and fitted arrays that can be reached from `model`.

    It is None if there are none, as for a formula or a model that another process runs.
    """
    things = list(contents(model))
    modules = outermost_modules(things)
    # A module's plain attributes hold caches, which change as it runs.
    inside = {id(thing) for module in modules for thing in contents(module)}
    arrays = [value for module in modules for value in module.state_dict().values()]
    arrays += [thing for thing in things if id(thing) not in inside]
    digest, is_empty = hashlib.sha256(), True
    for array in (numbers for thing in arrays for numbers in _numbers_in(thing)):
        digest.update(f"{array.dtype}{array.shape}".encode())
        digest.update(np.ascontiguousarray(array).tobytes())
        is_empty = False
    return None if is_empty else digest.hexdigest()


def _numbers_in(thing: Any) -> list[np.ndarray]:
    if _is_torch(thing, "Tensor"):
        torch = sys.modules["torch"]
        if torch.nn.parameter.is_lazy(thing) or thing.is_meta:
            return []
        tensor = thing.dequantize() if thing.is_quantized else thing.to_dense()
        return [(tensor.float() if tensor.dtype == torch.bfloat16 else tensor).numpy(force=True)]
    if _package(type(thing)) in ("jax", "jaxlib") and hasattr(thing, "__array__"):
        return [np.asarray(thing)] if thing.dtype.kind in "biufc" else []
    if not isinstance(thing, np.ndarray | np.generic) or thing.dtype.hasobject:
        return []
    array: Any = np.asarray(thing)  # the bytes between the fields of a record are arbitrary
    return [array[name] for name in array.dtype.names] if array.dtype.names else [array]


def _referred_to(thing: Any) -> list[Any]:
    kind = type(thing)
    if issubclass(kind, np.ndarray):
        return list(thing.flat[:_MOST_ITEMS]) if thing.dtype == object else []
    if _is_torch(thing, "Tensor") or issubclass(kind, ModuleType) or _package(kind) in _OPAQUE:
        return []
    if issubclass(kind, type):
        is_users = _package(thing) not in _LIBRARIES
        return [*vars(thing).values(), *thing.__bases__] if is_users else []
    if kind is FunctionType:
        return _used_by(thing)
    if kind is MethodType:
        return [thing.__self__, thing.__func__]
    if issubclass(kind, partial):
        return [thing.func, *thing.args, *thing.keywords.values()]
    if issubclass(kind, dict | list | tuple):
        return list(islice(dict.values(thing) if issubclass(kind, dict) else thing, _MOST_ITEMS))
    if kind.__name__ in ("_lru_cache_wrapper", "staticmethod", "classmethod", "property"):
        return gc.get_referents(thing)
    return [*_attributes(thing), kind]


def _attributes(thing: Any) -> list[Any]:
    kind = type(thing)
    if _package(kind) == "sklearn" and not hasattr(thing, "__dict__"):  # compiled, as a tree is
        return [thing.__getstate__()]
    slots = [name for base in kind.__mro__ for name in vars(base).get("__slots__", ())]
    named = [getattr(thing, name, None) for name in slots if not name.startswith("__")]
    return [*getattr(thing, "__dict__", {}).values(), *named]


def _used_by(function: FunctionType) -> list[Any]:
    """Its closure, its defaults, and the globals that it names, also as `module.name`."""
    used = [value for cell in function.__closure__ or () for value in gc.get_referents(cell)]
    used += [function.__defaults__, function.__kwdefaults__, *vars(function).values()]
    if function.__globals__.get("__name__", "").partition(".")[0] in _LIBRARIES:
        return used
    names = _names_in(function.__code__)
    used += [function.__globals__[name] for name in names if name in function.__globals__]
    for module in [each for each in used if isinstance(each, ModuleType)]:
        if module.__name__.partition(".")[0] not in _LIBRARIES:
            used += [vars(module)[name] for name in names if name in vars(module)]
    return used


def _names_in(code: CodeType) -> list[str]:
    inner = [each for each in code.co_consts if isinstance(each, CodeType)]
    return [*code.co_names, *(name for each in inner for name in _names_in(each))]


def _package(kind: type) -> str:
    return str(kind.__module__).partition(".")[0]


def _is_torch(thing: Any, name: str) -> bool:
    """Whether it is a torch "Module" or "Tensor". If torch is not imported yet, nothing is."""
    torch = sys.modules.get("torch")
    if torch is None:
        return False
    return issubclass(type(thing), torch.nn.Module if name == "Module" else torch.Tensor)
