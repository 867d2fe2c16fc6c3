"""How far a map that bends a little shifts the answers of the linear fit.

A shape that is measured with large inputs gets the response of that size, which a bend makes wrong
at the usual size. The bend is taken to be cubic, since a quadratic one that is as easy to see
shifts the fit half as far. All samples are pooled, so repeats make a bend clearer.
"""

import numpy as np

from spanbench.checks.audit.linearity import LinearFit

# On inputs of the sizes 1 and -1/2, the fit absorbs 2.8 times as much of a cubic term as it leaves.
# On inputs of nearly one size it leaves next to nothing, and a larger factor would magnify noise.
_MOST_ABSORBED = 3
_ROUNDING = 1e-4  # of a cubic term. If the fit leaves less, one sample alone has that direction.
_TOGETHER, _ALONE = 3, 5  # standard deviations that show a bend: in all directions, or in one
_NOISE_SAMPLES = 200
TINY = np.finfo(float).tiny ** 0.5  # keeps a divisor from 0, also when it is squared


def shifts_by_bends(
    fit: LinearFit, frame: np.ndarray, excess: np.ndarray, u: np.ndarray, is_usual: np.ndarray
) -> np.ndarray:
    """What a cubic term adds to `frame.T @ u`, in the audit's units. It is 0 where none shows.

    `frame` holds the inputs' coordinates, as orthonormal columns with a row for each sample.
    `excess` is each input's squared size less that of a usual one. `u` is in the file's units.
    """

    def unfitted(columns: np.ndarray, rows: np.ndarray | slice) -> np.ndarray:
        mean = fit.may_have_offset * columns.mean(axis=0, dtype=float)
        return columns[rows] - mean - frame[rows] @ (frame.T @ columns)

    cubic = frame * excess[:, None]
    patterns = unfitted(cubic, slice(None))  # what a cubic term leaves in the residuals
    left = np.linalg.norm(patterns, axis=0)
    left[left <= _ROUNDING * np.linalg.norm(cubic, axis=0)] = np.inf
    factors = np.minimum(np.vecdot(frame.T, cubic.T) / left, _MOST_ABSORBED)
    shifts = np.zeros((frame.shape[1], u.shape[1]))
    hidden = np.flatnonzero(factors > 1)  # elsewhere, the fit's own error shows most of a bend
    if not len(hidden):
        return shifts

    # If the map is linear, each row of `misses` is like the noise on one solution.
    misses = (patterns[:, hidden] / left[hidden]).T @ u * fit.units.u
    responses = frame[:, hidden].T @ u * fit.units.u
    usual = np.flatnonzero(is_usual)
    usual = usual[:: 1 + len(usual) // _NOISE_SAMPLES]
    noise = unfitted(u, usual) * fit.units.u / np.sqrt(1 - fit.leverage[usual, None])
    for flags in fit.units.channels.T > 0:
        if _shows_a_bend(misses[:, flags], responses[:, flags], noise[:, flags]):
            shifts[np.ix_(hidden, flags)] = factors[hidden, None] * misses[:, flags]
    return shifts


def _shows_a_bend(misses: np.ndarray, responses: np.ndarray, noise: np.ndarray) -> bool:
    """Whether the misses are larger than noise, or more like the responses than noise is."""
    energies = np.sum(noise**2, axis=1)
    larger = (np.sum(misses**2, axis=1) - energies.mean()) / (energies.std() + TINY)
    by_chance = np.sqrt(np.mean((noise @ responses.T) ** 2, axis=0))
    alike = np.vecdot(misses, responses) / (by_chance + TINY)

    together = max(larger.sum(), abs(alike.sum())) / np.sqrt(len(misses))
    alone = max(larger.max(), np.abs(alike).max())
    return bool(together > _TOGETHER or alone > _ALONE)
