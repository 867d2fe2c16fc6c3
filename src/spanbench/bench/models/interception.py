"""Change which torch functions a library's module calls, without a copy of its code."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import AbstractContextManager
from functools import cache
from typing import Any

from spanbench.bench.models.lazy import torch


def intercepting(call: Callable[..., Any]) -> AbstractContextManager[Any]:
    """Within this context, each `function(...)` of torch becomes `call(function, ...)`."""
    return _mode()(call)


@cache
def _mode() -> type:
    """Made once: a class is freed late, and would keep alive the tensors that `call` holds."""

    class Mode(torch.overrides.TorchFunctionMode):
        def __init__(self, call: Callable[..., Any]) -> None:
            super().__init__()
            self.call = call

        def __torch_function__(
            self, function: Callable[..., Any], types: Any, args: Any = (), kwargs: Any = None
        ) -> Any:
            return self.call(function, *args, **(kwargs or {}))

    return Mode
