"""A convolution that wraps round the periodic axes of its grid, and sees zeros past the others."""

from __future__ import annotations

from typing import Any

from spanbench.bench.models.lazy import torch


def convolution(
    periodic: tuple[bool, ...], n_in: int, n_out: int, size: int, stride: int = 1, dilation: int = 1
) -> Any:
    """On (batch, channels, *grid). With a stride of 1 it keeps the grid."""
    kind = getattr(torch.nn, f"Conv{len(periodic)}d")
    reach = dilation * (size // 2)
    zeros = tuple(0 if wraps else reach for wraps in periodic)
    layer = kind(n_in, n_out, size, stride, padding=zeros, dilation=dilation)

    def wrap(layer: Any, inputs: tuple[torch.Tensor]) -> torch.Tensor:
        """torch's own circular padding is for all axes or none, and is slower."""
        (v,) = inputs
        for axis, wraps in enumerate(periodic, start=2):
            if wraps:
                points = v.shape[axis]
                v = torch.cat(
                    [v.narrow(axis, points - reach, reach), v, v.narrow(axis, 0, reach)], axis
                )
        return v

    if reach and any(periodic):
        layer.register_forward_pre_hook(wrap)
    return layer
