"""Learn which files are opened by libraries that do so in compiled code, out of Python's sight.

HDF5, NetCDF, safetensors, ONNX and TorchScript files are read in this way. Each library's entry
point is wrapped once the library is imported, and reports the file before it opens it.
"""

import functools
import inspect
from collections.abc import Callable
from types import ModuleType
from typing import Any

Report = Callable[[Any, str], None]  # takes the file, and a mode such as "r", "w" or "a"

# By module: the function or class that opens a file, and the name of its argument for the file.
OPENERS = {
    "h5py": ("File", "name"),
    "tables": ("open_file", "filename"),
    "netCDF4": ("Dataset", "filename"),
    "safetensors": ("safe_open", "filename"),
    "onnxruntime": ("InferenceSession", "path_or_bytes"),
    "torch.jit": ("load", "f"),
}


def wrap_opener(module: ModuleType, report: Report) -> None:
    """From now on, `module` calls `report` for each file that it opens."""
    name, keyword = OPENERS[module.__name__]
    opener = getattr(module, name, None)
    has_mode = module.__name__ in ("h5py", "tables", "netCDF4")

    def reporting(function: Callable[..., Any], skipped: int = 0) -> Callable[..., Any]:
        @functools.wraps(function)
        def wrapper(*arguments: Any, **options: Any) -> Any:
            given = dict(zip([keyword, "mode"], arguments[skipped:], strict=False)) | options
            report(given.get(keyword), given.get("mode", "r") if has_mode else "r")
            return function(*arguments, **options)

        return wrapper

    if not callable(opener):  # a user's own module of the same name
        return
    if module.__name__ == "netCDF4":
        setattr(module, name, _stand_in(opener, reporting(opener)))
    elif inspect.isclass(opener) and inspect.isfunction(opener.__init__):
        opener.__init__ = reporting(opener.__init__, skipped=1)  # type: ignore[method-assign]
    else:
        setattr(module, name, reporting(opener))


def _stand_in(compiled: Any, create: Callable[..., Any]) -> type:
    """A class that acts as `compiled`, which cannot be changed, but whose calls go to `create`.

    Its instances are of the compiled class itself, since netCDF4 fails to close a subclass's.
    """

    class StandIn(type):
        def __call__(cls, *arguments: Any, **options: Any) -> Any:
            return (create if cls is made else super().__call__)(*arguments, **options)

        def __instancecheck__(cls, value: Any) -> bool:
            return isinstance(value, compiled) if cls is made else super().__instancecheck__(value)

    made = StandIn(compiled.__name__, (compiled,), {"__module__": "netCDF4"})
    return made
