"""`spanbench.guard` and `spanbench.next_inputs`."""

import warnings
from collections.abc import Mapping, Sequence
from concurrent.futures import Executor
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from spanbench.calling.solvers import Solver
from spanbench.checks.guarding import SOLVES, learned_guard
from spanbench.checks.stress.spaces import rows_as_inputs
from spanbench.checks.subjects import Measures, Problem, adapt_model
from spanbench.data.datasets import Dataset
from spanbench.data.groups import Groups
from spanbench.data.meshes import Data, Meshes
from spanbench.errors import InputError, tell
from spanbench.guards.candidates import Candidates
from spanbench.guards.guard import Guard
from spanbench.guards.make_guard import guard_of_inputs
from spanbench.guards.next_inputs import aim_for, choose_next
from spanbench.guards.queries import as_designs, read_inputs
from spanbench.inputs.channels import channels_of
from spanbench.inputs.parameters import Within
from spanbench.inputs.symmetries import symmetries_of
from spanbench.measures.criteria import Limits
from spanbench.measures.errors import TOLERANCE
from spanbench.measures.quantities import Quantity
from spanbench.solves.sets import given_sets
from spanbench.solves.solver import Folder, Solving


def guard(
    train: Any,
    *,
    model: Any = None,
    equation: str | Solver | None = None,
    tests: Any = None,
    tolerance: Limits = TOLERANCE,
    atol: Limits | None = None,
    quantities: Mapping[str, Quantity] | None = None,
    metrics: Sequence[str] | None = None,
    kinds: Mapping[Any, str] | None = None,
    within: Within | None = None,
    groups: Any = None,
    solves: int = SOLVES,
    store: Folder | None = None,
    executor: Executor | None = None,
    seed: int = 0,
) -> Guard:
    """Make a guard, which says of each query whether to trust a model's answer to it.

    From the training inputs alone, it refuses queries that are unlike them. Given the `model` and
    some truth, it forecasts that model's error instead.

    Args:
        train: The training data, or a row for each input. Or the file that `Guard.save` wrote.
        model: The trained model. It needs `equation`, `tests` or both.
        equation: Your solver, which solves new inputs for the guard to learn from.
        tests: Solved sets to learn from, or the `out` folder of a stress test or of `verify`.
        tolerance, atol, quantities: What an answer must meet, as for `stress_test`.
        metrics: Has no effect here. It is taken so that all checks can share their arguments.
        kinds, within: What an input may be, as for `stress_test`.
        groups: A label for each training sample. Those that share one are held out together, as
            the states of a trajectory are. By default that is found from their distances.
        solves: The most samples that the solver is given.
        store, executor: Where solves are kept and run, as for `stress_test`.
        seed: Of the new inputs.

    Returns:
        A guard, with the methods `check(queries)` and `save(path)`.

    Example:
        >>> import numpy as np, spanbench
        >>> train = np.random.default_rng(0).normal(size=(200, 8))
        >>> print(spanbench.guard(train).check([np.zeros(8), np.full(8, 9.0)]).accepted.tolist())
        [True, False]
    """
    has_truth = equation is not None or tests is not None
    if isinstance(train, str | PathLike):
        if has_truth or tolerance != TOLERANCE or atol or quantities or within:
            raise InputError(
                "a saved guard takes only its model: make a new one, or give check() a tolerance"
            )
        return Guard.load(Path(train), model)
    if has_truth != (model is not None):
        raise InputError("to forecast a model's error, give model= and also equation= or tests=")
    data = _training_set(train)
    made = guard_of_inputs(data, kinds, within, _groups(groups, data))
    if model is not None and isinstance(data, Dataset):
        measures = Measures(tolerance, atol, quantities, metrics)
        problem = Problem.of(data, given_sets(tests), kinds, within)
        made = learned_guard(
            made, model, problem, Solving(equation, solves, store, executor), measures, seed
        )
    for note in made.notes:
        warnings.warn(note, stacklevel=2)
    return made


def next_inputs(
    train: Any,
    count: int,
    *,
    model: Any = None,
    tests: Any = None,
    equation: str | Solver | None = None,
    guard: Guard | None = None,
    symmetries: Any = None,
    pool: Any = None,
    kinds: Mapping[Any, str] | None = None,
    within: Within | None = None,
    solves: int = SOLVES,
    seed: int = 0,
) -> Any:
    """Choose the inputs that are most worth solving and training on next.

    They are aimed at where the model is worst, by the best evidence that you give. With none, they
    are those that are least like the training inputs.

    Args:
        train: The training data, or a row for each input.
        count: How many inputs to choose.
        model: The trained model. For a design table it is evidence by itself.
        tests: Solved sets, or the `out` folder of a check, to measure the model's errors on.
        equation: Your solver, to measure them on new inputs, for `solves` more solves.
        guard: In place of those three, a guard that has learned the model's errors.
        symmetries: With no measured errors, inputs are preferred on which the model breaks these.
        pool: Inputs to choose from. By default, new ones are made.
        kinds, within: What an input may be, as for `stress_test`.
        solves: The most samples that `equation` is given.
        seed: Of the new inputs.

    Returns:
        A batch in the training data's axes. For a design table, a (count, parameters) array, or a
        DataFrame if there is a category. For a field with parameters, data with `.inputs` and
        `.parameters`.

    Example:
        >>> import numpy as np, spanbench
        >>> k = np.linspace(1, 2, 11)
        >>> train = spanbench.load(parameters={"k": k}, u={"y": k**2})
        >>> print(spanbench.next_inputs(train, 3, within={"k": (1, 1.5)}).max() <= 1.5)
        True
    """
    data = _training_set(train)
    if isinstance(data, Meshes):
        guard_of_inputs(data)  # which refuses meshes that have no parameters
        data, model, tests = as_designs(data), None, None
        tell(
            "These samples each have their own points, so the designs are chosen by their "
            "parameters alone."
        )
    has_truth = equation is not None or tests is not None
    if (symmetries or has_truth) and model is None:
        raise InputError("that shows where a model is wrong, so give model= too")
    problem = Problem.of(data, given_sets(tests), kinds, within)
    known = guard or guard_of_inputs(data, kinds, within)
    if has_truth:
        known = learned_guard(known, model, problem, Solving(equation, solves), Measures(), seed)
    predictor, usual = known.predictor, known.inputs.usual(data)
    if model is not None and predictor is None:
        predictor = adapt_model(model, usual)
    moves = (
        symmetries_of(symmetries, predictor.like, channels_of(usual, kinds))
        if symmetries and predictor
        else []
    )
    aim = aim_for(data, known, predictor, moves)
    if model is not None and aim is None:
        tell(
            "With no `tests`, `equation` or `symmetries`, nothing shows where the model is "
            "wrong, so it is not used."
        )

    candidates = None if pool is not None else Candidates(data, known, kinds, within)
    for line in candidates.source.notes() if candidates else []:
        tell(line)
    offered = None if pool is None else read_inputs(pool, data, name="inputs of the pool")
    chosen = choose_next(
        data, count, guard=known, candidates=candidates, aim=aim, pool=offered, seed=seed
    )
    return chosen if data.parameters and not data.is_table else chosen.inputs


def _training_set(train: Any) -> Data:
    return train if isinstance(train, Dataset | Meshes) else rows_as_inputs(train, "train")


def _groups(labels: Any, data: Data) -> Groups | None:
    if labels is None:
        return None
    if np.shape(labels) != (data.count,):
        raise InputError(
            f"groups needs a label for each of the {data.count} samples, not shape "
            f"{np.shape(labels)}"
        )
    return Groups(np.unique(labels, return_inverse=True)[1], "groups")
