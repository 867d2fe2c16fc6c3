"""Singular values of a set of samples, and the level below which they are rounding or noise."""

from dataclasses import dataclass
from functools import partial

import numpy as np

# A floor is called noise only if it holds little of the energy and lies well below the typical
# direction that is kept. Otherwise it is signal: random nodal values, or a rough process.
MAX_NOISE_ENERGY = 0.1
MIN_SIGNAL_TO_NOISE = 5.0


def precision_of(values: np.ndarray) -> float:
    """The machine epsilon of the array's type, at best that of float64."""
    return max(float(np.finfo(values.dtype if values.dtype.kind == "f" else float).eps), 2.0**-52)


@dataclass(frozen=True)
class Floor:
    """Noise of standard deviation `sigma`, whose singular values stay below `edge`."""

    sigma: float
    edge: float


def white_edge(count: int, size: int) -> float:
    """A bound on the singular values of unit white noise: Marchenko-Pastur's edge, and a margin."""
    return float(np.sqrt(count) + np.sqrt(size) + 2)


def noise_floor(values: np.ndarray, count: int, size: int) -> Floor | None:
    """The floor at the end of `values`, if there is one.

    `values` are the singular values above rounding of `count` samples that vary at `size` points.
    """
    # Noise fills every direction, but for a constraint or two such as a zero mean.
    if len(values) < min(count, size) - 2:
        return None
    for test in (partial(_uneven_floor, drop=100), _white_floor, partial(_uneven_floor, drop=10)):
        for rank in range(1, len(values) - 2):
            floor = test(values, rank, max(count, size) - rank)
            if floor and _is_low(values, rank, floor):
                return floor
    return None


def _white_floor(values: np.ndarray, rank: int, long: int) -> Floor | None:
    """Whether the tail is as flat as the spectrum of a `long` by `short` matrix of white noise."""
    tail, short = values[rank:], len(values) - rank
    sigma, top = _sigma(tail, long), white_edge(long, short)
    bottom = np.sqrt(long) - np.sqrt(short) - 2
    testable = top**2 <= long * short / 2 and _is_long(values, rank, long)
    flat = sigma * bottom <= tail[-1] and tail[0] <= sigma * top < values[rank - 1]
    return Floor(sigma, sigma * top) if testable and flat else None


def _uneven_floor(values: np.ndarray, rank: int, long: int, *, drop: float) -> Floor | None:
    """Noise whose size varies by point is only roughly flat, so it must follow a cliff."""
    tail = values[rank:]
    cliff = values[rank - 1] >= drop * tail[0] and tail[0] <= 4 * np.median(tail)
    return (
        Floor(_sigma(tail, long), 2 * float(tail[0]))
        if cliff and _is_long(values, rank, long)
        else None
    )


def _is_long(values: np.ndarray, rank: int, long: int) -> bool:
    """Unless a matrix is very tall, its last few values scatter, and their shape says little."""
    short = len(values) - rank
    return long >= 25 * len(values) or 4 * short >= len(values)


def _sigma(tail: np.ndarray, long: int) -> float:
    return float(np.hypot.reduce(tail) / np.sqrt(long * len(tail)))


def _is_low(values: np.ndarray, rank: int, floor: Floor) -> bool:
    energy = (np.hypot.reduce(values[rank:]) / np.hypot.reduce(values)) ** 2
    typical = values[(rank - 1) // 2]
    return bool(energy <= MAX_NOISE_ENERGY and typical >= MIN_SIGNAL_TO_NOISE * floor.edge)
