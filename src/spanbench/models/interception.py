"""Change which torch functions a library's module calls, without a copy of its code."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import Any

from spanbench.models.lazy import torch


def intercepting(call: Callable[..., Any]) -> AbstractContextManager[Any]:
    """Within this context, each `function(...)` of torch becomes `call(function, ...)`."""

    class Mode(torch.overrides.TorchFunctionMode):
        def __torch_function__(
            self, function: Callable[..., Any], types: Any, args: Any = (), kwargs: Any = None
        ) -> Any:
            return call(function, *args, **(kwargs or {}))

    return Mode()
