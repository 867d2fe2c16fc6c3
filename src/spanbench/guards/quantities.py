"""The physical quantities in an input, such as channels and parameters. Each has its own unit."""

from dataclasses import dataclass

import numpy as np

from spanbench.data.datasets import Dataset
from spanbench.data.layouts import ROWS

# In rows that come with no word of channels, another quantity begins where the columns' spreads,
# in order, drop by GAP to under 1 / SMALLER of the last quantity's largest.
GAP, SMALLER = 8, 50
LONE_GAP = 100  # the same for a few lone columns, which could also be the tail of a pulse
MOST_CHANNELS = 12
_BLOCK_VALUES = 2**19


@dataclass(frozen=True, eq=False)
class Quantity:
    name: str  # empty for the one field of an input
    columns: np.ndarray  # in `values_of`
    shape: tuple[int, ...] = ()  # of its grid, if it has one
    is_guessed: bool = False

    def of(self, values: np.ndarray) -> np.ndarray:
        return values if len(self.columns) == values.shape[1] else values[:, self.columns]


def values_of(data: Dataset, parameters: list[str]) -> np.ndarray:
    """A row for each sample: its fields, and then those parameters."""
    if not parameters:
        return data.f
    return np.column_stack([data.f, *(data.parameters[name] for name in parameters)])


def in_blocks(rows: np.ndarray) -> list[np.ndarray]:
    """A few rows at a time, so that working on a large set copies little of it."""
    return np.array_split(rows, max(1, min(len(rows), rows.size // _BLOCK_VALUES)))


def stated_quantities(data: Dataset) -> list[Quantity]:
    form, grid = data.layout_f, data.layout_f.grid
    shape = grid.shape if grid.axes else ()
    channels = [
        Quantity(
            f"channel {channel}" if form.channels > 1 else "",
            np.arange(channel, form.size, form.channels),
            shape,
        )
        for channel in range(form.channels)
    ]
    return channels + [
        Quantity(name, np.array([form.size + place])) for place, name in enumerate(data.parameters)
    ]


def find_quantities(data: Dataset) -> list[Quantity]:
    """Those that the data states. Flat rows state none, so there the sizes of the columns tell."""
    stated = stated_quantities(data)
    if data.layout_f.axes != ROWS or data.layout_f.channels > 1:
        return stated
    smaller = _smaller_quantities(data.f, data.precision)
    if not smaller:
        return stated
    rest = np.setdiff1d(stated[0].columns, np.concatenate(smaller))
    guessed = [
        Quantity(name, columns, (len(columns),), is_guessed=True)
        for name, columns in [("the large columns", rest), *((_name(c), c) for c in smaller)]
    ]
    return guessed + stated[1:]


def units_of(values: np.ndarray, quantities: list[Quantity]) -> np.ndarray:
    """For each column, a unit in which all quantities vary as much. The first keeps its own."""
    spreads, means = _spreads_and_means(values)
    units = np.ones(values.shape[1])
    for quantity in quantities:
        spread, size = (np.hypot.reduce(each[quantity.columns]) for each in (spreads, means))
        units[quantity.columns] = spread or size or 1.0
    return units / units[quantities[0].columns[0]]


def _spreads_and_means(rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Of each column, both positive. One that varies by rounding alone has no spread."""
    largest = np.maximum(np.abs(rows.max(axis=0).astype(float)), np.abs(rows.min(axis=0)))
    scale = np.where(largest > 0, largest, 1)  # so that no square overflows
    means = rows.mean(axis=0, dtype=float)
    squares = sum(np.sum(((block - means) / scale) ** 2, axis=0) for block in in_blocks(rows))
    spreads = np.sqrt(squares / len(rows))
    return np.where(spreads > 1e-12, spreads, 0) * largest, np.abs(means)


def _smaller_quantities(f: np.ndarray, precision: float) -> list[np.ndarray]:
    """The columns of each quantity that is far smaller than the largest."""
    spreads, means = _spreads_and_means(f)
    rounding = max(precision, 1e-14) * spreads.max()
    found = _varying_quantities(spreads, means, rounding)
    is_small = (means > rounding) & (means < spreads.max() / LONE_GAP)
    constants = np.flatnonzero(is_small & (spreads == 0))  # such as a viscosity that never changed
    return [*found, constants] if len(constants) else found


def _varying_quantities(
    spreads: np.ndarray, means: np.ndarray, rounding: float
) -> list[np.ndarray]:
    order = np.argsort(-spreads, kind="stable")[: np.sum(spreads > rounding)]
    drops = spreads[order[:-1]] / spreads[order[1:]]
    cuts = np.flatnonzero(drops >= GAP)
    found: list[np.ndarray] = []
    top, is_tail = spreads.max(), False
    for cut, group in zip(cuts, np.split(order, cuts + 1)[1:], strict=True):
        columns, largest = np.sort(group), spreads[group[0]]
        is_level = np.median(spreads[group]) > largest / GAP  # unlike a tail that dies away
        # Unlike noise on a boundary value, a parameter has one sign, and is small itself.
        is_small = means[columns].max() < top / SMALLER
        is_parameter = is_small and (means[columns] > spreads[columns] / 2).all()
        is_apart = not is_tail and (bool(found) or drops[cut] >= LONE_GAP)
        if largest > top / SMALLER:
            continue
        if is_level and _lies_like_a_channel(columns, len(spreads)):
            found.append(columns)
        elif is_parameter and is_apart and len(columns) <= MOST_CHANNELS:
            found.extend(columns[:, None])
        else:
            is_tail = True
            continue
        top = largest
    return found


def _lies_like_a_channel(columns: np.ndarray, width: int) -> bool:
    """In one stretch or at even steps, unlike the points of a boundary."""
    followed = [np.isin(columns + step, columns).mean() for step in range(1, MOST_CHANNELS + 1)]
    return len(columns) >= width / (MOST_CHANNELS + 1) and float(max(followed)) >= 0.8


def _name(columns: np.ndarray) -> str:
    if len(columns) <= 3:
        return ("column " if len(columns) == 1 else "columns ") + ", ".join(map(str, columns))
    if np.ptp(columns) + 1 == len(columns):
        return f"columns {columns[0]} to {columns[-1]}"
    return f"columns {columns[0]}, {columns[1]}, {columns[2]}, ..., {columns[-1]}"
