"""Put a 2D FNO's modes back in their places, on an axis with an odd number of points.

neuraloperator 2.0 centres the spectrum with `fftshift`, and undoes that with `fftshift` again. That
is its inverse only at even sizes. At odd ones every mode lands on its neighbour, so the layer is no
convolution, and what the network learns is of no use on an even grid.
"""

from __future__ import annotations

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from typing import Any

from spanbench.models.interception import intercepting
from spanbench.models.lazy import torch


def modes_in_order(dimension: int) -> AbstractContextManager[Any]:
    """Within this context, `fftshift` of anything but a fresh spectrum is `ifftshift`."""
    if dimension == 1:  # where the library shifts nothing
        return nullcontext()

    spectrum = None

    def call(function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
        nonlocal spectrum
        if function is torch.fft.fftshift and args[0] is not spectrum:
            function = torch.fft.ifftshift
        result = function(*args, **kwargs)
        if function is torch.fft.rfftn:
            spectrum = result
        return result

    return intercepting(call)
