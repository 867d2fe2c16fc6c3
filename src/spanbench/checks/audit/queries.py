"""What the data says of each query: the guard's answer, and how much of it the inputs span."""

from dataclasses import dataclass

import numpy as np

from spanbench.checks.audit.diagnose import MAX_OUTSIDE
from spanbench.checks.audit.verdicts import Verdicts
from spanbench.span.coverage import Span
from spanbench.words import percent

# For a map that may not be linear the span promises nothing, and warns only of a large miss.
MAX_OUTSIDE_IF_NOT_LINEAR = 0.25
# Less of a query's norm than this is rounding in any common format, and is never worth measuring.
NEGLIGIBLE_MISS = 1e-3
_DECIMALS = range(3, 9)  # with fewer, round values are more likely meant than rounded
_BLOCK = 2**22


@dataclass(frozen=True, eq=False)
class JudgedQueries:
    names: list[str]
    verdicts: Verdicts
    outside: np.ndarray  # the fraction of each one's energy that the fitted directions miss
    covered: np.ndarray  # whether that is small, once noise is allowed for
    nearest: np.ndarray  # the distance to the nearest input, over its own norm

    @property
    def is_doubtful(self) -> np.ndarray:
        return ~(self.verdicts.accepted & self.covered)

    @property
    def order(self) -> np.ndarray:
        """The refused come first, then those that are not covered; in each, the strangest first."""
        return np.lexsort([-self.verdicts.novelty, self.covered, self.verdicts.accepted])

    def verdict(self, number: int) -> str:
        if not self.verdicts.accepted[number]:
            return "refused"
        return "accepted" if self.covered[number] else "not covered"

    def reason(self, number: int) -> str:
        if self.verdicts.reasons[number] or self.covered[number]:
            return self.verdicts.reasons[number]
        return f"{percent(self.outside[number])} of its energy is outside the span of the inputs"


def is_covered(cover: Span, rows: np.ndarray, outside: np.ndarray, is_linear: bool) -> np.ndarray:
    energy = np.einsum("ij,ij->i", rows, rows)
    noise = 2 * cover.noise**2 * (rows.shape[1] - cover.rank)
    most = MAX_OUTSIDE if is_linear else MAX_OUTSIDE_IF_NOT_LINEAR
    return outside * energy <= most * energy + np.minimum(noise, MAX_OUTSIDE_IF_NOT_LINEAR * energy)


def rounding_of(rows: np.ndarray, precision: float) -> np.ndarray:
    """The most that saving may have changed each row, as a fraction of its norm."""
    norms = np.linalg.norm(rows, axis=1)
    step = next((10.0**-n for n in _DECIMALS if _has_decimals(rows, n)), 0.0)
    to_decimals = step / 2 * np.sqrt(rows.shape[1]) / np.where(norms > 0, norms, 1)
    return np.maximum(to_decimals, max(precision, NEGLIGIBLE_MISS))


def nearest_input(f: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """Unlike the guard's novelty, this can be compared between files."""
    mean, least = f.mean(axis=0), np.full(len(rows), np.inf)
    centred, size = rows - mean, max(_BLOCK // max(rows.shape), 1)
    for start in range(0, len(f), size):
        block = f[start : start + size] - mean
        squares = np.einsum("ij,ij->i", block, block) - 2 * centred @ block.T
        least = np.minimum(least, squares.min(axis=1))
    distances = np.sqrt((least + np.einsum("ij,ij->i", centred, centred)).clip(0))
    norms = np.linalg.norm(rows, axis=1)
    return distances / np.where(norms > 0, norms, 1)


def _has_decimals(rows: np.ndarray, count: int) -> bool:
    return bool(np.abs(rows - rows.round(count)).max() <= 1e-3 * 10.0**-count)
