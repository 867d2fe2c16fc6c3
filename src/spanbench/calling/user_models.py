"""What to call, for each kind of model that a user may have: function, estimator or module."""

import io
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stdout, suppress
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from spanbench.calling.arguments import Argument, Signature
from spanbench.calling.contents import contents, outermost_modules
from spanbench.errors import InputError

_BATCH_VALUES = 2**19
_BATCH_SAMPLES = 1000
_STATISTICS = ("running_mean", "running_var", "num_batches_tracked")  # of a normalizing layer
_ONNX_TYPES = {"tensor(double)": np.float64, "tensor(float16)": np.float16}


@dataclass(frozen=True)
class ArrayType:
    """The kind of array that a model takes: NumPy's, or torch's on a device."""

    dtype: Any = np.float64
    device: Any = None

    def copy_of(self, values: Any) -> Any:
        if self.device is None:
            return np.array(values, self.dtype, order="C")
        torch = sys.modules["torch"]
        tensor = values if torch.is_tensor(values) else torch.from_numpy(np.array(values))
        return tensor.to(self.device, self.dtype, copy=True).contiguous()

    def parameter(self, values: np.ndarray) -> Any:
        """Text stays text, and whole numbers stay integers except in a tensor."""
        keeps_type = values.dtype.kind == "U" or (values.dtype.kind == "i" and self.device is None)
        return values.copy() if keeps_type else self.copy_of(values)

    def __str__(self) -> str:
        if self.device is None:
            return f"{np.dtype(self.dtype)} arrays"
        return f"{str(self.dtype).removeprefix('torch.')} tensors on {self.device}"


