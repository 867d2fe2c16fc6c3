"""Step 1: plan the test inputs, from the data, the options and the seed. No model is involved."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from spanbench.checks.stress.budget import Shares, Sizes, share_out
from spanbench.checks.stress.spaces import Spaces
from spanbench.checks.subjects import Problem, check_counts
from spanbench.data.datasets import Dataset
from spanbench.data.groups import is_among, is_repeat
from spanbench.data.meshes import Meshes
from spanbench.data.samples import evenly
from spanbench.data.streams import stream
from spanbench.errors import InputError
from spanbench.inputs.channels import channels_of
from spanbench.inputs.designs import Designs
from spanbench.inputs.fields import Fields, Source
from spanbench.inputs.symmetries import NAMES, Symmetries, doubt_from_data, symmetries_of
from spanbench.measures.verdicts import ENOUGH
from spanbench.solves.probing import PROBES
from spanbench.solves.sets import DRAWN, EDGES, GIVEN, SHIFT, TRAIN, TestSet
from spanbench.solves.solver import SPARE, Solving
from spanbench.words import listed, percent, unknown

FREE_COUNT = 50  # samples of a set, where they cost no solve
_TRAIN_COUNT, _TRAIN_VALUES = 1000, 2**22  # the most that the set of training samples takes
ON_MESHES = (
    "These samples each have their own points, so no new inputs can be made from them. Draws, "
    "shifts and symmetries are left out, and only your test sets are used."
)


@dataclass(frozen=True, eq=False)
class Choices:
    """The arguments of `stress_test` that say what to test on."""

    shifts: Sequence[str] | Mapping[str, Sequence[float]] | None = None
    symmetries: Any = None
    spaces: Spaces | None = None
    makes_inputs: bool = True  # False if the training inputs are only for the guard
    count: int | None = None
    seed: int = 0


@dataclass(frozen=True, eq=False)
class Plan:
    sets: list[TestSet]
    symmetries: Symmetries = ()
    origin: str = ""  # the name of the set whose first inputs the shifts start from
    notes: list[str] = field(default_factory=list)  # what was inferred
    doubts: list[str] = field(default_factory=list)  # what makes a number mean less than it seems

    @property
    def unsolved(self) -> list[TestSet]:
        return [each for each in self.sets if not each.data.is_solved and each.kind != TRAIN]

    @property
    def needs_solver(self) -> bool:
        """Whether a solver, if there is one, has inputs to solve or symmetries to confirm."""
        return bool(self.unsolved or self.symmetries)


def plan_tests(problem: Problem, choices: Choices, solving: Solving, tolerance: float) -> Plan:
    """Checks the arguments too, so that bad input fails before any solve is spent."""
    _check(problem, choices, solving)
    given, doubts = problem.marked_if_seen(problem.tests), list[str]()
    if any(isinstance(data, Meshes) for data in (problem.train, *(each.data for each in given))):
        is_asked = solving.has_solver or choices.symmetries or choices.shifts
        return Plan(_training_set(problem, False) + given, doubts=[ON_MESHES] if is_asked else [])

    symmetries = _symmetries(problem, choices, solving, tolerance, doubts)
    is_repeat_test = any(each.kind != GIVEN for each in given)
    source = (
        problem.source
        if choices.makes_inputs and not is_repeat_test and (solving.has_solver or symmetries)
        else None
    )
    sizes = _sizes(source, choices.shifts, solving, doubts) if source else {}
    problem.reserve_names(TRAIN, DRAWN, *sizes)

    unsolved = [each for each in given if not each.data.is_solved] if solving.has_solver else []
    spaces = choices.spaces
    if solving.has_solver:
        checks = SPARE + PROBES * (1 + sum(each.solves for each in symmetries))
        others = len(unsolved) + (len(spaces.cases) if spaces and spaces.cost_solves else 0)
        are_chosen = isinstance(choices.shifts, Mapping)
        shares = share_out(
            solving.solves,
            choices.count,
            checks=checks,
            others=others,
            sizes=sizes,
            are_chosen=are_chosen,
            source=source,
        )
    else:
        count = choices.count or FREE_COUNT
        shares = Shares({DRAWN: count}, count, sizes)
    given = [
        replace(each, data=each.data.subset(evenly(each.data.count, shares.each)))
        if each in unsolved
        else each
        for each in given
    ]
    if spaces:
        given += spaces.test_sets(
            shares.each if spaces.cost_solves else choices.count, problem.template
        )

    train = _training_set(problem, bool(symmetries))
    if source is None:
        return Plan(train + given, symmetries, doubts=doubts)
    inside = _inside(source, shares, choices.seed)
    origin = next(
        (each for each in given if inside[0].flatters and _is_held_out(each, problem)), inside[0]
    )
    shifted = _shifted(source, origin, shares, choices.seed, doubts)
    doubts += [shares.note] if shares.note else []
    return Plan(inside + train + given + shifted, symmetries, origin.name, source.notes(), doubts)


def _training_set(problem: Problem, has_symmetries: bool) -> list[TestSet]:
    train = problem.train
    if train is None or not (train.is_solved or has_symmetries):
        return []
    size = problem.template.layout_f.size + problem.template.layout_u.size
    count = np.clip(2 * _TRAIN_VALUES // size, ENOUGH, _TRAIN_COUNT)
    return [TestSet(TRAIN, TRAIN, train.subset(evenly(train.count, count)))]


def _inside(source: Source, shares: Shares, seed: int) -> list[TestSet]:
    """New inputs like the training ones. For a design table, its edges and corners too."""
    sets = []
    for name, count in shares.inside.items():
        rng = stream("stress", name, seed)
        if name == DRAWN:
            inputs = source.like_training(count, rng)
        else:
            assert isinstance(source, Designs)
            inputs = source.at_edges(4 * count, rng, share=0.5 if name == EDGES else 1.0)
        is_new = ~(is_among([inputs], source.train)[0] | is_repeat(inputs))
        flatters = source.doubt if is_new.any() else "every one of them is in the training data"
        if is_new.any() or name == DRAWN:
            inputs = inputs.subset(np.flatnonzero(is_new | ~is_new.any())[:count])
            sets.append(TestSet(name, DRAWN if name == DRAWN else EDGES, inputs, flatters=flatters))
    return sets


def _is_held_out(test: TestSet, problem: Problem) -> bool:
    """Whether a set of the user's holds new inputs like the training ones."""
    data = test.data.parts[0]
    if (
        test.kind != GIVEN
        or test.flatters
        or data.count < ENOUGH
        or not data.shares_grids(problem.template)
    ):
        return False
    is_familiar = problem.is_familiar(data.subset(evenly(data.count, FREE_COUNT)))
    return is_familiar is not None and is_familiar.mean() >= 0.8


