"""Whether the map is linear. A good fit counts only if a nonlinear map would have fitted badly."""

from dataclasses import dataclass, replace
from enum import Enum, auto

import numpy as np

from spanbench.checks.audit import diagnose
from spanbench.checks.audit.trial import PLAINLY_NOT_LINEAR, Trial, run_trial, span_of_inputs
from spanbench.checks.audit.units import Units
from spanbench.data.datasets import Dataset
from spanbench.data.samples import first_of_each
from spanbench.span.coverage import Span
from spanbench.span.least_squares import Map, fit
from spanbench.span.summary import summarise

# A test has power if a quadratic map fails it by this much, over the error of its mean.
LEAST_DECOY_ERROR = 0.1
# A sample's leverage is how much its own solution decides the fit at its input, from 0 to 1.
# Above this, no other sample checks it.
UNCHECKED = 0.99
_RARE = 0.7  # of two inputs of one shape, at the sizes 1 and -1/2, the larger has a leverage of 0.8
# A rare sample contradicts a linear map if it misses by this many times the usual miss.
_CONTRADICTS = 5
# With enough other samples to show how far noise reaches, this many times their worst will do.
_ENOUGH_OTHERS, _PAST_THE_WORST = 50, 1.5


class Linearity(Enum):
    SHOWN = auto()
    REFUTED = auto()  # by the held-out samples
    CONTRADICTED = auto()  # by the rare samples alone
    # The reasons why the samples cannot tell:
    ANY_MAP_FITS = auto()
    TOO_NOISY = auto()
    OUTSIDE_THE_SPAN = auto()
    ONE_TRAJECTORY = auto()
    QUADRATIC_FITS = auto()


@dataclass(frozen=True, eq=False)
class LinearFit:
    """The least-squares map of all the samples, in the audit's units, and what is known of it."""

    units: Units
    map: Map
    span: Span
    trial: Trial
    linearity: Linearity
    may_have_offset: bool  # it has one, or the inputs cannot tell
    # For each sample:
    leverage: np.ndarray
    is_rare: np.ndarray  # see `_rare_samples`
    misses: np.ndarray  # (samples, named channels): the likely norm of its noise, or 0 if unchecked

    @property
    def factors(self) -> tuple[np.ndarray, np.ndarray]:
        """The map's matrix in the file's units, as left.T @ right."""
        return self.units.in_file(self.map.responses), self.map.duals * self.units.f

    @property
    def is_linear(self) -> bool | None:
        """None if the samples cannot tell."""
        if self.linearity in (Linearity.REFUTED, Linearity.CONTRADICTED):
            return False
        return self.linearity is Linearity.SHOWN or None


def fit_and_test(given: Dataset) -> LinearFit:
    units = Units.of(given)
    pairs, is_rare = units.scaled(given), np.zeros(given.count, bool)
    trial = run_trial(given, pairs, units, is_rare)
    everything = summarise(pairs, np.arange(pairs.count))
    fitted = fit(everything, pairs.input_weights, affine=trial.affine)
    span = span_of_inputs(everything, fitted, pairs)
    coordinates = _frame(pairs.f @ (span.basis.T / span.spectrum[: span.rank]))
    if pairs.trajectory is None and (is_rare := _rare_samples(_with_constant(coordinates))).any():
        trial = run_trial(given, pairs, units, is_rare)
        linear, affine = (fit(everything, pairs.input_weights, affine=a) for a in (False, True))
        # Where the usual inputs share a constant part, only the rare ones can show an offset.
        if _spans_a_constant(_frame(coordinates[~is_rare])) and diagnose.needs_offset(
            linear, affine, pairs.f[is_rare], pairs.u[is_rare], diagnose.precision_of(pairs)
        ):
            trial = replace(trial, affine=True)
        fitted = affine if trial.affine else linear
    del everything
    if diagnose.is_offset_open(coordinates, min(trial.over_mean, PLAINLY_NOT_LINEAR)):
        trial = replace(trial, warnings=[*trial.warnings, diagnose.OPEN_OFFSET])

    may_have_offset = trial.affine or _spans_a_constant(coordinates)
    if trial.affine:
        coordinates = _with_constant(coordinates)
    leverage, misses = _unfitted(coordinates, pairs.u, units)
    norms = np.linalg.norm(misses, axis=1)
    if diagnose.NOT_LINEAR in trial.warnings and np.sqrt(np.mean(norms**2)) <= 0.01 * trial.miss:
        # Nothing contradicts a linear map: the trial missed by leaving weak directions unfitted.
        causes = [diagnose.TOO_FEW if w == diagnose.NOT_LINEAR else w for w in trial.warnings]
        trial = replace(trial, warnings=list(dict.fromkeys(causes)))
    linearity = _judge(given, trial, span.rank)
    if linearity is Linearity.SHOWN and _is_contradicted(pairs.u, fitted, norms, is_rare, trial):
        linearity = Linearity.CONTRADICTED
    return LinearFit(
        units, fitted, span, trial, linearity, may_have_offset, leverage, is_rare, misses
    )


