"""What to call, for each kind of model that a user may have: function, estimator or module."""

import inspect
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from spanbench.data.datasets import Dataset
from spanbench.data.layouts import COORDINATES
from spanbench.errors import InputError

_BATCH_VALUES = 2**19
_BATCH_SAMPLES = 1000


@dataclass(frozen=True)
class Cast:
    """Makes a copy in the kind of array that a model takes: NumPy's, or torch's on a device."""

    dtype: Any = np.float64
    device: Any = None

    def __call__(self, values: Any) -> Any:
        if self.device is None:
            return np.array(values, self.dtype, order="C")
        torch = sys.modules["torch"]
        tensor = values if torch.is_tensor(values) else torch.from_numpy(np.array(values))
        return tensor.to(self.device, self.dtype, copy=True).contiguous()

    def __str__(self) -> str:
        if self.device is None:
            return f"{np.dtype(self.dtype)} arrays"
        return f"{str(self.dtype).removeprefix('torch.')} tensors on {self.device}"


@dataclass(frozen=True)
class Callee:
    function: Callable[..., Any]
    casts: list[Cast]  # to try, the likeliest first
    arguments: dict[str, bool]  # the names of those after the first, and whether each is required
    is_module: bool = False
    modules: list[Any] = field(default_factory=list)  # that must be in eval mode
    fixed_batch: int = 0  # the one size that an exported program takes
    # What the user has stated, as attributes of the model.
    axes: tuple[str, ...] = ()
    any_grid: bool | None = None

    def takes_points(self, like: Dataset) -> bool:
        """Any other argument that it needs must be a parameter of the data."""
        needed = [n for n, is_required in self.arguments.items() if is_required]
        needed = [name for name in needed if name not in like.parameters]
        if needed and (needed != list(self.arguments)[:1] or needed[0] not in COORDINATES):
            raise InputError(
                f"the model needs the argument `{needed[-1]}`. Beside the input, it can be given "
                "the points, as `grid` or `x`, and the data's `parameters`, by their names"
            )
        return bool(needed)

    def batch_size(self, values: int) -> int:
        return self.fixed_batch or int(np.clip(_BATCH_VALUES // values, 2, _BATCH_SAMPLES))

    @contextmanager
    def running(self) -> Iterator[None]:
        """In eval mode, which is then undone."""
        parts = [part for module in self.modules for part in module.modules()]
        training = [part for part in parts if getattr(part, "training", False)]
        resting = [part for part in parts if not getattr(part, "training", True)]
        for module in self.modules if training else ():
            with suppress(NotImplementedError):  # an exported program has no modes
                module.eval()
        try:
            yield
        finally:
            for module in self.modules if training else ():
                with suppress(NotImplementedError):
                    module.train()
            for part in resting if training else ():
                part.training = False


def callee_of(model: Any, *, by_forward: bool = False) -> Callee:
    """A `predict` method comes before `forward`, unless that is what is being trained."""
    torch, function = sys.modules.get("torch"), model
    if torch and type(model).__name__ == "ExportedProgram":
        function = model.module()
    is_module = bool(torch and isinstance(function, torch.nn.Module))
    if hasattr(function, "predict") and not by_forward:
        function, is_module = function.predict, False
    if not callable(function):
        raise InputError(
            "expected a function predict(f), an object with a predict method or a torch module, "
            f"but got {type(model).__name__}"
        )
    modules = _modules_in(torch, getattr(function, "__self__", function)) if torch else []
    casts = ([] if is_module else [Cast()]) + (tensor_casts(modules) if torch else [])
    arguments = arguments_of(function.forward if is_module else function)
    fixed_batch = _fixed_batch(torch, function) if torch else 0
    if type(model).__module__.startswith("deepxde."):
        function, arguments = _with_points_beside(function), {"x": True}
    if torch:
        function = _sparing_gradients(torch, function)
    return Callee(function, casts, arguments, is_module, modules, fixed_batch, **stated_by(model))


def stated_by(model: Any) -> dict[str, Any]:
    """A model may have an `axes` that means something else; ours is a text that names `sample`."""
    axes, any_grid = getattr(model, "axes", None), getattr(model, "any_grid", None)
    names = axes.replace(" ", "").split(",") if isinstance(axes, str) and "sample" in axes else ()
    return {"axes": tuple(names), "any_grid": any_grid}


def arguments_of(function: Any) -> dict[str, bool]:
    if hasattr(function, "schema"):  # TorchScript, whose first is `self`
        return {a.name: not a.has_default_value() for a in function.schema.arguments[2:]}
    try:
        _, *others = inspect.signature(function).parameters.values()
    except ValueError:  # a built-in function has no signature
        return {}
    named = [each for each in others if each.kind not in (each.VAR_POSITIONAL, each.VAR_KEYWORD)]
    return {each.name: each.default is each.empty for each in named}


def tensor_casts(modules: list[Any]) -> list[Cast]:
    """The type and the device of the weights. A frozen script shows none, so others follow."""
    torch = sys.modules["torch"]
    tensors = [tensor for module in modules for tensor in (*module.parameters(), *module.buffers())]
    weights = [tensor for tensor in tensors if tensor.is_floating_point() or tensor.is_complex()]
    devices = [weight.device for weight in weights[:1]] or [torch.device("cpu")]
    if not weights and torch.cuda.is_available():
        devices.append(torch.device("cuda"))
    types = [*(weight.dtype.to_real() for weight in weights[:1]), torch.float32, torch.float64]
    return [Cast(dtype, device) for device in devices for dtype in dict.fromkeys(types)]


def is_out_of_memory(error: BaseException) -> bool:
    """NumPy has an exception for that. torch and JAX say it in words."""
    words = ("out of memory", "allocate memory", "resource_exhausted")
    return isinstance(error, MemoryError) or any(word in str(error).lower() for word in words)


def _modules_in(torch: Any, owner: Any) -> list[Any]:
    """The module itself, or those that a wrapper holds."""
    if isinstance(owner, torch.nn.Module):
        return [owner]
    return [
        part
        for part in getattr(owner, "__dict__", {}).values()
        if isinstance(part, torch.nn.Module)
    ]


def _fixed_batch(torch: Any, function: Any) -> int:
    """An exported program takes only its example's batch, unless that was declared dynamic."""
    is_graph = isinstance(function, torch.fx.GraphModule)
    for node in function.graph.nodes if is_graph else ():
        if node.op == "placeholder" and "val" in node.meta:
            size = node.meta["val"].shape[0]
            return size if isinstance(size, int) else 0
    return 0


def _with_points_beside(function: Callable[..., Any]) -> Callable[..., Any]:
    """deepxde's operators take one pair."""
    return lambda f, x: function((f, x))


def _sparing_gradients(torch: Any, function: Callable[..., Any]) -> Callable[..., Any]:
    """They would keep every activation in memory. Some modules take derivatives, and need them."""
    is_needed = False

    def call(*arguments: Any, **named: Any) -> Any:
        nonlocal is_needed
        try:
            with torch.set_grad_enabled(is_needed):
                return function(*arguments, **named)
        except RuntimeError as error:
            if is_needed or "grad" not in str(error):
                raise
            is_needed = True
            return call(*arguments, **named)

    return call
