"""Audit one set of pairs."""

from dataclasses import dataclass, replace

import numpy as np

from spanbench.checks.audit import diagnose
from spanbench.checks.audit import queries as asked
from spanbench.checks.audit.kernel import finest_scale, undetermined
from spanbench.checks.audit.linearity import Linearity, judge_linearity
from spanbench.checks.audit.places import without_masked
from spanbench.checks.audit.queries import JudgedQueries
from spanbench.checks.audit.suggestions import Suggestions, directions_to_add, inputs_to_add
from spanbench.checks.audit.trial import Trial, run_trial, span_of, with_causes_checked
from spanbench.checks.audit.verdicts import judge_queries
from spanbench.data.datasets import Dataset
from spanbench.data.holding_out import split
from spanbench.data.layouts import Layout
from spanbench.errors import InputError
from spanbench.span.coverage import Span
from spanbench.span.least_squares import Map, fit
from spanbench.span.summary import summarise

MIN_SAMPLES = 3


@dataclass(frozen=True, eq=False)
class Findings:
    count: int
    read: list[str]  # how the file was read
    units: tuple[np.ndarray, np.ndarray]  # of each value of f and u; the maps are in these units
    cover: Span
    trial: Trial
    linearity: Linearity
    lone: int  # samples that alone have a direction, and so were not held out
    fitted: Map  # to every sample
    areas: np.ndarray | None  # the quadrature weights of f; None without coordinates
    undetermined: np.ndarray  # (n_f,) flags, one per column
    finest: float | None  # the width of the narrowest source that the forcings resolve
    queries: JudgedQueries | None
    suggestions: Suggestions

    @property
    def layout_f(self) -> Layout:
        return self.trial.held_out.layout_f

    @property
    def layout_u(self) -> Layout:
        return self.trial.held_out.layout_u

    @property
    def x_f(self) -> np.ndarray | None:
        return None if self.layout_f.grid.is_unknown else self.layout_f.grid.points

    @property
    def x_u(self) -> np.ndarray | None:
        return None if self.layout_u.grid.is_unknown else self.layout_u.grid.points

    @property
    def warnings(self) -> list[str]:
        return self.trial.warnings

    @property
    def is_linear(self) -> bool | None:
        return self.linearity.answer

    @property
    def has_kernel(self) -> bool:
        return self.areas is not None and bool(self.is_linear)

    @property
    def kernel(self) -> np.ndarray | None:
        """The Green's function: the matrix over the quadrature weights."""
        return self.fitted.matrix / self.areas if self.has_kernel else None


def audit_pairs(
    given: Dataset,
    queries: dict[str, np.ndarray] | None = None,
    *,
    query_precision: float = 0.0,
    suggest: int | None = None,
    keep_trial: bool = True,
) -> Findings:
    """`query_precision` is the machine epsilon of the type in which the queries were saved."""
    _check(given)
    units = _units(given.f, given.channels[0]), _units(given.u, given.channels[1])
    is_rescaled = np.ptp(units[0]) or np.ptp(units[1])
    pairs = replace(given, f=given.f / units[0], u=given.u / units[1]) if is_rescaled else given
    rows = np.array(list(queries.values()), float) if queries else None
    verdicts = None if rows is None else judge_queries(given, rows)
    trial, fitted, cover, lone = _fit_and_test(pairs, units, keep_trial)
    linearity = judge_linearity(given, trial, cover.rank)

    # Noise in u can leave a direction that the forcings span too weakly to be determined.
    is_cut = len(fitted.basis) < cover.rank and linearity.answer
    determined = replace(cover, basis=fitted.basis) if is_cut else cover
    judged = scaled = None
    if queries and rows is not None and verdicts:
        scaled = rows / units[0]
        outside = determined.outside(scaled)
        covered = asked.is_covered(determined, scaled, outside, bool(linearity.answer))
        nearest = asked.nearest_input(given.f, rows)
        judged = JudgedQueries(list(queries), verdicts, outside, covered, nearest)
    if linearity.answer:
        rounding = None if rows is None else asked.rounding_of(rows, query_precision)
        unit = directions_to_add(determined, pairs, suggest, scaled, rounding)
        suggestions = replace(unit, rows=unit.rows * np.linalg.norm(fitted.spreads) * units[0])
    else:
        doubtful = rows[judged.is_doubtful] if judged and rows is not None else None
        suggestions = inputs_to_add(given, suggest, doubtful)

    grid, flags = pairs.layout_f.grid, np.zeros(pairs.layout_f.size, bool)
    present, kept = without_masked(determined, pairs)
    flags[kept] = undetermined(present, replace(fitted, basis=fitted.basis[:, kept]), grid)
    return Findings(
        count=len(pairs.f),
        read=pairs.meta.get("read", []),
        units=units,
        cover=cover,
        trial=trial,
        linearity=linearity,
        lone=lone,
        fitted=fitted,
        areas=pairs.input_weights if grid.is_located else None,
        undetermined=flags,
        finest=finest_scale(present, grid) if grid.is_located else None,
        queries=judged,
        suggestions=suggestions,
    )


def _fit_and_test(
    pairs: Dataset, units: tuple[np.ndarray, np.ndarray], keep_trial: bool
) -> tuple[Trial, Map, Span, int]:
    """The trial, the map and span of all the samples, and how many of those are lone."""
    areas = pairs.input_weights
    is_same_form = (
        pairs.channels[0] == pairs.channels[1] and pairs.layout_f.size == pairs.layout_u.size
    )
    unmoved = units[0] / units[1] if is_same_form else None

    def attempt(rest: np.ndarray, chosen: np.ndarray, which: str) -> tuple[Trial, Map, Span]:
        trial = run_trial(pairs, areas, rest, chosen, which, unmoved)
        trial = trial if keep_trial else replace(trial, fitted=None)
        everything = summarise(pairs, np.arange(len(pairs.f)))
        fitted = fit(everything, areas, affine=trial.affine)
        cover = span_of(everything, fitted, pairs)
        del everything
        return with_causes_checked(trial, pairs, cover), fitted, cover

    rest, chosen, which = split(pairs)
    trial, fitted, cover = attempt(rest, chosen, which)
    is_lone = diagnose.lone_samples(pairs.f, cover)
    if pairs.trajectory is not None or not is_lone.any():
        return trial, fitted, cover, 0
    if is_lone[chosen].any():
        others = np.flatnonzero(~is_lone)
        rest, chosen, which = split(pairs.subset(others))
        rest = np.union1d(others[rest], np.flatnonzero(is_lone))
        trial, fitted, cover = attempt(rest, others[chosen], which)
    return trial, fitted, cover, int(is_lone.sum())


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
