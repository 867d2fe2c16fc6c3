"""Fit a linear map to most of the samples, and try it on the rest."""

from dataclasses import dataclass

import numpy as np

from spanbench.checks.audit import diagnose
from spanbench.checks.audit.units import Units
from spanbench.data.datasets import Dataset
from spanbench.data.holding_out import split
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
    """How the better of a linear and an affine map does on samples that it was not fitted to."""

    held_out: Dataset  # in the file's units
    which: str  # which samples those are, in words
    affine: bool  # whether the map needs an offset
    linear_error: float
    affine_error: float
    miss: float  # the root mean square norm of its misses, in the audit's units
    over_mean: float  # that, over the miss of predicting the mean of u
    over_not_moving: float | None  # and over the miss of predicting u = f, for steps in time
    shares: tuple[float, float]  # of the squared misses, from inside and outside the span
    smooth_share: float | None  # of the squared misses; None unless they look like noise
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

    @property
    def systematic_share(self) -> float:
        """The most of the squared misses that may be nonlinearity, which no averaging removes."""
        if self.smooth_share is None:
            return 1.0
        return min(self.smooth_share + diagnose.smooth_by_chance(self.held_out), 1.0)


def run_trial(given: Dataset, pairs: Dataset, units: Units, is_rare: np.ndarray) -> Trial:
    """`pairs` is `given` in the audit's units. The samples that are flagged take no part."""
    usual = np.flatnonzero(~is_rare)
    *parts, which = split(pairs.subset(usual) if is_rare.any() else pairs)
    rest, chosen = (usual[part] for part in parts)
    train, held, held_out = summarise(pairs, rest), pairs.subset(chosen), given.subset(chosen)
    mean_u = train.u[0] / train.ones[0]
    linear, affine = (fit(train, pairs.input_weights, affine=each) for each in (False, True))
    errors = [units.error(held_out, units.in_file(each(held.f))) for each in (linear, affine)]
    precision = diagnose.precision_of(pairs)
    has_offset = diagnose.needs_offset(linear, affine, held.f, held.u, precision)
    best = affine if has_offset else linear
    del linear, affine

    # u may be a large constant and little else, or nearly f. Any map then has many digits right.
    size, miss, spread = (_rms_norm(held.u - each) for each in (0, best(held.f), mean_u))
    is_same_layout = pairs.channels[0] == pairs.channels[1] and units.f.size == units.u.size
    moved = _rms_norm(held.u - held_out.f * units.u) if is_same_layout else 0.0
    is_step = (pairs.trajectory is not None or moved < spread / 3) and moved > 10 * precision * size
    over_mean, over_not_moving = miss / spread if spread else 1.0, miss / moved if is_step else None
    span = span_of_inputs(train, best, pairs)
    shares = diagnose.error_shares(best, span, train.count, held.f, held.u)
    rounding = precision * size / ((min(spread, moved) if is_step else spread) or np.inf)
    warnings = diagnose.warnings_for(over_mean, over_not_moving or 0, shares, rounding)
    return Trial(
        held_out=held_out,
        which=which,
        affine=has_offset,
        linear_error=errors[0],
        affine_error=errors[1],
        miss=miss,
        over_mean=over_mean,
        over_not_moving=over_not_moving,
        shares=shares,
        smooth_share=diagnose.smooth_share_of_noise(best, held),
        decoy_error=diagnose.decoy_error((pairs.f @ span.basis.T)[usual], *parts),
        warnings=warnings,
    )


def span_of_inputs(data: Summary, fitted: Map, pairs: Dataset) -> Span:
    """Like `span_of`, but what looks like a noise floor counts as signal if u responds to it."""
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


def _rms_norm(rows: np.ndarray) -> float:
    return float(np.linalg.norm(rows) / np.sqrt(len(rows)))
