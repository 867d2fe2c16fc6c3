"""What a check keeps of a set beside its numbers: enough to draw where the error lies."""

from dataclasses import dataclass

import numpy as np

from spanbench.data.datasets import Dataset
from spanbench.measures.samples import Columns
from spanbench.measures.scales import GridScales, scales_of

_MEASURED_VALUES = 2**19  # of one channel, for the spectra and the map of errors


@dataclass(frozen=True, eq=False)
class CloseUp:
    """Of a set's worst sample, in its worst channel. Missing points are NaN in its arrays."""

    label: str
    sample: Dataset  # with its truth
    channel: str
    error: float  # of that channel
    excess: float  # its miss over the most that is allowed
    truth: np.ndarray  # a value for each point
    answer: np.ndarray
    by_place: np.ndarray  # the RMS error at each point, over the set
    spectra: tuple[np.ndarray, np.ndarray] | None  # of the truth and of the error
    symmetry: str = ""  # with no truth, what this symmetry expects stands in for it

    @classmethod
    def of(
        cls, label: str, test: Dataset, u: np.ndarray, measured: Columns, symmetry: str = ""
    ) -> "CloseUp":
        """`measured` are the columns for the answers `u`."""
        channels = test.layout_u.named_channels()
        excesses = np.array([measured[f"excess_{name}"] for name in channels])
        place, row = np.unravel_index(excesses.argmax(), excesses.shape)
        name, stride = list(channels)[place], test.layout_u.channels
        some = slice(None, None, 1 + test.count * test.layout_u.grid.size // _MEASURED_VALUES)

        def values(rows: np.ndarray, chosen: slice, number: int) -> np.ndarray:
            mask = test.subset(chosen).mask
            return (rows[chosen] if mask is None else np.where(mask, rows[chosen], np.nan))[
                :, number::stride
            ]

        one = slice(int(row), int(row) + 1)
        with np.errstate(all="ignore"):
            # Of the time slices under one name, the one that is furthest off.
            number = max(
                channels[name],
                key=lambda n: np.nansum((values(u, one, n) - values(test.u, one, n)) ** 2),
            )
            truth = values(test.u, some, number)
            miss, is_missing = values(u, some, number) - truth, np.isnan(truth)
            miss, truth = np.where(is_missing, 0, miss), np.where(is_missing, 0, truth)
            by_place = np.sqrt(np.sum(miss**2, axis=0) / np.sum(~is_missing, axis=0))
            scales, spectra = scales_of(test.layout_u.grid), None
            if (
                isinstance(scales, GridScales)
                and scales.finest > 1
                and test.mask is None
                and np.isfinite(miss).all()
            ):
                spectra = scales.spectrum(truth), scales.spectrum(miss)
        error, excess = float(measured[f"error_{name}"][row]), float(excesses[place, row])
        truth, answer = (values(rows, one, number)[0].copy() for rows in (test.u, u))
        return cls(
            label,
            test.subset([int(row)]),
            name,
            error,
            excess,
            truth,
            answer,
            by_place,
            spectra,
            symmetry,
        )