def _unfitted(frame: np.ndarray, u: np.ndarray, units: Units) -> tuple[np.ndarray, np.ndarray]:
    """Each sample's leverage, and what no linear map fits of it, even with the weak directions."""
    leverage, residuals = np.vecdot(frame, frame), frame @ (frame.T @ u)
    residuals -= u
    remaining = np.where(leverage < UNCHECKED, 1 - leverage, np.inf)  # a fit absorbs some noise
    return leverage, units.norms(residuals) / np.sqrt(remaining)[:, None]


def _is_contradicted(
    u: np.ndarray, fitted: Map, misses: np.ndarray, is_rare: np.ndarray, trial: Trial
) -> bool:
    """Whether the map misses a rare sample by more than noise, which may grow with u, explains."""
    if not is_rare.any():
        return False
    sizes = np.linalg.norm(u - fitted.offset, axis=1)
    larger = np.maximum(sizes / np.sqrt(np.mean(sizes[~is_rare] ** 2)), 1)
    limit, others = _CONTRADICTS * trial.miss, (misses / larger)[~is_rare]
    if len(others) >= _ENOUGH_OTHERS:
        limit = min(limit, _PAST_THE_WORST * others.max())
    allowed = np.maximum(limit * larger, PLAINLY_NOT_LINEAR * sizes)
    return bool((misses > allowed)[is_rare].any())


def _spans_a_constant(frame: np.ndarray) -> bool:
    """Whether all inputs have about the same part of some shape, which acts as an offset."""
    return bool(np.sum(frame.sum(axis=0) ** 2) > 0.9 * len(frame))


def _judge(pairs: Dataset, trial: Trial, rank: int) -> Linearity:
    if trial.fails:
        return Linearity.REFUTED
    if len(np.unique(first_of_each(pairs.f))) <= rank + 1:
        return Linearity.ANY_MAP_FITS
    if not trial.fits:
        return Linearity.OUTSIDE_THE_SPAN if trial.smooth_share is None else Linearity.TOO_NOISY
    if _is_one_trajectory(pairs):
        return Linearity.ONE_TRAJECTORY
    if trial.decoy_error < max(LEAST_DECOY_ERROR, 3 * trial.over_mean):
        return Linearity.QUADRATIC_FITS
    return Linearity.SHOWN


def _is_one_trajectory(pairs: Dataset) -> bool:
    """Also if it was saved as pairs, where each u is the next f."""
    if pairs.trajectory is not None:
        return not np.ptp(pairs.trajectory)
    return np.array_equal(pairs.u[:-1], pairs.f[1:])


def _rare_samples(frame: np.ndarray) -> np.ndarray:
    """Flags the few samples that decide a direction nearly alone, among many that share theirs.

    The suggestions of an earlier audit are such. They stay out of the trial, since no map could
    predict one that was held out. `frame` has orthonormal columns, and a row for each sample.
    """
    leverage = np.vecdot(frame, frame)
    others = leverage[leverage <= UNCHECKED]
    if len(others) < 5 or np.median(others) >= 0.5:
        return np.zeros(len(frame), bool)
    is_rare = leverage > np.clip(4 * np.median(others), _RARE, UNCHECKED)
    if is_rare.any():  # without the larger of a pair, the smaller is alone
        is_rare |= np.sum(_frame(frame * ~is_rare[:, None]) ** 2, axis=1) > UNCHECKED
    return is_rare


def _frame(columns: np.ndarray) -> np.ndarray:
    """Orthonormal columns with the span of `columns`, which were so before some rows were cut."""
    squares, axes = np.linalg.eigh(columns.T @ columns)
    kept = squares > 1e-9
    return columns @ (axes[:, kept] / np.sqrt(squares[kept]))


def _with_constant(frame: np.ndarray) -> np.ndarray:
    """The same orthonormal columns, and one more if they do not span a constant column."""
    missed = 1 - frame @ frame.sum(axis=0)
    missed -= frame @ (missed @ frame)  # again, since little may be left
    size = np.linalg.norm(missed)
    return np.column_stack([frame, missed / size]) if size > 1e-5 else frame
