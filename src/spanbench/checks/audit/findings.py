"""Audit one set of pairs."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from spanbench.checks.audit import diagnose
from spanbench.checks.audit.kernel import finest_scale, undetermined
from spanbench.checks.audit.linearity import Linearity, judge_linearity
from spanbench.checks.audit.places import without_masked
from spanbench.checks.audit.queries import nearest_input, with_span
from spanbench.checks.audit.suggestions import Suggestions, directions_to_add, inputs_to_add
from spanbench.checks.audit.trial import Trial, run_trial, span_of, with_causes_checked
from spanbench.data.datasets import Dataset
from spanbench.data.holding_out import split
from spanbench.data.layouts import Layout
from spanbench.errors import InputError
from spanbench.guards.calibration import Calibration
from spanbench.guards.make_guard import guard_from_scores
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
    queries: pd.DataFrame | None  # a row for each, in the order given
    calibration: Calibration | None  # of the guard, if there are queries
    notes: list[str]
    suggestions: Suggestions

    @property
    def layout_f(self) -> Layout:
        return self.trial.held_out.layout_f

    @property
    def layout_u(self) -> Layout:
        return self.trial.held_out.layout_u

    @property
    def is_linear(self) -> bool | None:
        return self.linearity.answer

    @property
    def has_kernel(self) -> bool:
        return self.areas is not None and bool(self.is_linear)


def audit_pairs(
    given: Dataset,
    queries: dict[str, np.ndarray] | None = None,
    *,
    suggest: int | None = None,
) -> Findings:
    _check(given)
    units = _units(given.f, given.channels[0]), _units(given.u, given.channels[1])
    is_rescaled = np.ptp(units[0]) or np.ptp(units[1])
    pairs = replace(given, f=given.f / units[0], u=given.u / units[1]) if is_rescaled else given
    rows = np.array(list(queries.values()), float) if queries else None
    trial, fitted, cover, lone = _fit_and_test(pairs, units)
    linearity = judge_linearity(given, trial, cover.rank)

    # Noise in u can leave a direction that the forcings span too weakly to be determined.
    is_cut = len(fitted.basis) < cover.rank and linearity.answer
    determined = replace(cover, basis=fitted.basis) if is_cut else cover
    judged = scaled = guard = None
    if queries and rows is not None:
        scaled, guard = rows / units[0], guard_from_scores(replace(given, parameters={}))
        judged = guard.check(given.with_inputs(rows), guard.inputs.calibration.usual_rate)
        judged = with_span(judged, determined, scaled, bool(linearity.answer))
        judged = judged.assign(name=list(queries), nearest=nearest_input(given.f, rows))
    if linearity.answer:
        unit = directions_to_add(determined, pairs, suggest, scaled)
        suggestions = replace(unit, rows=unit.rows * np.linalg.norm(fitted.spreads) * units[0])
    else:
        doubtful = None if judged is None or rows is None else rows[judged.doubtful]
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
        calibration=guard.inputs.calibration if guard else None,
        notes=guard.notes if guard else [],
        suggestions=suggestions,
    )


def _fit_and_test(
    pairs: Dataset, units: tuple[np.ndarray, np.ndarray]
) -> tuple[Trial, Map, Span, int]:
    """The trial, the map and span of all the samples, and how many of those are lone."""
    areas = pairs.input_weights
    is_same_form = (
        pairs.channels[0] == pairs.channels[1] and pairs.layout_f.size == pairs.layout_u.size
    )
    unmoved = units[0] / units[1] if is_same_form else None

    def attempt(rest: np.ndarray, chosen: np.ndarray, which: str) -> tuple[Trial, Map, Span]:
        trial = run_trial(pairs, areas, rest, chosen, which, unmoved)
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
