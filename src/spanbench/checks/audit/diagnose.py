"""Read a held-out error: does it call for an offset, for more samples, or for another model?"""

import numpy as np

from spanbench.data.datasets import Dataset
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
    fitted: Map, cover: Span, count: int, f: np.ndarray, u: np.ndarray
) -> tuple[float, float]:
    """Split the squared held-out error into fractions from inside and outside the training span.

    A linear operator errs on a forcing by at most its norm times the part outside the span. A
    forcing that is nearly inside, and errs by more, counts as inside. `cover` is of the `count`
    training samples.
    """
    energy = np.sum(f**2, axis=1)
    # Noise lies outside the span too, and tilts a span that is estimated from few samples.
    tilt = count / max(count - cover.rank, 1)
    noise = 2 * (tilt * cover.noise) ** 2 * (f.shape[1] - cover.rank)
    outside = np.maximum(cover.outside(f) * energy - noise, 0)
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


def is_offset_open(fitted: Map, mean: np.ndarray, miss: float) -> bool:
    """Whether f = 0 lies so far from the inputs that a held-out `miss` could grow into the offset.

    That is so when they nearly span a constant, as pulses of one mass do.
    """
    along = fitted.basis @ mean
    distance = np.linalg.norm(along / fitted.spreads)
    unseen = np.linalg.norm(mean - along @ fitted.basis)
    if distance < 3 * np.sqrt(len(along)) + 3 and unseen < 0.5 * np.linalg.norm(mean):
        return False
    gain = np.linalg.norm(fitted.responses, axis=1).max(initial=0)
    return bool(miss * distance + gain * unseen > 0.1 * np.linalg.norm(fitted.offset))


def smooth_share_of_noise(fitted: Map, held: Dataset) -> float | None:
    """If the misses look like noise, the share of their energy that is smooth; otherwise None.

    Noise in u differs from point to point, where u, and the effect of a nonlinearity, do not.
    """

    def smoothness(rows: np.ndarray) -> float:
        values = (rows - rows.mean(axis=0)).reshape(len(rows), -1, held.channels[1])
        return float(np.sum(values[:, 1:] * values[:, :-1]) / (np.sum(values**2) or 1))

    share, by_chance = smoothness(fitted(held.f) - held.u), 3 / np.sqrt(held.u.size)
    return max(share - by_chance, 0.0) if share < 0.3 and smoothness(held.u) > 0.7 else None


def decoy_error(f: np.ndarray, basis: np.ndarray, rest: np.ndarray, chosen: np.ndarray) -> float:
    """How badly a linear fit does on quadratic functions of these inputs, over their spread.

    If it does well, then passing the same test says nothing for u. It is fitted to the samples
    `rest`, whose principal directions are `basis`, and is allowed its best number of those.
    """
    coordinates, rng = f @ basis.T, np.random.default_rng(0)
    shadows = coordinates @ rng.normal(size=(len(basis), 2 * _DECOYS))
    shadows -= shadows.mean(axis=0)
    decoys = shadows[:, :_DECOYS] * shadows[:, _DECOYS:]
    decoys -= decoys[rest].mean(axis=0)
    train, held = coordinates[rest], coordinates[chosen]
    slopes = decoys[rest].T @ train / np.einsum("ij,ij->j", train, train)
    misses = np.zeros(len(basis))
    for slope, truth in zip(slopes, decoys[chosen].T, strict=True):
        misses += np.mean((np.cumsum(held * slope, axis=1) - truth[:, None]) ** 2, axis=0)
    spread = np.mean(decoys**2, axis=0).sum()
    return float(np.sqrt(misses.min(initial=spread) / (spread or 1)))


def is_fitted_exactly(pairs: Dataset, cover: Span, miss: float) -> bool:
    """Whether some affine map fits every sample far better than by a held-out `miss`, an RMS norm.

    Then nothing contradicts a linear map, and the miss came from leaving weak directions unfitted.
    """
    coordinates = pairs.f @ cover.basis.T / cover.spectrum[: cover.rank]
    frame = np.linalg.qr(np.column_stack([coordinates, np.ones(len(pairs.f))])).Q
    residual = frame @ (frame.T @ pairs.u)
    residual -= pairs.u
    return bool(np.linalg.norm(residual) <= 0.01 * miss * np.sqrt(max(len(frame) - cover.rank, 1)))


def lone_samples(f: np.ndarray, cover: Span) -> np.ndarray:
    """Flags those that alone have some direction, among others that share theirs.

    The suggestions of an earlier audit are such. Holding one out would test nothing, since no
    map could predict it.
    """
    shares = np.sum((f @ cover.basis.T / cover.spectrum[: cover.rank]) ** 2, axis=1)
    is_lone = shares > 0.99
    others = shares[~is_lone]
    return is_lone if len(others) >= 5 and np.median(others) < 0.5 else np.zeros(len(f), bool)
