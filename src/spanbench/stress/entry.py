"""`spanbench.stress_test` and `spanbench.rollout`: their arguments and their tables."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from spanbench.calling.solvers import Solver
from spanbench.data.datasets import Dataset
from spanbench.errors import InputError
from spanbench.measures.errors import TOLERANCE
from spanbench.problems.spaces import PAPER_SPACES
from spanbench.stress import rollout_sentences, sentences
from spanbench.stress.long_runs import RolloutRequest, RolloutTest
from spanbench.stress.own_problem import Request, StressTest
from spanbench.stress.spaces import stress_on_spaces

Folder = str | os.PathLike[str]


def stress_test(
    predict: Any,
    spaces: Sequence[str] = PAPER_SPACES,
    *,
    equation: str | Solver | None = None,
    trained_on: Any = None,
    amplitudes: Sequence[float] | None = None,
    grids: Sequence[int] | None = None,
    n_grid: int | None = None,
    count: int | None = None,
    tests: Mapping[str, Dataset] | Dataset | None = None,
    symmetries: Any = None,
    shifts: Sequence[str] | Mapping[str, Sequence[float]] | None = None,
    kinds: Mapping[int, str] | None = None,
    tolerance: float = TOLERANCE,
    solves: int | None = None,
    per_sample: bool = False,
    seed: int = 0,
    out: Folder | None = None,
    progress: bool = True,
) -> pd.DataFrame:
    """Find where a trained model fails. `table.attrs["summary"]` says it in a few sentences.

    `predict` is a function, a fitted estimator or a torch module. With data from `spanbench.load`,
    it is tested on your own problem, against any of `tests`, `equation` and `symmetries`:

    Args:
        trained_on: The training data, whose inputs are shifted.
        tests: Your own test sets, by name.
        equation: Your solver, `solve(f)` or `solve(f, x)`. None is assumed.
        symmetries: From translate, reflect, reflect-odd, transpose and linear, or pairs of
            functions for f and for u. They bound the error from below, with no solves.
        shifts: The names of those to try, or for each name its sizes. By default all that apply.
        kinds: By channel, in place of what is inferred: free, signed, levels, uniform or fixed.
        tolerance: The relative L2 error past which the model fails.
        solves: The most calls of the solver; 500 unless `count` is given.
        count: The samples at each size of a shift.
        per_sample: Give a row for each sample, and not for each set.
        out: A folder for the page, with its tables and figures.

    Without loaded data, it is run on `spaces` of functions on the unit interval or square, at each
    of `amplitudes` and on each of `grids`, against `equation`, which is then Poisson's by default.
    The model was trained on `n_grid` intervals: by default as `trained_on` or the equation has.
    """
    if not isinstance(trained_on, Dataset) and tests is None:
        for_loaded = {"symmetries": symmetries, "shifts": shifts, "kinds": kinds, "solves": solves}
        for_loaded |= {"out": out, "per_sample": per_sample or None}
        _refuse(for_loaded | {"tolerance": None if tolerance == TOLERANCE else tolerance}, "needs")
        equation = "poisson" if equation is None else equation
        return stress_on_spaces(
            predict, spaces, equation, trained_on, amplitudes, grids, n_grid, count
        )
    on_spaces = {"amplitudes": amplitudes, "grids": grids, "n_grid": n_grid}
    _refuse(on_spaces | {"spaces": None if spaces is PAPER_SPACES else spaces}, "is not for")
    _make_folder(out)
    test = StressTest(
        Request(
            predict,
            trained_on,
            _named(tests, "test"),
            equation,
            symmetries,
            shifts,
            kinds,
            tolerance,
            solves,
            count,
            seed,
            progress,
        )
    ).run()
    if out is not None:
        write_results(Path(out), test, None)
    return stress_table(test, per_sample=per_sample)


def rollout(
    step: Any,
    held_out: Mapping[str, Dataset] | Dataset,
    steps: int = 200,
    equation: str | Solver | None = None,
    trained_on: Dataset | None = None,
    *,
    history: int = 1,
    given: Sequence[int] = (),
    kinds: Mapping[int, str] | None = None,
    tolerance: float = TOLERANCE,
    solves: int | None = None,
    count: int | None = None,
    seed: int = 0,
    out: Folder | None = None,
    progress: bool = True,
) -> pd.DataFrame:
    """Apply a trained model to its own output. A row for each `test` and `step`, from step 1.

    `table.attrs["summary"]` says how it went, and `table.attrs["blown_up"]` which trajectories of
    each test blew up, and at which step.

    Args:
        step: The model, from a batch of states to the next ones.
        held_out: Trajectories from `spanbench.load`, or several sets of them by name.
        equation: Your solver for one step. It adds shifted starts, and the column `chaos`.
        trained_on: The training data. It adds `accepted`, the share of states that are like it.
        history: How many states the model gets, along the data's axis of time.
        given: The channels that it is told at every step, and does not predict.
        solves: The most steps of the solver; 2,000 by default.
        count: The trajectories that the solver follows from each kind of start.
        kinds, tolerance, out: As for `stress_test`.
    """
    _make_folder(out)
    sets = _named(held_out, "held_out")
    test = RolloutTest(
        RolloutRequest(
            step,
            sets,
            steps,
            equation,
            trained_on,
            history,
            given,
            kinds,
            tolerance,
            solves,
            count,
            seed,
            progress,
        )
    ).run()
    if out is not None:
        write_results(Path(out), None, test)
    return rollout_table(test)


def stress_table(test: StressTest, *, per_sample: bool = False) -> pd.DataFrame:
    table = test.table(per_sample=per_sample)
    table.attrs = {"summary": " ".join(sentences.findings(test) + sentences.caveats(test))}
    table.attrs |= {"tolerance": test.tolerance, "solves": test.truth.solves if test.truth else 0}
    table.attrs["usual"] = {name: test.shifts.usual(name) for name in test.sizes}
    return table


def rollout_table(test: RolloutTest) -> pd.DataFrame:
    table = test.table()
    said = rollout_sentences.findings(test) + rollout_sentences.caveats(test)
    table.attrs = {"summary": " ".join(said), "blown_up": {r.test: r.blown_up for r in test.runs}}
    table.attrs |= {"tolerance": test.tolerance, "solves": test.truth.solves if test.truth else 0}
    return table


def write_results(out: Path, stress: StressTest | None, rollouts: RolloutTest | None) -> None:
    from spanbench.stress import page  # Matplotlib is slow to import
    from spanbench.stress.guard_page import GuardPart

    guard = None  # made first, since its solves count among the test's
    if stress and stress.guard:
        guard = GuardPart.after_stress_test(stress, stress.guard)
    elif rollouts and rollouts.guard and (train := rollouts.request.train):
        guard = GuardPart.from_inputs(
            train, rollouts.guard, rollouts.request.kinds, rollouts.request.seed
        )
    parts, sets = [], dict[str, Dataset | None]()
    if stress:
        parts.append(page.stress_part(stress, stress_table(stress)))
        sets |= {"trained on": stress.train, **stress.request.tests}
    if rollouts:
        parts.append(page.rollout_part(rollouts, rollout_table(rollouts)))
        sets |= {"trained on": rollouts.request.train, **rollouts.request.held_out}
    read = [
        f"{name}: {line}"
        for name, data in sets.items()
        if data
        for line in data.meta.get("read", [])
    ]
    page.write_page(out, parts, guard, read)


def _make_folder(out: Folder | None) -> None:
    """Before the work, so that none is lost to a folder that cannot be made."""
    if out is not None:
        Path(out).mkdir(parents=True, exist_ok=True)


def _named(sets: Mapping[str, Dataset] | Dataset | None, name: str) -> dict[str, Dataset]:
    if isinstance(sets, Mapping):
        return {str(key): data for key, data in sets.items()}
    return {} if sets is None else {name: sets}


def _refuse(arguments: dict[str, Any], words: str) -> None:
    for name, value in arguments.items():
        if value is not None:
            raise InputError(
                f"`{name}` {words} data from spanbench.load, given as trained_on or tests"
            )
