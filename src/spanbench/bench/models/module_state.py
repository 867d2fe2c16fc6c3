"""All the state of a user's module as plain arrays, with no pickle.

The tensors of its `state_dict` keep their names. Everything else, such as a tensor kept as a plain
attribute, is described by a JSON tree in `state/tree`, whose arrays are `state/0`, `state/1`, ...
What the tree cannot describe, such as a function, is left as the module was built.
"""

from __future__ import annotations

import json
from enum import Enum
from functools import cache
from types import FunctionType, MethodType, ModuleType
from typing import Any

import numpy as np

from spanbench.bench.models.base import Weights
from spanbench.bench.models.lazy import torch
from spanbench.bench.models.network import copied, tensors_of

_MAX_DEPTH = 6
_CONTAINERS = {"list": list, "tuple": tuple}


def capture(module: torch.nn.Module) -> Weights:
    named, arrays = tensors_of(module), list[np.ndarray]()
    extra = {name: value for name, value in module.state_dict().items() if name not in named}
    tree = {
        "extra": _encode_all(extra, arrays),
        "types": {name: str(tensor.dtype) for name, tensor in named.items()},
        "attributes": {n: _encode_all(_attributes(m), arrays) for n, m in module.named_modules()},
    }
    weights = {name: copied(tensor) for name, tensor in named.items()}
    weights |= {f"state/{index}": array for index, array in enumerate(arrays)}
    return weights | {"state/tree": np.array(json.dumps(tree).encode())}


def restore(module: torch.nn.Module, weights: Weights, device: torch.device) -> None:
    """The first release stored the `state_dict`'s tensors alone, and no tree."""
    tree = json.loads(weights["state/tree"].item()) if "state/tree" in weights else {}
    decoder, parts = _Decoder(weights, device), dict(module.named_modules())
    state = {
        name: decoder.tensor(name, tree.get("types", {}).get(name))
        for name in weights
        if not name.startswith("state/")
    }
    for name, tensor in state.items():  # a buffer may have started as None, or in another shape
        path, _, leaf = name.rpartition(".")
        if path in parts and leaf in parts[path]._buffers:
            setattr(parts[path], leaf, _unless_equal(tensor, getattr(parts[path], leaf)))
    built = module.state_dict()
    extra = {name: value for name, value in built.items() if not torch.is_tensor(value)}
    module.load_state_dict(extra | decoder.all(tree.get("extra", {}), extra) | state)
    for path, part in parts.items():
        nodes = tree.get("attributes", {}).get(path, {})
        for name, value in decoder.all(nodes, _attributes(part)).items():
            (part._buffers if name in part._buffers else vars(part))[name] = value


def move(thing: Any, device: torch.device, depth: int = 0) -> Any:
    """`Module.to`, and also the tensors that it leaves behind: in attributes, and in their own."""
    if torch.is_tensor(thing):
        return thing.to(device)
    if isinstance(thing, torch.nn.Module) and depth <= _MAX_DEPTH:
        for part in thing.to(device).modules():
            vars(part).update(move(_plain_attributes(part), device, depth + 1))
    elif depth > _MAX_DEPTH or isinstance(thing, type | ModuleType | Enum | FunctionType):
        pass
    elif type(thing) is tuple:
        return tuple(move(item, device, depth + 1) for item in thing)
    elif type(thing) in (list, dict):  # in place, since it may be shared
        for key in range(len(thing)) if type(thing) is list else list(thing):
            thing[key] = move(thing[key], device, depth + 1)
    elif hasattr(thing, "__dict__"):  # a normalizer, for instance
        move(vars(thing), device, depth + 1)
    return thing


def forget_training(module: torch.nn.Module) -> None:
    """A user's `build` may give the same module, or the same layers, every time it is called.

    Each part that was met before is put back as it was then, so that no run inherits from another.
    """
    first_seen = _first_seen()
    for part in module.modules():
        attributes, buffers = first_seen.setdefault(
            part, (_plain_attributes(part), {**part._buffers})
        )
        vars(part).update(attributes)
        part._buffers.update(buffers)
    for tensor in [*module.parameters(), *module.buffers()]:
        if not torch.nn.parameter.is_lazy(tensor):
            tensor.data = first_seen.setdefault(tensor, tensor.detach().clone()).clone()
            tensor.grad = None


