"""Read a held-out error: does it call for an offset, for more samples, or for another model?"""

import numpy as np

from spanbench.data.datasets import FLOAT64, Dataset
from spanbench.span.coverage import Span
from spanbench.span.least_squares import Map

NOT_LINEAR = "not linear, or noisy"
TOO_FEW = "too few samples"
NO_SIGNAL = "no better than the mean"
STANDING_STILL = "no better than not moving"
OPEN_OFFSET = "offset not determined"

# A relative error below this raises no warning: it is what solvers and short decimals leave.
TOLERANCE = 1e-4
# A forcing with more than this fraction of its energy outside the span is never called inside.
MAX_OUTSIDE = 0.01
# How much more the operator may amplify an unseen direction than any direction it has seen.
UNSEEN_GAIN = 3.0
# A cause is named if it accounts for this fraction of the held-out error's norm.
MIN_SHARE = 0.25
_DECOYS = 6


def precision_of(pairs: Dataset) -> float:
    """The machine epsilon of f or u as they were stored, whichever is coarser."""
    return max(pairs.precision, pairs.meta.get("precision_u", FLOAT64))


def needs_offset(linear: Map, affine: Map, f: np.ndarray, u: np.ndarray, precision: float) -> bool:
    """Whether the affine map beats the linear one on held-out pairs, by more than chance."""
    before, after = (np.sum((fitted(f) - u) ** 2, axis=1) for fitted in (linear, affine))
    offset = np.sum(affine.offset**2)
    # Where f has a constant part, the offset can be large although a linear map is exact.
    if min(offset, before.mean()) <= max(1e-6, 10 * precision) ** 2 * np.mean(np.sum(u**2, axis=1)):
        return False
    gain = before - after
    plain = after.mean() < before.mean() / 4 and offset > 9 * after.mean()
    significant = len(gain) >= 10 and gain.mean() > 4 * gain.std(ddof=1) / np.sqrt(len(gain))
    return bool(plain or significant)


def error_shares(
    fitted: Map, span: Span, count: int, f: np.ndarray, u: np.ndarray
) -> tuple[float, float]:
    """Split the squared held-out error into fractions from inside and outside the training span.

    A linear operator errs on a forcing by at most its norm times the part outside the span. A
    forcing that is nearly inside, and errs by more, counts as inside. `span` is of the `count`
    training samples.
    """
    energy = np.sum(f**2, axis=1)
    # Noise lies outside the span too, and tilts a span that is estimated from few samples.
    noise = (count / max(count - span.rank, 1)) ** 2 * span.noise_outside
    outside = np.maximum(span.outside(f) * energy - noise, 0)
    errors = np.sum((fitted(f) - u) ** 2, axis=1)
    gain = np.sqrt(np.linalg.eigvalsh(fitted.responses @ fitted.responses.T).max(initial=0))
    excusable = (UNSEEN_GAIN * gain) ** 2 * outside
    inside = (outside <= MAX_OUTSIDE * energy) & (errors > excusable)
    total = errors.sum() or 1.0
    return float(errors[inside].sum() / total), float(errors[~inside].sum() / total)


def warnings_for(
    over_mean: float, over_not_moving: float, shares: tuple[float, float], rounding: float
) -> list[str]:
    """The error comes over that of each baseline, and `rounding` over that of the better one."""
    error = max(over_mean, over_not_moving)
    least = max(TOLERANCE, 10 * rounding, MIN_SHARE * error)
    causes = zip((NOT_LINEAR, TOO_FEW), shares, strict=True)
    found = [cause for cause, share in causes if error * np.sqrt(share) > least]
    if error > 0.9:
        found.append(NO_SIGNAL if over_mean > 0.9 else STANDING_STILL)
    return found


def is_offset_open(frame: np.ndarray, relative_miss: float) -> bool:
    """Whether an offset cannot be told from a response, as for pulses that all have one mass.

    `frame` holds the samples' inputs in orthonormal columns. The offset is measured only by what
    those miss of a constant column, so its error is the miss over the norm of that.
    """
    missed = np.linalg.norm(1 - frame @ frame.sum(axis=0))
    return len(frame) > frame.shape[1] + 1 and bool(missed < max(10 * relative_miss, 1e-5))


def smooth_share_of_noise(fitted: Map, held: Dataset) -> float | None:
    """If the misses look like noise, the share of their energy that is smooth; otherwise None.

    Noise in u differs from point to point, where u, and the effect of a nonlinearity, do not.
    """

    def smoothness(rows: np.ndarray) -> float:
        values = (rows - rows.mean(axis=0)).reshape(len(rows), -1, held.channels[1])
        return float(np.sum(values[:, 1:] * values[:, :-1]) / (np.sum(values**2) or 1))

    share, by_chance = smoothness(fitted(held.f) - held.u), smooth_by_chance(held)
    return max(share - by_chance, 0.0) if share < 0.3 and smoothness(held.u) > 0.7 else None


def smooth_by_chance(held: Dataset) -> float:
    """The largest smooth share that pure noise on these solutions is likely to show."""
    return 3 / np.sqrt(held.u.size)


def decoy_error(coordinates: np.ndarray, rest: np.ndarray, chosen: np.ndarray) -> float:
    """How badly a linear fit does on random quadratic functions of the inputs, over their spread.

    If it does well on such decoys, then passing the same test says nothing for u. It is fitted to
    the samples `rest`, and tested on `chosen`. `coordinates` are along the principal directions of
    `rest`, and the fit is allowed its best number of those.
    """
    rank = coordinates.shape[1]
    shadows = coordinates @ np.random.default_rng(0).normal(size=(rank, 2 * _DECOYS))
    shadows -= shadows.mean(axis=0)
    decoys = shadows[:, :_DECOYS] * shadows[:, _DECOYS:]
    decoys -= decoys[rest].mean(axis=0)
    train, held = coordinates[rest], coordinates[chosen]
    slopes = decoys[rest].T @ train / np.einsum("ij,ij->j", train, train)
    misses = np.zeros(rank)
    for slope, truth in zip(slopes, decoys[chosen].T, strict=True):
        misses += np.mean((np.cumsum(held * slope, axis=1) - truth[:, None]) ** 2, axis=0)
    spread = np.mean(decoys**2, axis=0).sum()
    return float(np.sqrt(misses.min(initial=spread) / (spread or 1)))
