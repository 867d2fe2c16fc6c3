"""The executor behind `--jobs`: worker processes, with a time limit for each solve."""

import inspect
import multiprocessing
import os
import signal
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, ProcessPoolExecutor, ThreadPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from contextlib import suppress
from functools import cache
from typing import Any

from spanbench.calling import plugins

SLOWER = 20  # unless a limit is given, a solve may take this many times the slowest one so far,
LEAST_SECONDS = 60  # and never less than this;
FIRST_SECONDS = 24 * 3600  # and before any has finished, this long


class NamedSolver:
    """A solver given as FILE.py:NAME. It travels to a worker as that name, and is loaded there."""

    def __init__(self, source: str) -> None:
        self.source, solver = source, _loaded(source)
        self.__name__, self.__signature__ = source.rpartition(":")[2], inspect.signature(solver)
        for name in {"batched", "dimension", "periodic"} & set(dir(solver)):
            setattr(self, name, getattr(solver, name))

    def __call__(self, *arguments: Any, **named: Any) -> Any:
        return _loaded(self.source)(*arguments, **named)

    def __reduce__(self) -> tuple[Any, ...]:
        return NamedSolver, (self.source,)


class Workers(ThreadPoolExecutor):
    """Each thread waits for one process, and replaces it if its solve hangs or crashes."""

    def __init__(self, count: int, seconds: float | None = None) -> None:
        super().__init__(count)
        self._seconds, self._slowest = seconds, 0.0
        self._own = threading.local()
        self._groups: set[int] = set()  # of processes: each worker, with all that it has started

    def submit(self, function: Callable[..., Any], /, *arguments: Any, **named: Any) -> Future[Any]:
        return super().submit(self._run, function, *arguments, **named)

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = False) -> None:
        """Solves that are still under way are killed, since nothing will read them."""
        super().shutdown(wait=False, cancel_futures=True)
        for group in list(self._groups):
            _kill(group)
        super().shutdown(wait)

    def _run(self, function: Callable[..., Any], /, *arguments: Any, **named: Any) -> Any:
        if getattr(self._own, "pool", None) is None:
            self._own.pool = ProcessPoolExecutor(1, multiprocessing.get_context("spawn"))
            self._own.group = self._own.pool.submit(_start_worker).result()
            self._groups.add(self._own.group)
        began, future = time.monotonic(), self._own.pool.submit(function, *arguments, **named)
        finished = threading.Event()
        future.add_done_callback(lambda _: finished.set())
        while not finished.wait(0.2):
            if time.monotonic() - began > (limit := self._limit()):
                self._replace_worker()
                raise TimeoutError(f"it was stopped after {limit:,.0f} s; --time-limit sets that")
        if isinstance(future.exception(), BrokenProcessPool):
            self._replace_worker()
        elif future.exception() is None:
            self._slowest = max(self._slowest, time.monotonic() - began)
        return future.result()

    def _limit(self) -> float:
        if self._seconds:
            return self._seconds
        return max(LEAST_SECONDS, SLOWER * self._slowest) if self._slowest else FIRST_SECONDS

    def _replace_worker(self) -> None:
        _kill(self._own.group)
        self._groups.discard(self._own.group)
        self._own.pool.shutdown()
        self._own.pool = None


@cache
def _loaded(source: str) -> Any:
    return plugins.load(source)


def _start_worker() -> int:
    """Leads a process group, so that a program which the solver starts is killed along with it."""
    os.setsid()
    parent = multiprocessing.parent_process()
    assert parent is not None

    def end_with_parent() -> None:
        parent.join()
        _kill(os.getpid())

    threading.Thread(target=end_with_parent, daemon=True).start()
    return os.getpid()


def _kill(group: int) -> None:
    with suppress(ProcessLookupError):
        os.killpg(group, signal.SIGKILL)
