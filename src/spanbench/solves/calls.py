"""Calls of a live solver: within the budget, many at once, and stopped if the solver dies."""

import uuid
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import FIRST_COMPLETED, Executor, Future, wait
from itertools import zip_longest
from typing import Any, NoReturn

import numpy as np

from spanbench.calling.solvers import Solver, WrongSolution, arguments_for, solution_rows
from spanbench.data.datasets import Dataset, joined
from spanbench.errors import InputError, describe, tell
from spanbench.solves.solutions import Job, Screen
from spanbench.words import counted

_RUN = 5  # failures in a row, after which the solver must show that it still works
_BATCH = 64  # the most samples that a batched solver gets at once, and so that a kill can lose
_SHAPE_ERRORS = (IndexError, ValueError, TypeError)  # how a wrong number of axes shows


class Calls:
    def __init__(
        self, solver: Solver, screen: Screen, executor: Executor | None, limit: float
    ) -> None:
        """`limit` is the most samples that the solver is ever given."""
        self.solver, self.screen, self.executor, self.limit = solver, screen, executor, limit
        self.spent = 0
        self.known_good: Dataset | None = None  # an input that it is known to have solved
        self._is_batched = self._as_batch = bool(getattr(solver, "batched", False))
        self._is_form_known = hasattr(solver, "batched")
        self._error: Exception | None = None  # of the last call, if that raised
        self._failed_in_a_row, self._next_trial = 0, _RUN
        self._suspects: list[Job] = []  # failures that may be the solver's fault, not the input's

    def solve(
        self, sets: list[list[Job]], advance: Callable[[int], Any], *, may_fail: bool
    ) -> Iterator[Job]:
        """Fills in the jobs, and yields each as soon as its outcome is worth keeping.

        A failure is worth keeping only once the solver has worked again. With `may_fail`, failures
        are expected, and never stop the call.
        """
        size = _BATCH if self._is_batched else 1
        batches = [[jobs[at : at + size] for at in range(0, len(jobs), size)] for jobs in sets]
        # One batch of each set in turn, so that a call which is cut short has some of every set.
        waiting = deque(batch for turn in zip_longest(*batches) for batch in turn if batch)
        running: dict[Future[Any], tuple[list[Job], bool]] = {}
        most = 2 * getattr(self.executor, "_max_workers", len(waiting)) if self.executor else 1
        try:
            while waiting or running:
                while waiting and len(running) < most:
                    if batch := waiting.popleft()[: int(min(size, self.limit - self.spent))]:
                        running[self._submit(_inputs_of(batch))] = batch, self._as_batch
                for future in wait(running, return_when=FIRST_COMPLETED).done:
                    batch, as_batch = running.pop(future)
                    rows = self._rows(future, _inputs_of(batch))
                    if (
                        rows is None
                        and (as_batch != self._as_batch or len(batch) > 1)
                        and not may_fail
                    ):
                        waiting.extend([job] for job in batch)  # which shows the inputs at fault
                        self._note_failure(batch, self._error_in_words())
                    else:
                        advance(len(batch))
                        yield from self._finish(
                            batch, self._or_as_batch(rows, batch[0].sample), may_fail
                        )
                    if self._failed_in_a_row >= self._next_trial and (waiting or running):
                        self._check_alive(batch[-1].problem)
        finally:
            for future in running:
                future.cancel()

    def again(self, sample: Dataset) -> np.ndarray | None:
        """A new solution of an input that was solved before. None if the solver now fails."""
        rows = self._or_as_batch(self._rows(self._submit(sample), sample), sample)
        return None if rows is None or self.screen.fault(rows[0], sample) else rows[0]

    def stop(self, reason: str, problem: str) -> NoReturn:
        """Raises the solver's own exception, with `reason` as a note. If it had none, says why."""
        if self._error is None or isinstance(self._error, WrongSolution):
            raise InputError(f"{reason}: {problem}")
        self._error.add_note(f"spanbench stopped, since {reason}.")
        raise self._error

    def _submit(self, inputs: Dataset) -> Future[Any]:
        self.spent += inputs.count
        arguments, named = arguments_for(self.solver, inputs, as_batch=self._as_batch)
        if self.executor:
            return self.executor.submit(_call, self.solver, arguments, named, uuid.uuid4().hex)
        future: Future[Any] = Future()
        try:
            future.set_result(self.solver(*arguments, **named))
        except Exception as error:
            future.set_exception(error)
        return future

    def _rows(self, future: Future[Any], inputs: Dataset) -> np.ndarray | None:
        """None if the call raised, or gave something that is no solution."""
        try:
            rows, self._error = solution_rows(future.result(), inputs, self.solver), None
        except Exception as error:
            self._error = error
            return None
        self._is_form_known = True
        return rows

    def _or_as_batch(self, rows: np.ndarray | None, sample: Dataset) -> np.ndarray | None:
        """A solver that fails on its very first sample may be written for a batch of them."""
        error = self._error
        if rows is not None or self._is_form_known or self.spent >= self.limit:
            return rows
        self._is_form_known = True
        if not isinstance(error, _SHAPE_ERRORS):
            return None
        self._as_batch = True
        rows = self._rows(self._submit(sample), sample)
        if rows is None:
            self._as_batch, self._error = False, error
        else:
            tell(
                "The solver gets batches of one sample. For larger ones, set its `batched` to True."
            )
        return rows

    def _finish(self, batch: list[Job], rows: np.ndarray | None, may_fail: bool) -> Iterator[Job]:
        for place, job in enumerate(batch):
            fault = "" if rows is None else self.screen.fault(rows[place], job.sample)
            if rows is not None and not fault:
                job.u[:], job.problem, self.known_good = rows[place], "", job.sample
                self._failed_in_a_row, self._next_trial = 0, _RUN
                yield job
                while self._suspects:
                    yield self._suspects.pop()
                continue
            problem = f"the solver gave {fault}" if fault else self._error_in_words()
            if may_fail:
                job.problem = problem
                yield job
            else:
                self._note_failure([job], problem)
                self._suspects.append(job)

    def _note_failure(self, jobs: list[Job], problem: str) -> None:
        self._failed_in_a_row += len(jobs)
        for job in jobs:
            job.problem = problem

    def _error_in_words(self) -> str:
        assert self._error is not None
        is_ours = isinstance(self._error, WrongSolution)
        return f"the solver {self._error if is_ours else 'raised ' + describe(self._error)}"

    def _check_alive(self, problem: str) -> None:
        """After a run of failures: does the solver still solve what it has solved before?"""
        can_ask = self.known_good is not None and self.spent < self.limit
        if not can_ask or self.again(self.known_good) is None:  # type: ignore[arg-type]
            self.stop(f"{counted(self._failed_in_a_row, 'solve')} in a row failed", problem)
        self._next_trial = 3 * self._failed_in_a_row


def _call(solver: Solver, arguments: list[Any], named: dict[str, Any], token: str) -> Any:
    """Runs on a worker. `token` keeps Dask from answering a repeated call from its memory."""
    return solver(*arguments, **named)


def _inputs_of(batch: list[Job]) -> Dataset:
    return batch[0].sample if len(batch) == 1 else joined([job.sample for job in batch])
