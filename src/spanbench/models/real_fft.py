"""Make a GPU's inverse real FFT give the CPU's answer.

neuraloperator 2.0 hands `irfftn` a spectrum whose zero and Nyquist modes have imaginary parts. The
CPU ignores them, and cuFFT's result for such input is not defined.
"""

from __future__ import annotations

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from typing import Any

from spanbench.models.interception import intercepting
from spanbench.models.lazy import torch


def hermitian_irfftn(device: torch.device) -> AbstractContextManager[Any]:
    """Within this context, `torch.fft.irfftn` on a GPU is `defined_irfftn`."""
    if device.type == "cpu":
        return nullcontext()

    def call(function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
        chosen = defined_irfftn if function is torch.fft.irfftn else function
        return chosen(*args, **kwargs)

    return intercepting(call)


def defined_irfftn(
    spectrum: torch.Tensor, s: Any = None, dim: Any = None, norm: str | None = None
) -> torch.Tensor:
    """Complex transforms along all axes but the last, then a real one of a valid spectrum."""
    if dim is None:
        dim = range(-len(s) if s else -spectrum.ndim, 0)
    *others, last = dim
    size = s[-1] if s else 2 * (spectrum.shape[last] - 1)
    if others:
        spectrum = torch.fft.ifftn(spectrum, s[:-1] if s else None, others, norm)
    spectrum = spectrum.movedim(last, -1)
    mode = torch.arange(spectrum.shape[-1], device=spectrum.device)
    valid = torch.complex(spectrum.real, spectrum.imag * ((mode > 0) & (2 * mode != size)))
    return torch.fft.irfft(valid, size, norm=norm).movedim(-1, last)
