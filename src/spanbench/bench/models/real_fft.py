"""Make a GPU's inverse real FFT give the CPU's answer.

neuraloperator 2.0 hands `irfftn` a spectrum whose zero and Nyquist modes have imaginary parts. The
CPU ignores them, and cuFFT's result for such input is not defined.
"""

from __future__ import annotations

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from typing import Any

from spanbench.bench.models.interception import intercepting
from spanbench.bench.models.lazy import torch


def hermitian_irfftn(device: torch.device) -> AbstractContextManager[Any]:
    """Within this context, each inverse real FFT on a GPU is `defined_irfftn`."""
    if device.type == "cpu":
        return nullcontext()
    defined: dict[Any, Callable[..., torch.Tensor]] = {
        torch.fft.irfftn: defined_irfftn,
        torch.fft.irfft2: _defined_irfft2,
        torch.fft.irfft: _defined_irfft,
    }
    return intercepting(
        lambda function, /, *args, **named: defined.get(function, function)(*args, **named)
    )


def _defined_irfft(
    input: torch.Tensor, n: int | None = None, dim: int = -1, norm: str | None = None
) -> torch.Tensor:
    return defined_irfftn(input, n, dim, norm)


def _defined_irfft2(
    input: torch.Tensor, s: Any = None, dim: Any = (-2, -1), norm: str | None = None
) -> torch.Tensor:
    return defined_irfftn(input, s, dim, norm)


def defined_irfftn(
    input: torch.Tensor, s: Any = None, dim: Any = None, norm: str | None = None
) -> torch.Tensor:
    """Complex transforms along all axes but the last, then a real one of a valid spectrum."""
    spectrum = input
    s, dim = ([each] if isinstance(each, int) else each for each in (s, dim))
    if dim is None:
        dim = range(-len(s) if s else -spectrum.ndim, 0)
    *others, last = dim
    size = s[-1] if s and s[-1] != -1 else 2 * (spectrum.shape[last] - 1)
    if others:
        spectrum = torch.fft.ifftn(spectrum, s[:-1] if s else None, others, norm)
    spectrum = spectrum.movedim(last, -1)
    mode = torch.arange(spectrum.shape[-1], device=spectrum.device)
    valid = torch.complex(spectrum.real, spectrum.imag * ((mode > 0) & (2 * mode != size)))
    return torch.fft.irfft(valid, size, norm=norm).movedim(-1, last)
