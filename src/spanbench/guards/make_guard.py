"""Make a guard from training inputs, and perhaps from a model's errors on solved inputs."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from spanbench.calling.predictors import Predictor
from spanbench.data.datasets import Dataset, joined
from spanbench.data.groups import Groups, is_among
from spanbench.data.meshes import Data, Meshes
from spanbench.data.samples import evenly
from spanbench.errors import InputError
from spanbench.guards.designs import DesignGuard
from spanbench.guards.features import Features, answers_to
from spanbench.guards.forecast import MOST, Forecast
from spanbench.guards.guard import Guard
from spanbench.guards.novelty import InputGuard
from spanbench.guards.queries import as_designs
from spanbench.inputs.parameters import Within, parameters_of
from spanbench.measures.criteria import Criteria
from spanbench.measures.reference import Reference
from spanbench.measures.samples import measure
from spanbench.measures.verdicts import NO_SKILL, summarise
from spanbench.solves.solutions import gap

ON_MESHES = (
    "These samples each have their own points, so the guard judges their parameters alone. It "
    "cannot tell a new kind of shape or field from a familiar one, nor forecast the error."
)
_PROBES = 8
_MOST_VALUES = 2**23  # of one set that a forecast learns from


def guard_of_inputs(
    train: Data,
    kinds: Mapping[Any, str] | None = None,
    within: Within | None = None,
    groups: Groups | None = None,
) -> Guard:
    """The guard that sees the inputs alone. It warns of nothing: see its `notes`."""
    notes = []
    if isinstance(train, Meshes):
        if not train.parameters:
            raise InputError(
                "these samples each have their own points and no parameters, so there is nothing "
                "by which a guard could compare them: load them with parameters"
            )
        train, notes = as_designs(train), [ON_MESHES]
    template = train.with_inputs(train.f[:0], **train.subset(slice(0)).parameters)
    if train.is_table:
        limits = {name: tuple(ends) for name, ends in (within or {}).items()}
        inputs = DesignGuard(
            train.with_inputs(train.f, **train.parameters), dict(kinds or {}), limits, notes
        )
        inputs.designs.notes()  # which checks the kinds and the limits
        return Guard(inputs, template)
    fields = InputGuard.fit(train, groups)
    numbers = parameters_of(fields.with_numbers(train).parameters, within, kinds)
    free = [f"channel {key}" for key, kind in (kinds or {}).items() if kind == "free"]
    return Guard(fields, template, limited=[numbers[name] for name in numbers if name not in free])


def with_forecast(
    guard: Guard,
    train: Dataset,
    predictor: Predictor,
    solved: list[Dataset],
    criteria: Criteria,
    notes: list[str],
) -> Guard:
    """The same guard, having learned the model's errors from the `solved` sets on its grids."""
    features, sets = Features.fit(train, guard.inputs, predictor), _new_samples(solved, train)
    if not sets:
        raise InputError("a forecast takes solved inputs that are not in the training set")
    reference = Reference.of(train if train.is_solved else sets[0], criteria)
    criteria, points, measured = replace(criteria, metrics=()), [], []
    for each in sets:
        u = answers_to(predictor, each)
        points.append(features.of(each, u))
        measured.append(measure(each, u, criteria, reference))
    columns = {key: np.concatenate([each[key] for each in measured]) for key in measured[0]}

    is_familiar = np.concatenate([guard.inputs.is_familiar(each) for each in sets])
    if is_familiar.sum() < 5:
        notes = [
            *notes,
            "Hardly any of the solved inputs are like the training ones, so the guard knows "
            "little of those: add a held-out set to the tests.",
        ]
    elif (
        summarise({key: values[is_familiar] for key, values in columns.items()})["verdict"]
        == NO_SKILL
    ):
        notes = [
            *notes,
            "The model is within the tolerance, but so is a guess that needs no model. Set a "
            "lower tolerance.",
        ]
    forecast = Forecast.fit(features.answers, np.vstack(points), columns, criteria, notes)

    # Two trainings of one network differ most where it is worst, so the probes come from there.
    medians = [np.nan_to_num(np.median(each["error"]), posinf=0) for each in measured]
    worst = sets[int(np.argmax(medians))]
    probes = joined([worst.subset(evenly(worst.count, _PROBES))])
    probes = replace(probes, u=answers_to(predictor, probes), layout_u=predictor.like.layout_u)
    probes = probes.subset(np.isfinite(probes.u).all(axis=1))
    noise = gap(probes, answers_to(predictor, probes), probes.u)
    return replace(
        guard,
        probes=probes,
        forecast=forecast,
        tolerances=criteria.tolerances,
        noise=noise,
        predictor=predictor,
    )


def _new_samples(solved: list[Dataset], train: Dataset) -> list[Dataset]:
    """Of each set on the training grids, some of the samples that are not in training."""
    most = int(np.clip(_MOST_VALUES // (train.layout_f.size + train.layout_u.size), 50, 2 * MOST))
    sets = [
        each.subset(evenly(each.count, most)) if each.count > most else each
        for each in solved
        if each.count and each.shares_grids(train)
    ]
    seen = is_among(sets, train)
    sets = [
        each.subset(~is_seen) if is_seen.any() else each
        for each, is_seen in zip(sets, seen, strict=True)
    ]
    return [each for each in sets if each.count]
