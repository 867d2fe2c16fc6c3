"""A user's solver: find out how it wants its inputs, and check what it gives back."""

import inspect
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numpy as np

from spanbench.data.datasets import Dataset
from spanbench.data.layouts import COORDINATES, as_array, real_answer
from spanbench.errors import InputError, describe, tell

Solver = Callable[..., Any]
_AGREE = 1e-6  # two solves of one input, relative to the solution's largest value


def solve_rows(solver: Solver, f: np.ndarray, x: np.ndarray) -> np.ndarray:
    """Solutions for flat rows, by a `solve(f, x)` that takes one input, or rows, or either.

    `solver.batched` says which. Without it, all go in at once if that provably gives what they get
    alone, since that can be a thousand times as fast.
    """
    stated = getattr(solver, "batched", None)
    wants_rows = _takes_only_rows(solver, f[0], x) if stated is None else stated

    def ask(rows: np.ndarray) -> np.ndarray:
        u = _solution(lambda: solver(rows.copy(), x.copy()))
        if u.shape != rows.shape:
            raise InputError(f"gave shape {u.shape}, and must give f's shape, {rows.shape}")
        return u

    def alone(index: int) -> np.ndarray:
        try:
            return ask(f[[index]] if wants_rows else f[index]).ravel()
        except InputError as error:
            about = f"input {index} (largest value {np.abs(f[index]).max():.3g})"
            raise InputError(f"for {about}, solve(f, x) {error}") from error

    alone(0)  # so that a solver that cannot work says so at once
    together = None if stated is False or len(f) == 1 else _all_at_once(ask, alone, f, stated)
    if stated is None and len(f) > 1:
        how = "one input at a time" if together is None else "many inputs at once, as rows"
        tell(f"The solver gets {how}. To overrule that, set its `batched` to True or False.")
    return np.array([alone(index) for index in range(len(f))]) if together is None else together


def solve_or_nan(solver: Solver, inputs: Dataset) -> tuple[np.ndarray, list[str]]:
    """For loaded data: rows of u, with NaN for each input that fails, and why each did.

    The solver gets one sample in the user's own axes, or a batch if its `batched` is True. It also
    gets the points, if it has a second argument, and the parameters that it names.
    """
    if not callable(solver):
        raise InputError(f"with loaded data, equation is your function solve(f), not {solver!r}")
    is_batched = bool(getattr(solver, "batched", False))
    if is_batched and len(inputs.f) > 1:
        with suppress(InputError):  # one at a time then shows which inputs fail
            return _solve_loaded(solver, inputs, as_batch=True), []
    u, failures = np.full((len(inputs.f), inputs.layout_u.size), np.nan), []
    for index in range(len(inputs.f)):
        try:
            u[index] = _solve_loaded(solver, inputs.subset([index]), as_batch=is_batched)
        except InputError as error:
            failures.append(f"the solver {error}")
    return u, failures


def _solve_loaded(solver: Solver, inputs: Dataset, *, as_batch: bool) -> np.ndarray:
    f, layout_u, count = inputs.inputs.copy(), inputs.layout_u, len(inputs.f)
    accepted = inspect.signature(solver).parameters
    named: dict[str, Any] = {n: v.copy() for n, v in inputs.parameters.items() if n in accepted}
    if not as_batch:
        f = f.squeeze(inputs.layout_f.batch_axes.index("sample"))
        named = {name: float(values[0]) for name, values in named.items()}
    for name, argument in list(accepted.items())[1:2]:
        is_required = argument.default is argument.empty and argument.kind < argument.VAR_POSITIONAL
        if name not in named and (is_required or name == "x"):
            if name not in COORDINATES:
                raise InputError(f"takes `{name}`, which is neither x nor a parameter of the data")
            points = inputs.layout_f.coordinates()
            named[name] = points[..., 0] if inputs.layout_f.grid.dimension == 1 else points
    u = _solution(lambda: solver(f, **named))
    if not layout_u.fits(u, count):
        raise InputError(f"gave shape {u.shape}, where u has {layout_u.described(count)}")
    return layout_u.rows(u, count)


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
    except InputError:  # one at a time then shows which input fails, if any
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


def _solution(call: Callable[[], Any]) -> np.ndarray:
    try:
        given = call()
    except Exception as error:
        raise InputError(f"raised {describe(error)}") from error
    u = np.array(as_array(real_answer(given)), dtype=float)
    if not np.isfinite(u).all():
        raise InputError("gave NaN" if np.isnan(u).any() else "gave infinity")
    return u
