"""What every check of a trained model starts from: the models, their data and the criteria."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from numbers import Integral
from typing import Any

import numpy as np

from spanbench.calling.predictors import Predictor, adapt
from spanbench.data.datasets import Dataset
from spanbench.data.groups import is_among
from spanbench.data.meshes import Data, Meshes
from spanbench.errors import InputError
from spanbench.guards.guard import Guard
from spanbench.guards.make_guard import guard_of_inputs
from spanbench.guards.queries import as_designs
from spanbench.inputs.fields import Source, source_of
from spanbench.inputs.parameters import Within
from spanbench.measures.criteria import Criteria, Limits
from spanbench.measures.errors import TOLERANCE
from spanbench.measures.quantities import Quantity
from spanbench.solves.sets import GIVEN, TestSet, aligned_sets

_SEEN = 0.1  # a set with a larger share of training samples flatters the model


@dataclass(frozen=True, eq=False)
class Model:
    predictor: Predictor
    name: str | None = None  # None for a lone model
    seed: int | None = None  # its place in a list of several trainings

    @property
    def columns(self) -> dict[str, Any]:
        """What tells its rows from those of the other models."""
        return {} if self.name is None else {"model": self.name, "seed": self.seed or 0}

    @property
    def label(self) -> str:
        return (
            ""
            if self.name is None
            else self.name + ("" if self.seed is None else f" (seed {self.seed})")
        )


@dataclass(frozen=True, eq=False)
class Measures:
    """The arguments of a check that say what is measured."""

    tolerance: Limits = TOLERANCE
    atol: Limits | None = None
    quantities: Mapping[str, Quantity] | None = None
    metrics: Sequence[str] | None = None

    def criteria_for(self, template: Dataset) -> Criteria:
        return Criteria.of(template, self.tolerance, self.atol, self.quantities, self.metrics)


@dataclass(frozen=True, eq=False)
class Problem:
    """The user's data, and what they state of it. No model is involved."""

    train: Data | None
    tests: list[TestSet]
    template: Dataset  # any set with the model's layouts
    kinds: Mapping[Any, str] | None = None
    within: Within | None = None

    @classmethod
    def of(
        cls,
        train: Any,
        tests: list[TestSet],
        kinds: Mapping[Any, str] | None,
        within: Within | None,
    ) -> "Problem":
        """Puts the tests in the order of the training data."""
        if not isinstance(train, Dataset | Meshes | None):
            raise InputError(
                f"trained_on must come from spanbench.load, and is a {type(train).__name__}"
            )
        if train is None and not tests:
            raise InputError("give trained_on or tests, from spanbench.load")
        if train is None and within:
            raise InputError(
                "within limits the inputs that are made from trained_on, so give that too"
            )
        template = (train or tests[0].data).parts[0]
        solved = next((each.data.parts[0] for each in tests if each.data.is_solved), None)
        if (
            solved
            and not template.is_solved
            and solved.layout_f.grid.matches(template.layout_f.grid)
        ):
            template = replace(
                template,
                layout_u=solved.layout_u,
                mask=None if solved.has_own_masks else solved.mask,
            )
        return cls(train, tests, template, kinds, within).with_template(template)

    def with_template(self, template: Dataset) -> "Problem":
        """Inputs that come with no solutions do not say what one is like, until a model answers."""
        train = self.train
        if isinstance(train, Dataset) and not train.is_solved:
            train = replace(train, layout_u=template.layout_u, mask=template.mask)
        return replace(
            self, train=train, tests=aligned_sets(self.tests, template), template=template
        )

    def answered_by(self, model: Model) -> "Problem":
        """Where only input fields were given, the model's answers show what a solution is like."""
        if self.template.is_solved or self.template.is_table or self.tests:
            return self
        return self.with_template(model.predictor.like)

    @property
    def sample_data(self) -> Data:
        """What a model is first tried on."""
        return self._first if isinstance(self._first, Meshes) else self.template

    @property
    def _first(self) -> Data:
        return self.train or (self.tests[0].data if self.tests else self.template)

    @cached_property
    def source(self) -> Source | None:
        """Of new inputs. None where none can be made: with no training data, or on meshes."""
        return (
            source_of(self.train, self.kinds, self.within)
            if isinstance(self.train, Dataset)
            else None
        )

    @cached_property
    def guard(self) -> Guard | None:
        """The guard of the training inputs, if there are enough of them to have one."""
        if (
            self.train is None
            or self.train.count < 3
            or (isinstance(self.train, Meshes) and not self.train.parameters)
        ):
            return None
        return guard_of_inputs(self.train, self.kinds, self.within)

    def is_familiar(self, data: Data) -> np.ndarray | None:
        """For each input, whether it is like the training ones. None if the guard cannot say."""
        if self.guard is None or not data.count:
            return None
        if self.guard.probes.is_table:
            return self.guard.inputs.is_familiar(as_designs(data))
        own = self.template.layout_f.grid
        if isinstance(data, Meshes) or not (
            own.matches(data.layout_f.grid) or own.can_resample(data.layout_f.grid)
        ):
            return None
        if not own.matches(data.layout_f.grid):
            data = self.template.with_inputs(
                data.layout_f.grid.resample(data.f, own), **data.parameters
            )
        return self.guard.inputs.is_familiar(data)

    def marked_if_seen(self, sets: list[TestSet]) -> list[TestSet]:
        """The same sets, of which those that hold many training samples are said to flatter."""
        if self.train is None or not sets:
            return sets
        marked = []
        for each, is_seen in zip(
            sets, is_among([each.data for each in sets], self.train), strict=True
        ):
            why = f"{is_seen.mean():.0%} of its inputs are in the training data"
            marked.append(replace(each, flatters=why) if is_seen.mean() > _SEEN else each)
        return marked

    def reserve_names(self, *names: str) -> None:
        """Refuses a set of the user's that has the name of one which the check makes."""
        for each in self.given:
            if each.name in names:
                raise InputError(
                    f"a test set may not be called {each.name}, which names other rows"
                )

    @property
    def given(self) -> list[TestSet]:
        return [each for each in self.tests if each.kind == GIVEN]

    @property
    def read(self) -> list[str]:
        """How each set of the user's was read."""
        sets = {"trained on": self.train} | {each.name: each.data for each in self.given}
        return [
            f"{name}: {line}"
            for name, data in sets.items()
            if data
            for line in data.meta.get("read", [])
        ]

    @property
    def units(self) -> dict[str, str]:
        return dict(self._first.meta.get("units", {}))


