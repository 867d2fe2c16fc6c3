"""The one adapter of a user's solver: how it wants its inputs, and what it may give back."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from spanbench.calling.arguments import Signature, named_parameters
from spanbench.data.datasets import Dataset
from spanbench.data.layouts import COORDINATES, as_array, real_answer
from spanbench.errors import InputError, tell
from spanbench.words import listed

Solver = Callable[..., Any]
_AGREE = 1e-6  # two solves of one input, relative to the solution's largest value


class WrongSolution(InputError):
    """The solver has given something that is no solution. The message follows "the solver"."""


def name_of(equation: str | Solver) -> str:
    return equation if isinstance(equation, str) else getattr(equation, "__name__", "own")


def parameters_taken(solver: Solver, data: Dataset) -> list[str]:
    """Those of the data's parameters that the solver is told."""
    named = _named_parameters(solver, data)
    return list(named.values()) if named or not data.is_table else list(data.parameters)


def arguments_for(
    solver: Solver, inputs: Dataset, *, as_batch: bool
) -> tuple[list[Any], dict[str, Any]]:
    """What to call the solver with: one sample in the user's own axes, or a batch of them.

    It also gets the parameters that it names, and the points if it has an argument for them. For a
    design table it gets the parameters by name, or else as one row.
    """
    named: dict[str, Any] = {}
    for key, name in _named_parameters(solver, inputs).items():
        values = inputs.parameters[name]
        named[key] = values.copy() if as_batch else values[0].item()
    if inputs.is_table and named:
        first, layout = [], inputs.layout_u
    elif inputs.is_table:
        first, layout = [inputs.inputs if as_batch else np.array(inputs.inputs)[0]], inputs.layout_u
    else:
        f, layout = (
            inputs.f if getattr(solver, "takes_rows", False) else inputs.inputs,
            inputs.layout_f,
        )
        first = [f.copy() if as_batch else layout.sample(inputs.f[0])]

    for argument in Signature.of(solver).arguments[len(first) :]:
        if argument.name in named:
            continue
        if argument.name == "x" or (argument.is_required and argument.name in COORDINATES):
            named[argument.name] = layout.points()
        elif argument.is_required:
            known = f", which are {listed(inputs.parameters)}" if inputs.parameters else ""
            raise InputError(
                f"the solver takes `{argument.name}`, which is neither x nor one of the data's "
                f"parameters{known}"
            )
    return first, named


def solution_rows(given: Any, inputs: Dataset, solver: Solver) -> np.ndarray:
    """Flat rows from what the solver gave for `inputs`. They may hold NaN."""
    layout = inputs.layout_u
    names = list(layout.named_channels())
    if isinstance(given, Mapping) and layout.grid.size == 1 and set(names) <= set(given):
        given = np.column_stack([given[name] for name in names])
    try:
        u = as_array(
            real_answer(np.asarray(given) if isinstance(given, int | float | tuple) else given)
        )
        u = np.array(u, float)
    except (TypeError, ValueError) as error:
        raise WrongSolution(
            str(error) if isinstance(error, InputError) else "gave no array of numbers"
        ) from None
    if getattr(solver, "takes_rows", False) and u.size == inputs.count * layout.size:
        return u.reshape(inputs.count, -1)
    if not layout.fits(u, inputs.count):
        raise WrongSolution(f"gave shape {u.shape}, where u has {layout.described(inputs.count)}")
    return layout.rows(u, inputs.count)


def solve_rows(solver: Solver, f: np.ndarray, x: np.ndarray) -> np.ndarray:
    """Solutions for thousands of flat rows, as a generated dataset needs them.

    `solver.batched` says whether it takes one input or many. Without that, all go in at once if
    this provably gives what they get alone, since it can be a thousand times as fast.
    """
    stated, inputs = getattr(solver, "batched", None), Dataset.of(f, f, x, x)
    wants_rows = _takes_only_rows(solver, f[0], x) if stated is None else stated

    def ask(rows: np.ndarray) -> np.ndarray:
        some = inputs.with_inputs(np.atleast_2d(rows))
        u = solution_rows(solver(rows.copy(), x.copy()), some, solver)
        if not np.isfinite(u).all():
            raise WrongSolution("gave NaN" if np.isnan(u).any() else "gave infinity")
        return u

    def alone(index: int) -> np.ndarray:
        about = f"input {index} (largest value {np.abs(f[index]).max():.3g})"
        try:
            return ask(f[[index]] if wants_rows else f[index])[0]
        except WrongSolution as error:
            raise InputError(f"for {about}, solve(f, x) {error}") from None
        except Exception as error:
            error.add_note(f"solve(f, x) was given {about}.")
            raise

    alone(0)  # so that a solver that cannot work says so at once
    together = None if stated is False or len(f) == 1 else _all_at_once(ask, alone, f, stated)
    if stated is None and len(f) > 1:
        how = "one input at a time" if together is None else "many inputs at once, as rows"
        tell(f"The solver gets {how}. To overrule that, set its `batched` to True or False.")
    return np.array([alone(index) for index in range(len(f))]) if together is None else together


def _named_parameters(solver: Solver, data: Dataset) -> dict[str, str]:
    """For each of the solver's arguments that names a parameter, that parameter."""
    signature, names = Signature.of(solver), list(data.parameters)
    named = named_parameters(signature, names)
    if not data.is_table:
        return {
            argument: name for argument, name in named.items() if argument != signature.names[0]
        }
    if signature.takes_any_name and set(signature.names) <= set(named):
        return named | {name: name for name in names if name not in named.values()}
    # `solve(x)` on a table with the columns x and y wants the row.
    return {} if len(signature.names) == 1 < len(names) else named


def _all_at_once(
    ask: Callable[[np.ndarray], np.ndarray],
    alone: Callable[[int], np.ndarray],
    f: np.ndarray,
    is_stated: bool | None,
) -> np.ndarray | None:
    """None if the solver cannot take rows, or if a row's solution depends on the other rows."""
    try:
        u = ask(f)
        # Again in another order and in other company: the large inputs apart from the small.
        halves = np.array_split(np.argsort(-np.abs(f).max(axis=1)), 2)
        is_same = is_stated or all(_agree(ask(f[half]), u[half]) for half in halves)
    except Exception:  # one at a time then shows which input fails, if any
        return None
    # A solver that mixes up its rows may still be right where the input or the solution is small.
    measures = f.max(axis=1), -f.min(axis=1), -np.abs(f).max(axis=1), np.abs(u).max(axis=1)
    tried = {len(f) // 2, len(f) - 1, *(int(measure.argmax()) for measure in measures)}
    if is_same and all(_agree(alone(index)[None], u[[index]]) for index in tried):
        return u
    if is_stated:
        raise InputError("solve.batched is True, but it solves an input differently in a batch")
    return None


def _agree(one: np.ndarray, other: np.ndarray) -> bool:
    return bool((np.abs(one - other).max(axis=1) <= _AGREE * np.abs(other).max(axis=1)).all())


def _takes_only_rows(solver: Solver, row: np.ndarray, x: np.ndarray) -> bool:
    """Whether it wants (count, points). If neither form works, the one that gets further counts."""

    def progress(f: np.ndarray) -> int:
        try:
            return 2 if np.shape(solver(f.copy(), x.copy())) == f.shape else 1
        except (IndexError, ValueError, TypeError):  # how a wrong number of axes shows
            return -1
        except Exception:
            return 0

    single = progress(row)
    return single < 2 and progress(row[None]) > single
