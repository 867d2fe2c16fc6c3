"""What a person would notice about an input: its mean, amplitude and roughness."""

from math import prod

import numpy as np

from spanbench.guards.quantities import Quantity

NOTABLE = 1.2  # a trait is named in a reason once it is this many times its extreme in training


def traits_of(values: np.ndarray, quantities: list[Quantity]) -> np.ndarray:
    """As (rows, quantities, 3). A quantity that is constant in space has only a mean.

    The amplitude is the RMS about that mean, and the roughness is the RMS step between
    neighbouring points over the amplitude.
    """
    found = np.zeros((len(values), len(quantities), 3))
    with np.errstate(over="ignore", invalid="ignore"):
        for place, quantity in enumerate(quantities):
            rows = quantity.of(values).astype(float, copy=False)
            mean = rows.sum(axis=1) / rows.shape[1]
            amplitude = _rms(rows - mean[:, None])
            varies = amplitude > 1e-12 * np.abs(mean)
            fields = rows.reshape(len(rows), *(quantity.shape or rows.shape[1:]))
            steps = np.zeros(len(rows))
            for axis, length in enumerate(quantity.shape, 1):
                if length > 1:
                    steps = np.hypot(steps, _rms(np.diff(fields, axis=axis)))
            found[:, place, 0] = mean
            np.copyto(found[:, place, 1], amplitude, where=varies)
            np.divide(steps, amplitude, out=found[:, place, 2], where=varies)
    return found


def oddest_trait(traits: np.ndarray, ranges: np.ndarray, quantities: list[Quantity]) -> str:
    """In words, the trait of one row that lies furthest outside `ranges`. Empty if none does."""
    candidates = [(NOTABLE, "")]
    for quantity, (mean, amplitude, roughness), low, high in zip(
        quantities, traits.tolist(), *ranges.tolist(), strict=True
    ):
        where = f" in {quantity.name}" if quantity.name else ""
        # A mean is measured against the field's amplitude too, since it may be zero in training.
        reach = max((high[0] - low[0]) / 2, high[1] / 2, 1e-3 * abs(high[0]), 1e-300)
        beyond = 1 + max(mean - high[0], low[0] - mean) / reach
        span = f"{low[0]:.3g}" if low[0] == high[0] else f"{low[0]:.3g} to {high[0]:.3g}"
        if not high[1]:
            name = quantity.name or "the value"
            candidates.append((beyond, f"{name} is {mean:.3g}, where training has {span}"))
            if amplitude > 1e-3 * reach:
                candidates.append((np.inf, f"varies in space{where}, unlike any training input"))
            continue
        if max(-low[0], high[0]) < 1e-5 * high[1]:
            span = "0"
        if amplitude < high[1] * beyond:  # or else the amplitude explains the mean
            candidates.append((beyond, f"a mean of {mean:.3g}{where}, where training has {span}"))
        larger = amplitude / high[1]
        candidates.append((larger, f"{_times(larger)} the largest training amplitude{where}"))
        if amplitude < low[1]:  # less telling than an excess, hence the root
            smaller = amplitude / low[1]
            words = f"{_times(smaller)} the smallest training amplitude{where}"
            candidates.append((max(smaller, 1e-6) ** -0.5, words))
        if high[2]:
            rougher = roughness / high[2]
            words = f"{_times(rougher)} as rough as the roughest training input{where}"
            candidates.append((rougher, words))
    return max(candidates)[1]


def _rms(rows: np.ndarray) -> np.ndarray:
    flat = rows.reshape(len(rows), prod(rows.shape[1:]))
    return np.sqrt(np.vecdot(flat, flat) / flat.shape[1])


def _times(ratio: float) -> str:
    return f"{ratio:,.0f} times" if 10 <= ratio < 1e6 else f"{ratio:.2g} times"