@dataclass(frozen=True)
class UserModel:
    """A user's model as a function, with what can be learned of it before it is called."""

    function: Callable[..., Any]
    array_types: list[ArrayType]  # to try, the likeliest first
    signature: Signature
    is_module: bool = False
    is_estimator: bool = False  # it has `fit`, so it may take and give flat rows
    modules: list[Any] = field(default_factory=list)  # that must be in eval mode
    fixed_batch: int = 0  # the one size that an exported program takes
    columns: tuple[str, ...] = ()  # of the DataFrame that an estimator was fitted on
    # What the user has stated, as attributes of the model.
    axes: tuple[str, ...] = ()
    any_grid: bool | None = None

    @classmethod
    def of(cls, model: Any, *, by_forward: bool = False) -> "UserModel":
        """A `predict` method comes before `forward`, unless that is what is being trained."""
        torch = sys.modules.get("torch")
        function, signature = _function_of(model, by_forward=by_forward)
        owner, held = getattr(function, "__self__", function), list(contents(function))
        modules = outermost_modules(held)
        is_module = bool(torch and isinstance(function, torch.nn.Module))
        if _is_onnx(model):
            array_types = [ArrayType(_ONNX_TYPES.get(model.get_inputs()[0].type, np.float32))]
        else:
            array_types = [] if is_module else [ArrayType()]
            array_types += tensor_types(modules) if torch else []
            array_types += [ArrayType(np.float32)] if any(map(_is_onnx, held)) else []
        return cls(
            _sparing_gradients(torch, function) if torch else function,
            array_types,
            signature,
            is_module,
            hasattr(owner, "fit") or hasattr(model, "predict_values"),
            modules,
            max(map(_fixed_batch, [*modules, *filter(_is_onnx, held)]), default=0),
            tuple(map(str, getattr(owner, "feature_names_in_", ()))),
            _stated_axes(model),
            getattr(model, "any_grid", None),
        )

    def batch_size(self, values: int) -> int:
        """For samples that have this many values each."""
        return self.fixed_batch or int(np.clip(_BATCH_VALUES // values, 2, _BATCH_SAMPLES))

    @contextmanager
    def in_eval_mode(self) -> Iterator[None]:
        """Afterwards each layer has its mode and statistics back, even if the model set them."""
        parts = [part for module in self.modules for part in module.modules()]
        modes = [(part, part.training) for part in parts if hasattr(part, "training")]
        statistics = [
            (buffer, buffer.clone())
            for part in parts
            for name, buffer in part.named_buffers(recurse=False)
            if name in _STATISTICS and not sys.modules["torch"].nn.parameter.is_lazy(buffer)
        ]
        switched = [
            (module, getattr(module, "training", False))
            for module in self.modules
            if any(getattr(part, "training", False) for part in module.modules())
        ]
        try:
            for module, _ in switched:
                with suppress(NotImplementedError):  # an exported program has no modes
                    module.eval()
            yield
        finally:
            for module, was_training in switched:
                with suppress(NotImplementedError):
                    module.train(was_training)
            for part, was_training in modes:
                if part.training != was_training:
                    part.training = was_training
            for buffer, saved in statistics:
                if not buffer.equal(saved):
                    buffer.data.copy_(saved)


def tensor_types(modules: list[Any]) -> list[ArrayType]:
    """The type and the device of the weights. A frozen script shows none, so others follow."""
    torch = sys.modules["torch"]
    tensors = [tensor for module in modules for tensor in module.parameters()]
    tensors += [tensor for module in modules for tensor in module.buffers()]
    weights = [tensor for tensor in tensors if tensor.is_floating_point() or tensor.is_complex()]
    devices = [weight.device for weight in weights[:1]] or [torch.device("cpu")]
    if not weights and torch.cuda.is_available():
        devices.append(torch.device("cuda"))
    types = [*(weight.dtype.to_real() for weight in weights[:1]), torch.float32, torch.float64]
    return [ArrayType(dtype, device) for device in devices for dtype in dict.fromkeys(types)]


def _function_of(model: Any, *, by_forward: bool) -> tuple[Callable[..., Any], Signature]:
    torch, function = sys.modules.get("torch"), model
    if torch and type(model).__name__ == "ExportedProgram":
        function = model.module()
    elif _is_onnx(model):
        names = [each.name for each in model.get_inputs()]
        return _session_as_function(model, names), Signature(tuple(map(Argument, names)))
    elif hasattr(model, "predict_values"):
        return _quietly(model.predict_values), Signature((Argument("table"),))
    elif hasattr(model, "predict") and not by_forward:
        function = model.predict
    if not callable(function):
        raise InputError(
            "expected a function predict(f), an object with a predict method or a torch module, "
            f"but got {type(model).__name__}"
        )
    if type(model).__module__.startswith("deepxde."):  # its operators take one pair
        return lambda f, x: function((f, x)), Signature((Argument("f"), Argument("x")))
    if torch and isinstance(function, torch.nn.Module):
        return function, Signature.of(getattr(function, "_orig_mod", function).forward)
    return function, Signature.of(function)


def _stated_axes(model: Any) -> tuple[str, ...]:
    """A model may have an `axes` that means something else; ours is a text that names `sample`."""
    axes = getattr(model, "axes", None)
    is_ours = isinstance(axes, str) and "sample" in axes
    return tuple(str(axes).replace(" ", "").split(",")) if is_ours else ()


def _is_onnx(thing: Any) -> bool:
    return type(thing).__name__ == "InferenceSession" and hasattr(thing, "get_inputs")


def _session_as_function(session: Any, names: list[str]) -> Callable[..., Any]:
    def run(*inputs: np.ndarray) -> Any:
        outputs = session.run(None, dict(zip(names, inputs, strict=True)))
        return outputs[0] if len(outputs) == 1 else tuple(outputs)

    return run


def _quietly(predict: Callable[[np.ndarray], Any]) -> Callable[[np.ndarray], Any]:
    """An SMT surrogate prints a report on every call."""

    def call(table: np.ndarray) -> Any:
        with redirect_stdout(io.StringIO()):
            return predict(table)

    return call


def _fixed_batch(program: Any) -> int:
    """An exported program takes only its example's batch, unless that was declared dynamic."""
    if _is_onnx(program):
        shapes = [each.shape for each in program.get_inputs()]
    elif isinstance(program, sys.modules["torch"].fx.GraphModule):
        inputs = [node.meta for node in program.graph.nodes if node.op == "placeholder"]
        shapes = [each["val"].shape for each in inputs if "val" in each]
    else:
        shapes = []
    return shapes[0][0] if shapes and shapes[0] and isinstance(shapes[0][0], int) else 0


def _sparing_gradients(torch: Any, function: Callable[..., Any]) -> Callable[..., Any]:
    """Gradients keep every activation in memory, so they are on only if the model needs them."""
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
