"""Audit one set of pairs."""

from dataclasses import dataclass, replace

import numpy as np

from spanbench.audit import diagnose
from spanbench.audit.kernel import finest_scale, undetermined
from spanbench.audit.verdicts import Verdicts, judge_queries
from spanbench.core.datasets import FLOAT64, Dataset
from spanbench.core.errors import InputError
from spanbench.core.holding_out import split
from spanbench.core.least_squares import Map, fit
from spanbench.core.summary import Summary, summarise
from spanbench.span.coverage import Coverage, threshold_of

MIN_SAMPLES = 3
SUGGESTIONS = 4
# Past this error inside the span, over that of the mean, a matrix is no Green's function.
PLAINLY_NOT_LINEAR = 0.02


@dataclass(frozen=True, eq=False)
class Trial:
    """The better of a linear and an affine map, fitted without the held-out samples."""

    fitted: Map | None  # None if it is not wanted afterwards, since it can be large
    held_out: Dataset
    which: str  # samples those are, in words
    affine: bool
    linear_error: float
    affine_error: float
    over_mean: float  # its error over that of predicting the mean of u
    shares: tuple[float, float]  # of the squared error, from inside and outside the span
    is_noise: bool  # whether its misses look like noise
    warnings: list[str]

    @property
    def error(self) -> float:
        return self.affine_error if self.affine else self.linear_error

    @property
    def is_linear(self) -> bool | None:
        """None if the samples are too few to tell. Noise in u does not count against it."""
        if diagnose.NOT_LINEAR in self.warnings:
            is_plain = self.over_mean * np.sqrt(self.shares[0]) > PLAINLY_NOT_LINEAR
            if (is_plain and not self.is_noise) or diagnose.NO_SIGNAL in self.warnings:
                return False
        is_open = diagnose.TOO_FEW in self.warnings and self.over_mean > PLAINLY_NOT_LINEAR
        return None if is_open else True


@dataclass(frozen=True, eq=False)
class Findings:
    count: int
    read: list[str]  # how the file was read
    units: tuple[np.ndarray, np.ndarray]  # of each value of f and u; all below are in these units
    cover: Coverage
    trial: Trial
    fitted: Map  # to every sample
    areas: np.ndarray | None  # the quadrature weights of f; None without coordinates
    undetermined: np.ndarray  # (n_f,) flags, one per column
    finest: float | None  # the width of the narrowest source that the forcings resolve
    outside: dict[str, float]  # per query: its fraction of energy that the map does not cover
    verdicts: Verdicts | None  # the guard's, on the queries
    suggested: np.ndarray  # forcings to measure next, as rows

    @property
    def x_f(self) -> np.ndarray | None:
        grid = self.trial.held_out.form_f.grid
        return None if grid.is_unknown else grid.points

    @property
    def x_u(self) -> np.ndarray | None:
        grid = self.trial.held_out.form_u.grid
        return None if grid.is_unknown else grid.points

    @property
    def warnings(self) -> list[str]:
        return self.trial.warnings

    @property
    def is_linear(self) -> bool | None:
        return self.trial.is_linear

    @property
    def has_kernel(self) -> bool:
        return self.areas is not None and self.is_linear is not False

    @property
    def kernel(self) -> np.ndarray | None:
        """The Green's function: the matrix over the quadrature weights."""
        return self.fitted.matrix / self.areas if self.has_kernel else None


def audit_pairs(
    pairs: Dataset, queries: dict[str, np.ndarray] | None = None, *, keep_trial: bool = True
) -> Findings:
    _check(pairs)
    units = _units(pairs.f, pairs.channels[0]), _units(pairs.u, pairs.channels[1])
    if np.ptp(units[0]) or np.ptp(units[1]):
        pairs = replace(pairs, f=pairs.f / units[0], u=pairs.u / units[1])
    rows = np.array(list(queries.values())) / units[0] if queries else None
    verdicts = None if rows is None else judge_queries(pairs, rows)
    areas, is_located = pairs.weights, pairs.form_f.grid.is_located
    trial = _trial(pairs, areas)
    trial = trial if keep_trial else replace(trial, fitted=None)

    everything = summarise(pairs, np.arange(len(pairs.f)))
    fitted = fit(everything, areas, affine=trial.affine)
    cover = _span_of(everything, fitted, pairs)
    del everything
    # Noise in u can leave a direction that the forcings span too weakly to be determined.
    is_cut = len(fitted.basis) < cover.rank and trial.is_linear is not False
    determined = replace(cover, basis=fitted.basis) if is_cut else cover
    outside = [] if rows is None else determined.outside(rows).tolist()
    return Findings(
        count=len(pairs.f),
        read=pairs.meta.get("read", []),
        units=units,
        cover=cover,
        trial=trial,
        fitted=fitted,
        areas=areas if is_located else None,
        undetermined=undetermined(determined, fitted, located=is_located),
        finest=finest_scale(determined) if is_located else None,
        outside=dict(zip(queries or {}, outside, strict=True)),
        verdicts=verdicts,
        suggested=determined.suggest(SUGGESTIONS, rows),
    )


