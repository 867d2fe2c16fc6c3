"""Audit one set of samples whose inputs are fields."""

from dataclasses import dataclass, replace

import numpy as np

from spanbench.checks.audit.kernel import finest_scale, undetermined
from spanbench.checks.audit.linearity import LinearFit, fit_and_test
from spanbench.checks.audit.places import without_masked
from spanbench.checks.audit.queries import Queries, ask_guard, has_new_parameters, with_span
from spanbench.checks.audit.suggestions import Suggestions, directions_to_add, inputs_to_add
from spanbench.checks.audit.uncertainty import Uncertainty
from spanbench.checks.audit.units import counted_values
from spanbench.data.datasets import Dataset
from spanbench.errors import InputError
from spanbench.guards.make_guard import guard_of_inputs
from spanbench.inputs.parameters import Within, parameters_of
from spanbench.words import counted, listed

MIN_SAMPLES = 3


@dataclass(frozen=True)
class Options:
    tolerance: float = 0.1  # the relative error that a linear map may have on a query
    suggest: int | None = None  # how many inputs to suggest
    within: Within | None = None

    def __post_init__(self) -> None:
        if not 0 < self.tolerance < 1:
            raise InputError(
                f"--tolerance is a relative error between 0 and 1, such as 0.05 for 5%, and not "
                f"{self.tolerance:g}"
            )


@dataclass(frozen=True, eq=False)
class Findings:
    count: int
    read: list[str]  # how the file was read
    notes: list[str]  # what the audit left out, and why
    tolerance: float
    fit: LinearFit
    areas: np.ndarray | None  # the quadrature weights of f; None without coordinates
    undetermined: np.ndarray  # a flag for each column of the matrix
    finest: float | None  # the width of the narrowest source that the inputs resolve
    queries: Queries | None
    suggestions: Suggestions

    @property
    def template(self) -> Dataset:
        """Some samples, for their layouts."""
        return self.fit.trial.held_out

    @property
    def has_kernel(self) -> bool:
        return self.areas is not None and bool(self.fit.is_linear)


def audit_fields(
    data: Dataset, queries: Dataset | None = None, options: Options | None = None
) -> Findings:
    """`queries` have the layout of `data`, and perhaps their names in `meta["names"]`."""
    options = options or Options()
    check_samples(data)
    parameters_of(data.parameters, options.within, None)  # which checks the limits
    fit = fit_and_test(data)
    known = Uncertainty.of(fit, data) if fit.is_linear else None
    asked, notes = None, notes_on_mask(data)
    if data.parameters:
        notes.append(f"The linear map takes f alone, and ignores {listed(data.parameters)}.")
    if queries is not None:
        shared = {name: data.parameters[name] for name in queries.parameters}
        if unjudged := [name for name in data.parameters if name not in shared]:
            notes.append(f"The queries do not give {listed(unjudged)}, which the guard skips.")
        judged = replace(data, parameters=shared)
        within = {name: ends for name, ends in (options.within or {}).items() if name in shared}
        asked = ask_guard(guard_of_inputs(judged, within=within), judged, queries)
        doubts = known.doubts(queries.f * fit.units.f) if known else None
        asked = with_span(asked, fit, judged, queries, doubts, options.tolerance)

    if known and not (queries and has_new_parameters(data, queries).any()):
        uncovered = queries.f[~asked.table.covered] if queries and asked else data.f[:0]
        suggestions = directions_to_add(known, data, options.suggest, uncovered, options.tolerance)
    else:
        doubtful = queries.subset(asked.are_worth_solving) if queries and asked else None
        if doubtful:  # a parameter that they do not give is taken from the first sample
            given = data.subset(np.zeros(doubtful.count, int)).parameters | doubtful.parameters
            doubtful = replace(doubtful, parameters=given)
        suggestions = inputs_to_add(data, options.suggest, doubtful, options.within)

    # Noise in u can leave a direction that the inputs span too weakly to be determined.
    is_cut = len(fit.map.basis) < fit.span.rank and fit.is_linear
    span, kept = without_masked(
        replace(fit.span, basis=fit.map.basis) if is_cut else fit.span, data
    )
    grid, flags = data.layout_f.grid, np.zeros(data.layout_f.size, bool)
    flags[kept] = undetermined(span, replace(fit.map, basis=fit.map.basis[:, kept]), grid)
    return Findings(
        count=data.count,
        read=data.meta.get("read", []) + (queries.meta.get("read", []) if queries else []),
        notes=notes + (asked.guard.notes if asked else []),
        tolerance=options.tolerance,
        fit=fit,
        areas=data.input_weights if grid.is_located else None,
        undetermined=flags,
        finest=finest_scale(span, grid) if grid.is_located else None,
        queries=asked,
        suggestions=suggestions,
    )


def check_samples(data: Dataset) -> None:
    if data.count < MIN_SAMPLES:
        raise InputError(
            f"holding samples out needs at least {MIN_SAMPLES}, and there are {data.count}"
        )
    u = data.u if data.mask is None else data.u[:, counted_values(data)]
    for name, values in (("f", data.f), ("u", u)):
        if not values.size:
            continue
        largest = max(values.max(), -values.min())
        if largest == 0:
            raise InputError(f"every value of {name} is zero")
        if not 1e-60 < largest < 1e60:  # beyond this, squares of errors leave float64
            raise InputError(f"{name} reaches {largest:.0e}: rescale it to between 1e-60 and 1e60")


def notes_on_mask(data: Dataset) -> list[str]:
    partly = 0 if data.mask is None else np.sum(data.mask.any(axis=0) & ~counted_values(data))
    note = f"The fit leaves out {counted(partly, 'value')} of u that only some samples have."
    return [note] if partly else []