@cache
def _first_seen() -> Any:
    from torch.utils.weak import WeakIdKeyDictionary

    return WeakIdKeyDictionary()


def _plain_attributes(module: torch.nn.Module) -> dict[str, Any]:
    torchs_own = vars(torch.nn.Module())
    return {name: value for name, value in vars(module).items() if name not in torchs_own}


def _attributes(module: torch.nn.Module) -> dict[str, Any]:
    """What the `state_dict` leaves out."""
    unsaved = {name: module._buffers.get(name) for name in module._non_persistent_buffers_set}
    return _plain_attributes(module) | unsaved


def _encode_all(values: dict[str, Any], arrays: list[np.ndarray], depth: int = 0) -> dict[str, Any]:
    nodes = {name: _encode(value, arrays, depth) for name, value in values.items()}
    return {name: node for name, node in nodes.items() if node}


def _encode(value: Any, arrays: list[np.ndarray], depth: int) -> list[Any] | None:
    """[kind, content], or None for what is not data."""
    if depth > _MAX_DEPTH or isinstance(value, torch.nn.Parameter | Enum | ModuleType):
        return None
    if torch.is_tensor(value) and value.layout == torch.strided:
        arrays.append(copied(value))
        return ["tensor", [f"state/{len(arrays) - 1}", str(value.dtype)]]
    if isinstance(value, np.ndarray | np.generic) and value.dtype.kind in "biufc":
        arrays.append(np.array(value))
        return ["array" if isinstance(value, np.ndarray) else "number", f"state/{len(arrays) - 1}"]
    if value is None or type(value) in (bool, int, float, str):
        return ["value", value]
    if type(value) in (list, tuple):
        items = [_encode(item, arrays, depth + 1) for item in value]
        return [type(value).__name__, items] if all(items) else None
    if type(value) is dict:
        pairs = _encode(list(value.items()), arrays, depth)
        return ["dict", pairs] if pairs else None
    is_object = hasattr(value, "__dict__") and not isinstance(
        value, type | FunctionType | MethodType
    )
    if depth == 0 and is_object and not isinstance(value, torch.nn.Module):  # such as a scaler
        return ["object", _encode_all(vars(value), arrays, depth + 1)]
    return None


class _Decoder:
    def __init__(self, weights: Weights, device: torch.device) -> None:
        self.weights, self.device = weights, device

    def all(self, nodes: dict[str, Any], built: dict[str, Any]) -> dict[str, Any]:
        return {name: self.one(node, built.get(name)) for name, node in nodes.items()}

    def one(self, node: list[Any], built: Any = None) -> Any:
        """`built` is what the new module has in this place."""
        kind, content = node
        if kind == "tensor":
            return _unless_equal(self.tensor(*content), built)
        if kind in ("array", "number"):
            return self.weights[content].copy() if kind == "array" else self.weights[content][()]
        if kind in _CONTAINERS:
            return _CONTAINERS[kind](map(self.one, content))
        if kind == "dict":
            return dict(self.one(content))
        if kind == "object":
            if hasattr(built, "__dict__"):
                vars(built).update(self.all(content, vars(built)))
            return built
        return content

    def tensor(self, name: str, dtype: str | None) -> torch.Tensor:
        kind = getattr(torch, dtype.removeprefix("torch.")) if dtype else None
        return torch.tensor(self.weights[name], dtype=kind, device=self.device)


def _unless_equal(stored: torch.Tensor, built: Any) -> torch.Tensor:
    """An unchanged tensor stays the same object, which others may share or take gradients of."""
    alike = torch.is_tensor(built) and (built.dtype, built.device) == (stored.dtype, stored.device)
    return built if alike and built.is_leaf and torch.equal(built, stored) else stored
