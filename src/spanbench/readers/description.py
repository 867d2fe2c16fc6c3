"""The lines that tell a user how their data was read."""

from spanbench.data.grids import Grid
from spanbench.data.layouts import POINTS, SPACE, Layout
from spanbench.words import counted, listed

NO_U = "there is no u: these are inputs alone"


def of_field(name: str, source: str, layout: Layout, count: int, notes: list[str]) -> str:
    grid = layout.grid
    shape = (grid.size,) if POINTS in layout.axes else grid.shape
    words = [counted(count, "sample"), f"{' x '.join(map(str, shape))} points"]
    if layout.times > 1:
        words.append(f"{layout.times} times")
    if (channels := layout.channels // layout.times) > 1:
        names = f" ({listed(dict.fromkeys(layout.names))})" if layout.names else ""
        words.append(f"{channels} channels{names}")
    if grid.is_located:
        words.append(f"on {_domain(grid)}")
    else:
        words.append("no coordinates" + ("" if grid.is_unknown else f": put on {_domain(grid)}"))
    if periodic := [axis for axis, wraps in zip(SPACE, grid.periodic, strict=False) if wraps]:
        words.append(f"periodic in {listed(periodic)}")
    return "; ".join([f"{name} is {source}: {', '.join(words)}", *notes])


def _domain(grid: Grid) -> str:
    """Such as "[0, 1) x [0, 2]", where the first axis is periodic."""
    starts = grid.coordinates.min(axis=0)
    return " x ".join(
        f"[{start:.4g}, {start + length:.4g}{')' if wraps else ']'}"
        for start, length, wraps in zip(starts, grid.lengths, grid.periodic, strict=True)
    )
