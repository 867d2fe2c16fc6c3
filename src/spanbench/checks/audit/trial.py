"""Fit a map to most of the pairs and try it on the rest: is it linear, and was that tested?"""

from dataclasses import dataclass, replace

import numpy as np

from spanbench.checks.audit import diagnose
from spanbench.data.datasets import FLOAT64, Dataset
from spanbench.span.coverage import Span, threshold_of
from spanbench.span.least_squares import Map, fit
from spanbench.span.summary import Summary, summarise

MEAN, NOT_MOVING = "predicting the mean", "not moving"
# Past this error, over that of the baseline, a matrix is no Green's function.
PLAINLY_NOT_LINEAR = 0.02
# Misses that look like noise are excused up to this. More could hide too much.
MOST_NOISE = 0.25


@dataclass(frozen=True, eq=False)
class Trial:
    """The better of a linear and an affine map, fitted without the held-out samples."""

    fitted: Map
    held_out: Dataset
    which: str  # samples those are, in words
    affine: bool
    linear_error: float
    affine_error: float
    over_mean: float  # its error over that of predicting the mean of u
    over_not_moving: float | None  # and over that of predicting u = f, for steps in time
    shares: tuple[float, float]  # of the squared error, from inside and outside the span
    smooth_share: float | None  # of the squared error; None unless the misses look like noise
    decoy_error: float  # see `diagnose.decoy_error`
    warnings: list[str]

    @property
    def error(self) -> float:
        return self.affine_error if self.affine else self.linear_error

    @property
    def baseline(self) -> str:
        """The better of the two ways to predict u without learning anything."""
        return NOT_MOVING if (self.over_not_moving or 0) > self.over_mean else MEAN

    @property
    def over_baseline(self) -> float:
        return max(self.over_mean, self.over_not_moving or 0)

    @property
    def fails(self) -> bool:
        """Whether it misses samples that any linear map would have got right."""
        if diagnose.NOT_LINEAR not in self.warnings:
            return False
        is_plain = self.over_baseline * np.sqrt(self.shares[0]) > PLAINLY_NOT_LINEAR
        return (is_plain and self.smooth_share is None) or diagnose.NO_SIGNAL in self.warnings

    @property
    def fits(self) -> bool:
        """Whether its error is small, or is modest and nearly all noise."""
        if self.over_baseline <= PLAINLY_NOT_LINEAR:
            return True
        if self.smooth_share is None or self.over_baseline > MOST_NOISE:
            return False
        return self.over_baseline**2 * self.smooth_share <= PLAINLY_NOT_LINEAR**2


def run_trial(
    pairs: Dataset,
    areas: np.ndarray,
    rest: np.ndarray,
    chosen: np.ndarray,
    which: str,
    unmoved: np.ndarray | None,
) -> Trial:
    """Fit to the samples `rest` and test on `chosen`. `unmoved` times f is f in the units of u."""
    train, held = summarise(pairs, rest), pairs.subset(chosen)
    mean_f, mean_u = train.f[0] / train.ones[0], train.u[0] / train.ones[0]
    linear, affine = fit(train, areas, affine=False), fit(train, areas, affine=True)
    errors = [relative_error(each(held.f), held.u) for each in (linear, affine)]
    precision = max(pairs.precision, pairs.meta.get("precision_u", FLOAT64))
    has_offset = diagnose.needs_offset(linear, affine, held.f, held.u, precision)
    best, error = (affine, errors[1]) if has_offset else (linear, errors[0])
    del linear, affine

    # u may be a large constant and little else, or nearly f. Any map then has many digits right.
    size = float(np.linalg.norm(held.u))
    spread = float(np.linalg.norm(held.u - mean_u))
    over_mean = error * size / spread if spread else 1.0
    moved = 0.0 if unmoved is None else float(np.linalg.norm(held.u - held.f * unmoved))
    is_step = pairs.trajectory is not None or moved < spread / 3
    over_not_moving = error * size / moved if is_step and moved > 10 * precision * size else None
    least = min(spread, moved) if over_not_moving is not None else spread
    cover = span_of(train, best, pairs)
    shares = diagnose.error_shares(best, cover, train.count, held.f, held.u)
    rounding = precision * size / (least or np.inf)
    warnings = diagnose.warnings_for(over_mean, over_not_moving or 0, shares, rounding)
    if has_offset and diagnose.is_offset_open(best, mean_f, error * size / np.sqrt(len(chosen))):
        warnings.append(diagnose.OPEN_OFFSET)
    return Trial(
        fitted=best,
        held_out=held,
        which=which,
        affine=has_offset,
        linear_error=errors[0],
        affine_error=errors[1],
        over_mean=over_mean,
        over_not_moving=over_not_moving,
        shares=shares,
        smooth_share=diagnose.smooth_share_of_noise(best, held),
        decoy_error=diagnose.decoy_error(pairs.f, cover.basis, rest, chosen),
        warnings=warnings,
    )


def with_causes_checked(trial: Trial, pairs: Dataset, cover: Span) -> Trial:
    """No map is called nonlinear while a linear one fits every sample. `cover` is of them all."""
    held = trial.held_out.u
    miss = trial.error * float(np.linalg.norm(held)) / np.sqrt(len(held))
    if diagnose.NOT_LINEAR not in trial.warnings or not diagnose.is_fitted_exactly(
        pairs, cover, miss
    ):
        return trial
    causes = [diagnose.TOO_FEW if each == diagnose.NOT_LINEAR else each for each in trial.warnings]
    return replace(trial, warnings=list(dict.fromkeys(causes)))


def span_of(data: Summary, fitted: Map, pairs: Dataset) -> Span:
    """The forcings' coverage. What looks like a noise floor is signal if u responds to it."""
    coordinates, frame = data.frame
    _, values, directions = np.linalg.svd(coordinates, full_matrices=False)
    sizes = np.sqrt(np.einsum("ij,ij->j", data.f, data.f))
    levels = [
        threshold_of(values, sizes, data.count, data.precision, noise) for noise in (None, 0.0)
    ]
    ranks = [np.sum(values > threshold) for threshold, _ in levels]
    threshold, noise = levels[int(len(fitted.basis) > sum(ranks) / 2)]
    points = pairs.layout_f.grid.coordinates
    basis = directions[values > threshold] @ frame
    return Span(basis, values, threshold, noise, points, pairs.channels[0])


def relative_error(prediction: np.ndarray, u: np.ndarray) -> float:
    """In the Frobenius norm; 1 for any miss of a u that is zero."""
    miss = float(np.linalg.norm(prediction - u))
    return miss / (float(np.linalg.norm(u)) or miss or 1.0)
