"""Put a 2D FNO's modes back in their places, on an axis with an odd number of points.

neuraloperator 2.0 centres the spectrum with `fftshift`, and undoes that with `fftshift` again. That
is its inverse only at even sizes. At odd ones every mode lands on its neighbour, so the layer is no
convolution, and what the network learns is of no use on an even grid.
"""

from __future__ import annotations

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from typing import Any

from spanbench.models.lazy import torch


def modes_in_order(dimension: int) -> AbstractContextManager[Any]:
    """Within this context, `fftshift` of anything but a fresh spectrum is `ifftshift`."""
    if dimension == 1:  # where the library shifts nothing
        return nullcontext()

    class Mode(torch.overrides.TorchFunctionMode):
        spectrum = None

        def __torch_function__(
            self, function: Callable[..., Any], types: Any, args: Any = (), kwargs: Any = None
        ) -> Any:
            if function is torch.fft.fftshift and args[0] is not self.spectrum:
                function = torch.fft.ifftshift
            result = function(*args, **(kwargs or {}))
            if function is torch.fft.rfftn:
                self.spectrum = result
            return result

    return Mode()