def adapt_models(models: Any, data: Data) -> list[Model]:
    """From one model, a list of its trainings, or a dict of either by name."""
    is_lone = not isinstance(models, Mapping | list | tuple)
    named = models if isinstance(models, Mapping) else {None if is_lone else "model": models}
    found = []
    for name, given in named.items():
        trainings = dict(enumerate(given)) if isinstance(given, list | tuple) else {None: given}
        for seed, model in trainings.items():
            try:
                predictor = adapt_model(model, data)
            except Exception as error:
                if name is not None:
                    error.add_note(f"This was the model {name}.")
                raise
            found.append(Model(predictor, None if name is None else str(name), seed))
    if not found:
        raise InputError("there is no model to test")
    return found


def adapt_model(model: Any, data: Data) -> Predictor:
    """It is tried on some of `data`, so that one which cannot work says so before any solve."""
    if isinstance(model, Mapping | list | tuple):
        raise InputError("give one model at a time. Calls that share a store share their solves")
    predictor, some = adapt(model, data), data.parts[0].subset(slice(7))
    u = predictor.answer(
        replace(some, layout_u=predictor.like.layout_u) if not some.is_solved else some
    ).u
    is_lost = np.isnan(u) if some.mask is None else np.isnan(u) & some.mask
    if is_lost.any(axis=1).all():
        raise InputError(f"the model gave NaN for each of the data's first {some.count} inputs")
    return predictor


def check_counts(**counts: Any) -> None:
    for name, value in counts.items():
        if value is not None and (not isinstance(value, Integral) or int(value) < 1):
            raise InputError(f"{name} must be a whole number, 1 or more, not {value!r}")
