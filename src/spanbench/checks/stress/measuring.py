"""Step 3: measure each model on the solved sets, into one long table with a row for each sample."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from spanbench.checks.close_ups import CloseUp
from spanbench.checks.subjects import Model, Problem
from spanbench.data.datasets import Dataset
from spanbench.data.groups import trajectories_in
from spanbench.inputs.symmetries import Symmetries
from spanbench.measures.criteria import Criteria
from spanbench.measures.reference import Reference
from spanbench.measures.samples import Columns, measure
from spanbench.measures.tables import parameter_column
from spanbench.progress import progress_bar
from spanbench.solves.sets import DRAWN, GIVEN, SEARCHED, SHIFT, TestSet


@dataclass(frozen=True, eq=False)
class Measured:
    samples: pd.DataFrame
    close_ups: dict[tuple[str, TestSet], CloseUp] = field(default_factory=dict)  # by model and set
    notes: list[str] = field(default_factory=list)  # how errors were measured, if not as usual
    doubts: list[str] = field(default_factory=list)


def reference_for(problem: Problem, sets: list[TestSet], criteria: Criteria) -> Reference | None:
    """From the training solutions. Without those, each set's own mean is its baseline."""
    if problem.train is not None and problem.train.is_solved:
        return Reference.of(problem.train, criteria)
    first = next((each.solved for each in sets if each.is_solved.any()), None)
    return None if first is None else replace(Reference.of(first, criteria), mean=None)


def measure_sets(
    models: list[Model],
    sets: list[TestSet],
    problem: Problem,
    criteria: Criteria,
    reference: Reference | None,
    symmetries: Symmetries = (),
    progress: bool = False,
) -> Measured:
    found = Measured(pd.DataFrame(), notes=reference.notes if reference else [])
    frames: dict[Model, list[pd.DataFrame]] = {model: [] for model in models}
    for test in progress_bar("test sets", progress, iterable=sets):
        about = _about(test, problem)
        is_on_grid = test.data.parts[0].shares_grids(problem.template)
        if symmetries and not is_on_grid and test.kind == GIVEN:
            found.doubts.append(
                f"{test.name} is on another grid, where the symmetries were not tried."
            )
        for model in models:
            try:
                columns = _of_model(
                    model, test, criteria, reference, symmetries if is_on_grid else (), found
                )
            except Exception as error:
                error.add_note(
                    f"This was on the set {test.label}{model.label and ', with '}{model.label}."
                )
                raise
            frames[model].append(pd.DataFrame(model.columns | about | columns))
    samples = pd.concat([frame for each in frames.values() for frame in each], ignore_index=True)
    return replace(found, samples=samples)


def _about(test: TestSet, problem: Problem) -> dict[str, Any]:
    """The columns that are the same for every model."""
    data = test.data
    about: dict[str, Any] = {
        "test": test.name,
        "size": test.size,
        "kind": test.kind,
        "inputs": test.digest,
    }
    about |= test.columns | {"flatters": test.flatters, "sample": np.arange(data.count)}
    about["problem"] = test.problems or ""
    if test.kind == GIVEN or data.trajectory is not None:
        groups = trajectories_in(data)
        about |= {} if groups.are_single else {"trajectory": groups.numbers}
    if (is_familiar := problem.is_familiar(data)) is not None:
        about["accepted"] = is_familiar
    numbers = data.parameters
    if test.kind in (DRAWN, SHIFT, SEARCHED) and problem.source and isinstance(data, Dataset):
        numbers = problem.source.numbers_of(data)  # with the channels that are constant in space
    return about | {parameter_column(name): values for name, values in numbers.items()}


def _of_model(
    model: Model,
    test: TestSet,
    criteria: Criteria,
    reference: Reference | None,
    symmetries: Symmetries,
    found: Measured,
) -> Columns:
    """It adds to the close-ups and the doubts of `found`. An unsolved sample's columns are NaN."""
    label, is_solved = " ".join(filter(None, [model.label, test.label])), test.is_solved
    columns: Columns = {}
    close_ups: list[CloseUp] = []
    if is_solved.any():
        assert reference is not None
        parts = []
        for part in test.solved.parts:
            answer = model.predictor.answer(part)
            measured = measure(part, answer.u, criteria, reference)
            parts.append(measured | {"interpolated": np.full(part.count, answer.is_interpolated)})
            if part.layout_u.grid.size > 1:
                close_ups = [
                    max(
                        [*close_ups, CloseUp.of(label, part, answer.u, measured)],
                        key=lambda each: each.excess,
                    )
                ]
        if answer.is_interpolated and test.kind == GIVEN:
            found.doubts.append(f"{label} was interpolated to the model's grid ({answer.why}).")
        for key in parts[0]:
            values = np.concatenate([each[key] for each in parts])
            columns[key] = values if is_solved.all() else _spread(values, is_solved)
    if symmetries:
        inputs = test.data.parts[0]
        u = model.predictor.predict(inputs)
        comparisons = {
            each: each.compare(model.predictor.predict, inputs, u) for each in symmetries
        }
        bounds = {each: comparison.bound() for each, comparison in comparisons.items()}
        columns["disagreement"] = np.max(list(bounds.values()), axis=0)
        if not is_solved.any():
            loosest = max(criteria.tolerances[name] for name in criteria.channels)
            columns["tolerance"] = np.full(inputs.count, np.inf if criteria.atols else loosest)
            worst = max(bounds, key=lambda each: bounds[each].mean())
            expected, given = comparisons[worst].expected, comparisons[worst].given
            if np.isfinite(expected.u).all():
                plain = Criteria.of(expected)
                measured = measure(expected, given, plain, Reference.of(expected, plain))
                close_ups = [CloseUp.of(label, expected, given, measured, worst.name)]
    for close_up in close_ups:
        found.close_ups[model.label, test] = close_up
    return columns


def _spread(values: np.ndarray, is_solved: np.ndarray) -> np.ndarray:
    spread = np.full(len(is_solved), np.nan)
    spread[is_solved] = values
    return spread