def relative_error(prediction: np.ndarray, u: np.ndarray) -> float:
    """In the Frobenius norm; 1 for any miss of a u that is zero."""
    miss = float(np.linalg.norm(prediction - u))
    return miss / (float(np.linalg.norm(u)) or miss or 1.0)


def _trial(pairs: Dataset, areas: np.ndarray) -> Trial:
    rest, chosen, which = split(pairs)
    train, held = summarise(pairs, rest), pairs.subset(chosen)
    mean_f, mean_u = train.f[0] / train.ones[0], train.u[0] / train.ones[0]
    linear, affine = fit(train, areas, affine=False), fit(train, areas, affine=True)
    errors = [relative_error(each(held.f), held.u) for each in (linear, affine)]
    precision = max(pairs.precision, pairs.meta.get("precision_u", FLOAT64))
    has_offset = diagnose.needs_offset(linear, affine, held.f, held.u, precision)
    best = affine if has_offset else linear
    del linear, affine

    # u may be a large constant and little else, which any map predicts to many digits.
    gain = np.linalg.norm(held.u) / (np.linalg.norm(held.u - mean_u) or np.inf)
    over_mean = float(errors[has_offset] * gain) if gain else 1.0
    shares = diagnose.error_shares(best, _span_of(train, best, pairs), train.count, held.f, held.u)
    warnings = diagnose.warnings_for(over_mean, shares, precision * gain)
    miss = errors[1] * np.linalg.norm(held.u) / np.sqrt(len(chosen))
    if has_offset and diagnose.is_offset_open(best, mean_f, miss):
        warnings.append(diagnose.OPEN_OFFSET)
    is_noise = diagnose.looks_like_noise(best, held)
    return Trial(
        best, held, which, has_offset, errors[0], errors[1], over_mean, shares, is_noise, warnings
    )


def _span_of(data: Summary, fitted: Map, pairs: Dataset) -> Coverage:
    """The forcings' coverage. What looks like a noise floor is signal if u responds to it."""
    coordinates, frame = data.frame
    _, values, directions = np.linalg.svd(coordinates, full_matrices=False)
    sizes = np.sqrt(np.einsum("ij,ij->j", data.f, data.f))
    levels = [
        threshold_of(values, sizes, data.count, data.precision, noise) for noise in (None, 0.0)
    ]
    ranks = [np.sum(values > threshold) for threshold, _ in levels]
    threshold, noise = levels[int(len(fitted.basis) > sum(ranks) / 2)]
    points = pairs.form_f.grid.coordinates
    basis = directions[values > threshold] @ frame
    return Coverage(basis, values, threshold, noise, points, pairs.channels[0])


def _units(rows: np.ndarray, channels: int) -> np.ndarray:
    """All 1, unless some channel is ten times another: it would then hide the other's errors."""
    values = rows.reshape(len(rows), -1, channels)
    sizes = np.sqrt(np.einsum("ijk,ijk->k", values, values))
    sizes = np.where(sizes > 0, sizes / sizes.max(), 1)
    return np.tile(sizes if sizes.min() < 0.1 else np.ones_like(sizes), values.shape[1])


def _check(pairs: Dataset) -> None:
    if len(pairs.f) < MIN_SAMPLES:
        raise InputError(
            f"holding samples out needs at least {MIN_SAMPLES}, and there are {len(pairs.f)}"
        )
    for name, values in (("f", pairs.f), ("u", pairs.u)):
        largest = max(values.max(), -values.min())
        if largest == 0:
            raise InputError(f"every value of {name} is zero")
        if not 1e-60 < largest < 1e60:  # beyond this, squares of errors leave float64
            raise InputError(f"{name} reaches {largest:.0e}: rescale it to between 1e-60 and 1e60")
