"""Plan what a claim is tested on: independent draws, or the user's own held-out samples."""

from dataclasses import dataclass, replace

import numpy as np

from spanbench.checks.subjects import Problem
from spanbench.data.datasets import Dataset, joined
from spanbench.data.groups import is_among, is_repeat, trajectories_in
from spanbench.data.streams import stream
from spanbench.errors import InputError
from spanbench.inputs.designs import Designs, is_bounded
from spanbench.inputs.fields import Source
from spanbench.solves.sets import TestSet
from spanbench.words import counted, listed

_BLOCK = 32  # draws are made so many at a time, so that a larger budget begins with the same ones


@dataclass(frozen=True, eq=False)
class Population:
    test: TestSet
    described: str
    draw: np.ndarray  # for each sample, the independent draw that it belongs to
    counts: np.ndarray  # and whether it is evidence
    note: str = ""
    taken_out: int = 0  # draws that were moved into the training data, perhaps for being misses


def source_of_draws(problem: Problem) -> Source:
    """Where `within` gives a parameter both its limits, draws cover all that lies between them."""
    assert isinstance(problem.train, Dataset)
    if problem.train.is_table:
        return Designs(problem.train, problem.kinds, problem.within, is_box=True)
    assert problem.source is not None
    return problem.source


def drawn_inputs(source: Source, count: int, seed: int) -> Dataset:
    blocks = []
    for block in range(-(-count // _BLOCK)):
        rng = stream("verify", seed, block)
        inputs = source.like_training(_BLOCK, rng, independent=True)
        for name, each in source.numbers.items():
            if is_bounded(each) and not isinstance(source, Designs):
                reach = 0.499 * each.is_whole
                source.set_number(
                    inputs,
                    name,
                    rng.uniform(each.limits[0] - reach, each.limits[1] + reach, _BLOCK),
                )
        blocks.append(inputs)
    return joined(blocks).subset(slice(count))


def drawn_population(test: TestSet, source: Source, steps: int, doubt: str) -> Population:
    """`test` has `steps` rows for each of the inputs that were drawn."""
    bounded = [
        f"{n} from {p.limits[0]:g} to {p.limits[1]:g}"
        for n, p in source.numbers.items()
        if is_bounded(p)
    ]
    if not isinstance(source, Designs):
        described = "new inputs like the training ones" + (
            f", with {listed(bounded)}" if bounded else ""
        )
    else:
        rest = (
            "the part of their training range that the designs fill"
            if source.envelope.views
            else "their training range"
        )
        described = f"designs spread evenly over {rest}"
        if bounded:
            others = (
                f", and the other parameters over {rest}"
                if len(bounded) < len(source.parameters)
                else ""
            )
            described = f"designs spread evenly over {listed(bounded)}{others}"
    if by_factors := [
        n for n, p in source.numbers.items() if p.is_logarithmic and not is_bounded(p)
    ]:
        described += f" (in the logarithm of {listed(by_factors)})"
    rows = np.arange(test.data.count)
    return Population(replace(test, flatters=doubt), described, rows // steps, rows >= 0)


def held_out_population(test: TestSet, problem: Problem, steps: int) -> Population:
    """Training samples and repeats are no evidence, and a trajectory is one draw."""
    data, said = test.data, []
    if not data.is_solved:
        raise InputError(f"the test set {test.name} has no solutions: load it with u")
    groups = trajectories_in(data)
    is_seen = is_among([data], problem.train)[0] if problem.train else np.zeros(data.count, bool)
    is_seen = np.isin(groups.numbers, groups.numbers[is_seen])
    is_new = np.isin(groups.numbers, groups.numbers[~is_repeat(data)])
    noun = ("sample", "samples") if groups.are_single else ("trajectory", "trajectories")
    for is_dropped, why in ((is_seen, "in the training data"), (~is_new & ~is_seen, "repeated")):
        if is_dropped.any():
            said.append(f"{counted(len(np.unique(groups.numbers[is_dropped])), *noun)} {why}")
    # A set that holds the training data whole was joined with it. A few of its samples may have
    # been picked, as the worst inputs of an earlier verification are.
    is_picked = problem.train is not None and is_seen.sum() < problem.train.count / 2
    taken_out = len(np.unique(groups.numbers[is_seen])) if is_picked else 0
    rows = np.arange(data.count)
    if steps > 1:
        rows, short = _first_steps(test, steps)
        said += [f"{counted(short, *noun)} with fewer than {steps} steps"] if short else []
        test = replace(test, data=data.subset(rows))
    note = f"Of {test.name}, these count as no evidence: {listed(said)}. " if said else ""
    described = f"{noun[1]} like those of {'your test set' if test.name == 'test' else test.name}"
    return Population(
        test,
        described,
        groups.numbers[rows],
        (is_new & ~is_seen)[rows],
        (note + groups.note).strip(),
        taken_out,
    )


def _first_steps(test: TestSet, steps: int) -> tuple[np.ndarray, int]:
    """The rows of each trajectory's first steps, and how many trajectories are too short."""
    if test.data.trajectory is None:
        raise InputError(f"a claim over several steps needs trajectories, and {test.name} has none")
    _, firsts, lengths = np.unique(test.data.trajectory, return_index=True, return_counts=True)
    if lengths.max() < steps:
        raise InputError(
            f"the longest trajectory of {test.name} has {lengths.max()} steps, not {steps}"
        )
    return (firsts[lengths >= steps, None] + np.arange(steps)).ravel(), int(np.sum(lengths < steps))