def _shifted(
    source: Source, origin: TestSet, shares: Shares, seed: int, doubts: list[str]
) -> list[TestSet]:
    starts, sets, unmoved = origin.data.parts[0].subset(slice(shares.each)), [], []
    for name, sizes in shares.sizes.items():
        low, high = source.usual(name)
        unit = source.unit(name) if isinstance(source, Fields) else np.nan
        for size in sizes:  # each size of a shift gets the same noise, so its curve is smooth
            moved = source.move(starts, {name: size}, stream("stress", name, seed))
            moved = moved.subset(source.has_moved(starts, moved))
            columns = {"usual_low": low, "usual_high": high} | (
                {} if np.isnan(unit) else {"value": size * unit}
            )
            if moved.count:
                sets.append(TestSet(name, SHIFT, moved, size, columns, origin.flatters))
            else:
                unmoved.append(f"{name} {size:g}")
    if unmoved:
        doubts.append(f"These moved no input, and were left out: {listed(unmoved)}.")
    return sets


def _sizes(source: Source, wanted: Any, solving: Solving, doubts: list[str]) -> Sizes:
    """Of the shifts that apply, those that the user names, perhaps with sizes of their own."""
    sizes = source.sizes
    if solving.equation is None and not source.train.is_table:
        sizes.pop("grid", None)  # only a solver that can be asked shows that it takes another grid
    known = list(dict.fromkeys([*sizes, *source.numbers]))
    wanted = [wanted] if isinstance(wanted, str) else sizes if wanted is None else wanted
    for name in wanted:
        if name not in known:
            raise InputError(f"for these inputs, {unknown('shift', name, known)}")
    if isinstance(wanted, Mapping):
        sizes = {name: sorted(set(map(float, np.ravel(wanted[name])))) for name in wanted}
    sizes = {name: sizes[name] for name in wanted if sizes.get(name)}
    for name in sizes.keys() & source.numbers.keys():
        if (source.numbers[name].valid(np.array(sizes[name])) != sizes[name]).any():
            raise InputError(
                f"shifts: {name} must stay within its limits, and whole if it is, unlike "
                f"{sizes[name]}"
            )
    if solving.has_solver:
        taken = solving.parameters_taken(source.train)
        for name in [name for name in source.train.parameters if name not in taken]:
            doubts.append(f"{name} was not shifted, as the solver has no such argument.")
            sizes.pop(name, None)
    return sizes


def _symmetries(
    problem: Problem, choices: Choices, solving: Solving, tolerance: float, doubts: list[str]
) -> Symmetries:
    """With no solver to check them, those that the data contradicts are left out.

    A grid that holds only one of its two edges, for instance, cannot be reflected.
    """
    data: Dataset = problem.template
    if not choices.symmetries:
        return []
    if data.is_table:
        raise InputError("symmetries move fields, and these inputs are a table of parameters")
    symmetries = symmetries_of(choices.symmetries, data, channels_of(data, problem.kinds))
    named = [] if solving.has_solver else [each for each in symmetries if each.name in NAMES]
    shares = sorted((doubt_from_data(each, data), each.name) for each in named)
    wrong = {name: share for share, name in shares if share > tolerance / 10}
    symmetries = [each for each in symmetries if each.name not in wrong]
    for name, share in wrong.items():
        doubt = (
            f"{name} cannot be used, since the data contradicts it: it keeps the mean input, but "
            f"moves the mean solution by {percent(share)}. To insist, give it as a pair of "
            "functions."
        )
        if not symmetries and not any(each.data.is_solved for each in problem.tests):
            raise InputError(doubt)
        doubts.append(f"The symmetry {doubt}")
    return symmetries


def _check(problem: Problem, choices: Choices, solving: Solving) -> None:
    check_counts(solves=solving.solves, count=choices.count)
    has_truth = solving.has_solver or choices.symmetries
    if not (problem.tests or has_truth):
        raise InputError(
            "nothing to test against: give `tests`, your solver as `equation`, or `symmetries`. "
            "No equation is assumed"
        )
    if isinstance(problem.train, Meshes) and not problem.tests:
        raise InputError(
            "these samples each have their own points, so no new inputs can be made from them: "
            "give `tests`"
        )
    if problem.train is None and choices.shifts:
        raise InputError("shifts need trained_on, from which their inputs are made")
    for each in problem.tests:
        if not each.data.is_solved and (isinstance(each.data, Meshes) or not has_truth):
            raise InputError(f"the test set {each.name} has no solutions: load it with u")
