"""The ways in which a torch module may want a field laid out, and may give one back."""

from dataclasses import dataclass
from math import prod
from typing import Any, Literal


@dataclass(frozen=True)
class Layout:
    channels: Literal["none", "first", "last"]  # where their axis is
    is_flat: bool  # whether the points are one axis, even in 2D

    def arrange(self, fields: Any) -> Any:
        """From a tensor of shape (batch, *grid, channels)."""
        if self.channels == "none":
            return fields.flatten(1) if self.is_flat else fields.squeeze(-1)
        fields = fields.flatten(1, -2) if self.is_flat else fields
        return fields.movedim(-1, 1) if self.channels == "first" else fields

    def as_rows(self, output: Any, batch: int, grid: tuple[int, ...], channels: int) -> Any:
        """Flat rows, or None if `output` is not a batch of such fields."""
        found = _without_ones(getattr(output, "shape", [0]))
        for points in (grid, (prod(grid),)):
            if self.channels == "first" and found == _without_ones((batch, channels, *points)):
                return output.reshape(batch, channels, -1).movedim(1, -1).flatten(1)
            if found == _without_ones((batch, *points, channels)):
                return output.reshape(batch, -1)
        is_rows = found == _without_ones((batch, prod(grid) * channels))
        return output.reshape(batch, -1) if is_rows else None


# In the order in which they are tried.
LAYOUTS = [
    Layout("none", is_flat=True),
    Layout("first", is_flat=False),
    Layout("last", is_flat=False),
    Layout("none", is_flat=False),
    Layout("first", is_flat=True),
    Layout("last", is_flat=True),
]


def _without_ones(shape: Any) -> list[int]:
    return [size for size in shape if size != 1]
