"""Audit a design table: what its designs cover, and how well they determine each output."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from spanbench.checks.audit.findings import Options, check_samples, notes_on_mask
from spanbench.checks.audit.queries import INVALID, Queries, as_points, ask_guard
from spanbench.checks.audit.suggestions import Suggestions, inputs_to_add
from spanbench.checks.audit.units import counted_values
from spanbench.data.datasets import Dataset
from spanbench.data.holding_out import split
from spanbench.data.meshes import Meshes
from spanbench.errors import InputError
from spanbench.guards.guard import Guard
from spanbench.guards.interpolant import Interpolant
from spanbench.guards.make_guard import guard_of_inputs
from spanbench.guards.queries import as_designs
from spanbench.inputs.designs import Designs
from spanbench.inputs.parameters import Parameter
from spanbench.measures.weights import Weights

HARDLY_DETERMINED = 0.5  # an output's held-out miss, over that of predicting its mean
_DRAWS = 1000
_OWN_MESHES = "Each sample lies on a mesh of its own, so the samples have no points in common"


@dataclass(frozen=True, eq=False)
class DesignFindings:
    count: int
    read: list[str]  # how the file was read
    notes: list[str]  # what the audit left out, and why
    designs: Designs
    parameters: list[dict[str, Any]]  # a record of each, with its range and its widest gap
    filled: float  # the share of the box of the ranges in which the guard accepts a design
    outputs: pd.DataFrame  # a row for each, with the held-out misses of two fits
    held_out: str  # which designs those were, in words
    asked: Dataset | None
    queries: Queries | None
    suggestions: Suggestions

    @property
    def hardly_determined(self) -> list[str]:
        is_poor = self.outputs[["linear_miss", "smooth_miss"]].min(axis=1) > HARDLY_DETERMINED
        return list(self.outputs.name[is_poor])


def audit_designs(data: Dataset, queries: Dataset | None, options: Options) -> DesignFindings:
    """`data` may be unsolved. `queries` have its parameters."""
    check_samples(data)
    guard = guard_of_inputs(data, within=options.within)
    designs = Designs(data, within=options.within)
    asked = doubtful = None
    if queries is not None:
        asked = ask_guard(guard, data, queries)
        table = asked.table.assign(valid=asked.table.valid & _keeps_the_rules(designs, queries))
        table["verdict"] = table.verdict.mask(table.doubtful & ~table.valid, INVALID)
        asked = replace(asked, table=table)
        doubtful = queries.subset(asked.are_worth_solving)
    rest, chosen, held_out = split(data)
    return DesignFindings(
        count=data.count,
        read=data.meta.get("read", []) + (queries.meta.get("read", []) if queries else []),
        notes=data.meta.get("notes", []) + notes_on_mask(data),
        designs=designs,
        parameters=[_covered_values(each) for each in designs.parameters.values()],
        filled=_filled(guard, designs),
        outputs=_held_out_misses(designs, rest, chosen),
        held_out=f"{len(chosen):,} of {data.count:,} designs: {held_out}",
        asked=queries,
        queries=asked,
        suggestions=inputs_to_add(data, options.suggest, doubtful, options.within),
    )


def designs_of(meshes: Meshes) -> Dataset:
    """All that can be judged of samples on their own meshes: the table of their parameters."""
    if not meshes.parameters:
        raise InputError(
            f"{_OWN_MESHES}, and the audit can judge neither their span nor their map. Interpolate "
            "them to one grid, or give the numbers that set each design with --parameter"
        )
    note = f"{_OWN_MESHES}. The audit judges their parameters alone: not their shapes or solutions."
    return replace(as_designs(meshes), meta=meshes.meta | {"notes": [note]})


def _covered_values(parameter: Parameter) -> dict[str, Any]:
    row = {"name": parameter.name, "distinct": len(parameter.values)}
    if parameter.is_category:
        return row | {"categories": parameter.values.tolist()}
    row |= {"low": parameter.low, "high": parameter.high}
    gaps = np.diff(parameter.to_unit(parameter.values))
    gaps[parameter.is_whole & (np.diff(parameter.values) == 1)] = 0  # nothing lies between those
    if gaps.any():
        low, high = parameter.values[gaps.argmax() :][:2]
        row |= {"gap_low": low, "gap_high": high, "gap": gaps.max()}
    return row


def _filled(guard: Guard, designs: Designs) -> float:
    """Each parameter is drawn by itself, evenly in its range, unless others determine it."""
    rng, values = np.random.default_rng(0), {}
    for name, each in designs.parameters.items():
        if each.is_category:
            values[name] = rng.choice(each.values, _DRAWS)
        else:
            values[name] = each.valid(each.from_unit(rng.random(_DRAWS)))
    values |= {tie.name: tie.value(values) for tie in designs.ties}
    drawn = designs.train.with_inputs(np.empty((_DRAWS, 0)), **values)
    return float(guard.check(drawn).accepted.mean())


def _held_out_misses(designs: Designs, rest: np.ndarray, chosen: np.ndarray) -> pd.DataFrame:
    """For each named output, the root mean square miss of two fits over that of its mean."""
    data, columns = designs.train, ["name", "low", "high", "linear_miss", "smooth_miss"]
    if not data.is_solved:
        return pd.DataFrame(columns=columns)
    counts = counted_values(data)
    data = replace(data, u=data.u * counts.astype(float), mask=counts[None])
    train, held = data.subset(rest), data.subset(chosen)
    points, mean = as_points(data, data), train.u.mean(axis=0)
    points -= points[rest].mean(axis=0)
    linear = mean + points[chosen] @ np.linalg.lstsq(points[rest], train.u - mean, 1e-10)[0]
    weights = Weights.of(held)
    spread, *misses = (
        np.linalg.norm(weights.rms(held.u, less=each), axis=0)
        for each in (mean, linear, Interpolant(designs, train).at(held))
    )
    # An output that never changes has no spread to measure against, and needs no fit.
    spread[spread <= 1e-12 * np.linalg.norm(weights.rms(held.u), axis=0)] = np.inf
    stored = np.tile(np.arange(data.channels[1]), data.layout_u.grid.size)
    values = [data.u[:, counts & np.isin(stored, each)] for each in weights.channels.values()]
    ranges = [[v.min(initial=np.inf) for v in values], [v.max(initial=-np.inf) for v in values]]
    found = [list(weights.channels), *ranges, *(miss / spread for miss in misses)]
    return pd.DataFrame(dict(zip(columns, found, strict=True)))


def _keeps_the_rules(designs: Designs, queries: Dataset) -> np.ndarray:
    """Flags those that keep what all the training designs have in common, such as a sign."""
    is_valid = np.ones(queries.count, bool)
    for name, each in designs.numbers.items():
        values = queries.parameters[name]
        is_valid &= (values == np.rint(values)) | (not each.is_whole)
        is_valid &= ~each.has_other_sign(values)
    for tie in designs.ties:
        is_valid &= ~tie.is_broken(queries.parameters)
    return is_valid
