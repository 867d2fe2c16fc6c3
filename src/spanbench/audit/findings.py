"""Audit one set of pairs."""

from dataclasses import dataclass, replace

import numpy as np

from spanbench.audit.diagnose import error_shares, needs_offset, warnings_for
from spanbench.audit.fit import Map, fit, span_of
from spanbench.audit.kernel import undetermined, weights
from spanbench.audit.summary import Summary, summarise
from spanbench.core.datasets import Dataset
from spanbench.core.errors import InputError
from spanbench.core.samples import hold_out
from spanbench.span.coverage import Coverage

SPLIT_SEED = 0
MIN_SAMPLES = 3
SUGGESTIONS = 4


@dataclass(frozen=True, eq=False)
class Trial:
    """The better of a linear and an affine map, fitted without the held-out samples."""

    fitted: Map
    held_out: Summary
    affine: bool
    linear_error: float
    affine_error: float
    shares: tuple[float, float]  # of the squared error, from inside and outside the span

    @property
    def error(self) -> float:
        return self.affine_error if self.affine else self.linear_error


@dataclass(frozen=True, eq=False)
class Findings:
    count: int
    x_f: np.ndarray | None
    x_u: np.ndarray | None
    cover: Coverage
    trial: Trial
    warnings: list[str]
    fitted: Map  # to every sample
    kernel: np.ndarray | None  # matrix / quadrature weights; None without coordinates
    undetermined: np.ndarray  # (n_f,) flags, one per column
    outside: dict[str, float]  # per query: its fraction of energy that the map does not cover
    suggested: np.ndarray  # forcings to measure next, as rows


def audit_pairs(pairs: Dataset, queries: dict[str, np.ndarray] | None = None) -> Findings:
    _check(pairs)
    count = len(pairs.f)
    rest, held = map(np.sort, hold_out(count, np.random.default_rng(SPLIT_SEED)))
    train = summarise(pairs, rest)
    w = np.ones(train.n_f) if pairs.x_f is None else _weights(pairs.x_f)
    trial = _trial(pairs, train, held, w)

    everything = train + trial.held_out
    fitted = fit(everything, w, affine=trial.affine)
    cover = span_of(everything, fitted, pairs.x_f)
    # Noise in u can leave a direction that the forcings span too weakly to be determined.
    determined = replace(cover, basis=fitted.basis) if len(fitted.basis) < cover.rank else cover
    rows = np.array(list(queries.values())) if queries else None
    return Findings(
        count=count,
        x_f=pairs.x_f,
        x_u=pairs.x_u,
        cover=cover,
        trial=trial,
        warnings=warnings_for(trial.error, trial.shares, pairs.precision),
        fitted=fitted,
        kernel=None if pairs.x_f is None else fitted.matrix / w,
        undetermined=undetermined(determined, located=pairs.x_f is not None),
        outside=dict(zip(queries, determined.outside(rows).tolist(), strict=True))
        if queries
        else {},
        suggested=determined.suggest(SUGGESTIONS, rows),
    )


def _trial(pairs: Dataset, train: Summary, held: np.ndarray, w: np.ndarray) -> Trial:
    f, u, held_out = pairs.f[held], pairs.u[held], summarise(pairs, held)
    linear, affine = fit(train, w, affine=False), fit(train, w, affine=True)
    offset = needs_offset(linear, affine, f, u, pairs.precision)
    best = affine if offset else linear
    shares = error_shares(best, span_of(train, best, pairs.x_f), train.count, f, u)
    return Trial(best, held_out, offset, linear.error(held_out), affine.error(held_out), shares)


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


def _weights(x: np.ndarray) -> np.ndarray:
    w = weights(x)
    if not w.all():
        raise InputError(
            f"the point {x[w.argmin()]} of f has no area around it: for points on a line, "
            "give one coordinate"
        )
    return w
