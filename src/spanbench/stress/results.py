"""What a stress test keeps of each set: its numbers, and enough to draw where the error lies."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from spanbench.data.datasets import Dataset
from spanbench.inputs.scales import GridScales, scales_of
from spanbench.measures.errors import Scored, by_channel, errors_in, ratio

_MEASURED_ON = 100  # samples, for the spectra and the map of errors


@dataclass(frozen=True, eq=False)
class CloseUp:
    """Of the worst channel. Against a symmetry, the truth is the answer that it expects."""

    channel: int
    sample: int  # the worst one's number in its set
    worst: Dataset  # that sample, with its truth
    answer: np.ndarray  # the model's row for it
    by_place: np.ndarray  # the RMS error at each point
    spectra: tuple[np.ndarray, np.ndarray] | None  # of the truth and of the error
    symmetry: str = ""

    @classmethod
    def of(cls, scored: Scored, symmetry: str = "") -> "CloseUp":
        test, channels = scored.test, scored.test.channels[1]
        channel = int(
            np.argmax(ratio(scored.misses.mean(axis=0), scored.sizes.mean(axis=0) + 1e-300))
        )
        sample = int(scored.misses[:, channel].argmax())
        some = slice(None, None, 1 + len(test.f) // _MEASURED_ON)
        truth = test.u[some, channel::channels]
        with np.errstate(all="ignore"):
            miss = scored.answer.u[some, channel::channels] - truth
            by_place, scales = np.sqrt(np.mean(miss**2, axis=0)), scales_of(test.layout_u.grid)
            spectra = None
            if isinstance(scales, GridScales) and scales.finest > 1:
                spectra = scales.spectrum(truth), scales.spectrum(miss)
        answer = scored.answer.u[sample].copy()
        return cls(channel, sample, test.subset([sample]), answer, by_place, spectra, symmetry)


@dataclass(frozen=True, eq=False)
class Result:
    """One row of the table: the training inputs, a test set, or a shift at one size."""

    row: dict[str, Any]
    samples: pd.DataFrame = field(default_factory=pd.DataFrame)  # the same columns, for each
    close_up: CloseUp | None = None
    notes: list[str] = field(default_factory=list)

    @property
    def label(self) -> str:
        test, size = self.row["test"], self.row["size"]
        return test if np.isnan(size) else f"{test} {size:g}"

    @property
    def known_error(self) -> float:
        return known_errors(pd.DataFrame([self.row])).item()


def is_past(table: pd.DataFrame, tolerance: float) -> pd.Series:
    """Whether a row fails: as a whole, or on most samples, which a few large ones can hide."""
    return (known_errors(table) > tolerance) | (table.get("failed", 0) > 0.5)


def known_errors(table: pd.DataFrame) -> pd.Series:
    """The error, or where there is no truth, the lower bound from the symmetries."""
    return errors_in(table).fillna(table.disagreement)


def against_truth(scored: Scored) -> tuple[dict[str, Any], dict[str, Any]]:
    """The columns for the whole set, and those for each sample."""
    misses, sizes = scored.misses, scored.sizes
    whole = scored.row() | by_channel(misses.mean(axis=0), sizes.mean(axis=0))
    each = {"mse": misses.mean(axis=1), "relative_mse": scored.by_sample}
    return whole, each | by_channel(misses, sizes)
