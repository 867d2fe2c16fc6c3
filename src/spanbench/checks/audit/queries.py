"""What the data says of each query: the guard's answer, and whether the samples cover it."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy.cluster.vq import vq

from spanbench.checks.audit.linearity import LinearFit
from spanbench.checks.audit.uncertainty import Doubts, unseen_norms
from spanbench.data.datasets import Dataset
from spanbench.errors import InputError
from spanbench.guards.guard import Guard
from spanbench.guards.make_guard import guard_of_inputs
from spanbench.guards.quantities import find_quantities, units_of
from spanbench.inputs.parameters import parameters_of
from spanbench.words import percent

ACCEPTED, MEASURED, REFUSED = "accepted", "measured", "refused"
NOT_COVERED, LINEAR_MAP_ONLY, INVALID = "not covered", "linear map only", "invalid"
# A query is not covered if a larger share of its norm lies outside the span. For a map that may
# not be linear the span promises nothing, and warns only of a large miss.
MAX_UNSEEN, MAX_UNSEEN_IF_NOT_LINEAR = 0.01, 0.5
BENDS = "the map bends at the size of the samples that are like it"
_SAME = 1e-3  # of each quantity's spread: a query this close to a sample is that sample
_BLOCK_VALUES = 2**22
_LIKE_RARE_SAMPLES = "only a few rare samples have its shape or size, too few to learn from"


@dataclass(frozen=True, eq=False)
class Queries:
    """`table` has a row for each query, in the order given. docs/audit.md lists its columns."""

    table: pd.DataFrame
    guard: Guard
    # The share of inputs like the samples' that the guard refuses. None is stated for a table.
    false_alarms: float | None

    @property
    def are_worth_solving(self) -> np.ndarray:
        return (self.table.doubtful & self.table.valid).to_numpy()

    @property
    def worst_first(self) -> pd.DataFrame:
        table = self.table.assign(is_open=~self.table.covered)
        keys = [key for key in ("is_open", "doubtful", "expected_error", "novelty") if key in table]
        return table.sort_values(keys, ascending=False)


def ask_guard(guard: Guard, data: Dataset, queries: Dataset) -> Queries:
    """The guard's answer to each query, whether it is within the limits, and its nearest sample."""
    for name, values in queries.parameters.items():
        if values.dtype.kind == "f" and not np.isfinite(values).all():
            raise InputError(f"{name} is a number in the data, so it must be one in every query")
    rate = None if data.is_table else guard.calibration.usual_rate
    table = guard.check(queries, rate)[["accepted", "reason", "novelty"]].copy()
    table.insert(0, "name", queries.meta.get("names") or list(map(str, range(queries.count))))
    table["valid"] = guard.is_possible(queries)
    samples, rows = as_points(data, data), as_points(queries, data)
    nearest, distances = _nearest(samples, rows)
    spread = np.sqrt(samples.var(axis=0).sum())
    is_measured = _is_copy(queries, data.subset(nearest), guard.inputs.usual(data))
    table["nearest"] = distances / np.maximum(np.linalg.norm(rows, axis=1), _SAME * spread)
    table["reason"] = table.reason.mask(is_measured, "")
    table = table.assign(measured=is_measured, accepted=table.accepted | is_measured, covered=True)
    return Queries(_with_verdicts(table), guard, rate)


def with_span(
    asked: Queries,
    fit: LinearFit,
    data: Dataset,
    queries: Dataset,
    doubts: Doubts | None,
    tolerance: float,
) -> Queries:
    """Adds what the span says of each query, and for a linear map the `doubts` of its answer."""
    span, table, rows = fit.span, asked.table.copy(), queries.f * fit.units.f
    norms = np.linalg.norm(rows, axis=1) + np.finfo(float).tiny
    unseen = unseen_norms(rows, span.basis, span) / norms
    table["outside"] = span.outside(rows)
    is_outside = unseen > (MAX_UNSEEN if doubts else MAX_UNSEEN_IF_NOT_LINEAR)
    outside = [f"{percent(each**0.5)} of its norm is outside the span" for each in table.outside]

    only_rare = _rests_on_rare_samples(fit, data, queries) & ~table.measured
    instead = np.where(unseen > MAX_UNSEEN, outside, _LIKE_RARE_SAMPLES)
    is_stale = ~table.accepted & table.valid
    if is_stale.any():  # the guard's reason ignores the samples that it refuses itself
        is_odd = ~asked.guard.check(data, asked.false_alarms).accepted.to_numpy()
        is_stale &= _share_from(is_odd, fit, data, queries) > 0.3
    table["reason"] = table.reason.mask(only_rare | is_stale, instead)

    if doubts is None:
        table["covered"] = ~(is_outside | only_rare) | table.measured
        table["reason"] = table.reason.mask(table.accepted & ~table.covered & is_outside, outside)
        return replace(asked, table=_with_verdicts(table))
    is_other_problem = has_new_parameters(data, queries)
    table["expected_error"] = np.where(is_other_problem, np.inf, doubts.errors)
    table["covered"] = ~is_outside & (table.expected_error <= tolerance)
    causes = np.where(is_outside, outside, _largest_doubts(doubts))
    causes = np.where(is_other_problem, "no sample has its parameters", causes)
    table["reason"] = table.reason.where(table.covered, causes)
    verdicts = {
        NOT_COVERED: ~table.covered,
        MEASURED: table.measured,
        REFUSED: ~table.valid,
        LINEAR_MAP_ONLY: only_rare | ~table.accepted,
    }
    return replace(asked, table=_with_verdicts(table, verdicts))


