"""Put a 2D FNO's modes back in their places, on an axis with an odd number of points.

neuraloperator 2.0 centres the spectrum with `fftshift`, and undoes that with `fftshift` again. That
is its inverse only at even sizes. At odd ones every mode lands on its neighbour, so the layer is no
convolution, and what the network learns is of no use on an even grid.

On a coarser grid it also crops the weights evenly at both ends. From an even number of modes to an
odd one that is one too early, so each weight meets its neighbour's frequency.
"""

from __future__ import annotations

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from typing import Any

from spanbench.bench.models.interception import intercepting
from spanbench.bench.models.lazy import torch


def modes_in_order(dimension: int, weights: list[Any]) -> AbstractContextManager[Any]:
    """Within this context, `fftshift` of anything but a fresh spectrum is `ifftshift`.

    And a crop of one of the spectral `weights` keeps frequency 0 in the middle.
    """
    if dimension == 1:  # where the library shifts nothing
        return nullcontext()

    spectrum = None

    def call(function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
        nonlocal spectrum
        if function is torch.fft.fftshift and args[0] is not spectrum:
            function = torch.fft.ifftshift
        if function is torch.Tensor.__getitem__ and any(args[0] is each for each in weights):
            args = args[0], _centred(args[1], args[0].shape)
        result = function(*args, **kwargs)
        if function is torch.fft.rfftn:
            spectrum = result
        return result

    return intercepting(call)


def _centred(crop: tuple[slice, ...], shape: tuple[int, ...]) -> tuple[slice, ...]:
    """The axes are two of channels, and then the modes. The last has no negative frequencies."""
    centred = []
    for part, stored in zip(crop[2:-1], shape[2:-1], strict=True):
        kept = len(range(stored)[part])
        centred.append(slice(stored // 2 - kept // 2, stored // 2 - kept // 2 + kept))
    return (*crop[:2], *centred, crop[-1])