def has_new_parameters(data: Dataset, queries: Dataset) -> np.ndarray:
    """Flags queries with a parameter outside the samples' range. The linear map ignores those."""
    flags = np.zeros(queries.count, bool)
    for name, values in queries.parameters.items():
        known = data.parameters[name]
        if known.dtype.kind == "U":
            flags |= ~np.isin(values, known)
        else:
            flags |= (values < known.min()) | (values > known.max())
    return flags


def as_points(data: Dataset, like: Dataset) -> np.ndarray:
    """A row for each input, in which every parameter varies as much as the field f does."""
    columns = []
    for name, known in like.parameters.items():
        values = data.parameters[name]
        if known.dtype.kind == "U":
            columns += [values == category for category in np.unique(known)]
        else:
            columns.append((values - known.mean()) / (known.std() or abs(known[0]) or 1))
    if not columns:
        return data.f
    return np.hstack([data.f, np.column_stack(columns) * (np.sqrt(like.f.var(axis=0).sum()) or 1)])


def _with_verdicts(table: pd.DataFrame, rules: dict[str, pd.Series] | None = None) -> pd.DataFrame:
    """Each query gets the first verdict whose rule holds. The default rules are for any map."""
    rules = rules or {
        MEASURED: table.measured,
        REFUSED: ~table.accepted,
        NOT_COVERED: ~table.covered,
    }
    verdicts = np.select(list(rules.values()), list(rules), ACCEPTED)
    return table.assign(verdict=verdicts, doubtful=~np.isin(verdicts, [ACCEPTED, MEASURED]))


def _rests_on_rare_samples(fit: LinearFit, data: Dataset, queries: Dataset) -> np.ndarray:
    """Flags queries that least squares builds from rare samples, and that are unlike the rest."""
    flags = _share_from(fit.is_rare, fit, data, queries) > MAX_UNSEEN
    if flags.any():
        guard = guard_of_inputs(data.subset(~fit.is_rare))
        flags &= ~guard.check(queries, guard.calibration.usual_rate).accepted.to_numpy()
    return flags


def _share_from(samples: np.ndarray, fit: LinearFit, data: Dataset, queries: Dataset) -> np.ndarray:
    """The share of each query's norm that least squares builds from the flagged samples."""
    span, rows, chosen = fit.span, queries.f * fit.units.f, data.f[samples] * fit.units.f
    duals = span.basis.T / span.spectrum[: span.rank]
    parts = rows @ duals @ (chosen @ duals).T @ chosen
    return np.linalg.norm(parts, axis=1) / (np.linalg.norm(rows, axis=1) + np.finfo(float).tiny)


def _largest_doubts(doubts: Doubts) -> np.ndarray:
    causes = {
        "its answer is too small beside the noise in the samples that are like it": doubts.noise,
        "the samples hardly have one of its shapes": doubts.unseen,
        BENDS: doubts.bend,
        "a linear map does not fit the samples closely enough": doubts.misfit,
        "it is larger than the samples that tested linearity": doubts.misfit * (doubts.growth - 1),
    }
    shares = [np.max(part / doubts.answer, axis=1) for part in causes.values()]
    return np.array(list(causes))[np.argmax(shares, axis=0)]


def _is_copy(queries: Dataset, samples: Dataset, usual: Dataset) -> np.ndarray:
    """Flags each query that equals the sample in its row, beside the spread of the `usual` ones.

    Each channel and parameter has its own unit, so that a large one hides no change in another.
    """
    is_same = np.ones(queries.count, bool)
    if not usual.is_table:
        units = units_of(usual.f, find_quantities(replace(usual, parameters={})))
        spread = np.linalg.norm(usual.f.std(axis=0, dtype=float) / units)
        is_same &= np.linalg.norm((queries.f - samples.f) / units, axis=1) <= _SAME * spread
    for name, each in parameters_of(usual.parameters, None, None).items():
        asked, known = queries.parameters[name], samples.parameters[name]
        if each.is_category:
            is_same &= asked == known
        else:
            spread = each.to_unit(usual.parameters[name]).std() or 1.0
            is_same &= np.abs(each.to_unit(asked) - each.to_unit(known)) <= _SAME * spread
    return is_same


def _nearest(samples: np.ndarray, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each row, the number of the nearest sample, and the distance to it."""
    mean = samples.mean(axis=0, dtype=float)
    centred = samples - mean
    blocks = np.array_split(rows, min(len(rows), 1 + len(rows) * len(samples) // _BLOCK_VALUES))
    numbers, distances = zip(*(vq(block - mean, centred) for block in blocks), strict=True)
    return np.concatenate(numbers), np.concatenate(distances)
