"""The user's solver as the source of truth. Every solve of every check goes through here."""

import os
import sys
from collections.abc import Iterator
from concurrent.futures import Executor
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from spanbench.calling.solvers import Solver, arguments_for, name_of, parameters_taken
from spanbench.data.datasets import Dataset
from spanbench.data.groups import input_keys
from spanbench.errors import InputError, tell
from spanbench.problems.direct import recipe_for, solve
from spanbench.progress import progress_bar
from spanbench.solves.calls import Calls
from spanbench.solves.solutions import PENDING, Job, Screen, Solved, gap
from spanbench.solves.store import Store
from spanbench.words import percent

Folder = str | os.PathLike[str]
SPARE = 3  # solves that a plan leaves over, to check a store or a solver that seems to have died


@dataclass(frozen=True, eq=False)
class Solving:
    """The arguments of a check that say how its inputs are solved."""

    equation: str | Solver | None = None
    solves: int | None = None  # the most samples that the solver is given
    store: Folder | None = None
    executor: Executor | None = None
    out: Folder | None = None  # with no store, solves are kept in here, but not reused
    progress: bool = True

    def __post_init__(self) -> None:
        if not (isinstance(self.equation, str | None) or callable(self.equation)):
            raise InputError(
                f"equation is your function solve(f), or a built-in name; not {self.equation!r}"
            )
        if not isinstance(self.executor, Executor | None):
            raise InputError(
                "executor takes a concurrent.futures.Executor; for Dask, client.get_executor()"
            )

    @property
    def has_solver(self) -> bool:
        """With a store and no equation, the solver is one that the user runs outside."""
        return self.equation is not None or self.store is not None

    def parameters_taken(self, data: Dataset) -> list[str]:
        """Those of the data's parameters that the solver is told."""
        if isinstance(self.equation, str):
            return []
        return parameters_taken(self.equation, data) if self.equation else list(data.parameters)

    def require_parameters(self, data: Dataset) -> None:
        """For a check whose new inputs vary every parameter, so that the solver must know each."""
        for name in data.parameters.keys() - set(self.parameters_taken(data)):
            raise InputError(f"the solver must take the data's parameter, as in solve(f, {name})")


@dataclass(frozen=True)
class SolverUse:
    """What a check has asked of its solver."""

    name: str
    spent: int  # samples that it was given
    reused: int  # solutions that came from the store
    pending: int  # inputs that wait for an outside solver
    store: Path | None


class ReferenceSolver:
    """With no `equation`, it writes the inputs that it needs into its store, and leaves them."""

    def __init__(self, solving: Solving, data: Dataset, tolerance: float) -> None:
        """`data` is what it should reproduce. A tenth of `tolerance` counts as a real change."""
        self.data, self.tolerance, self.progress = data, tolerance, solving.progress
        self.screen, self.name, self.calls = Screen(data), "your outside solver", None
        if (solver := solving.equation) is not None:
            self.name = f"your solver ({name_of(solver)})"
            if isinstance(solver, str):
                self.name, solver = f"the built-in equation {solver}", _BuiltIn(solver)
            arguments_for(solver, data.subset([0]), as_batch=False)  # which checks its signature
            self.calls = Calls(solver, self.screen, solving.executor, solving.solves or np.inf)
        self.store = None
        if solving.store is not None:
            self.store = Store(Path(solving.store), is_reused=True)
        elif solving.out is not None:
            self.store = Store(Path(solving.out, "solves"), is_reused=False)
        self.reused = 0
        self.pending: dict[str, Dataset] = {}
        self._rechecks = 2 if self.calls and solving.store is not None else 0

    @property
    def spent(self) -> int:
        """The samples that the solver has been given."""
        return self.calls.spent if self.calls else 0

    def use(self) -> SolverUse:
        return SolverUse(
            self.name,
            self.spent,
            self.reused,
            len(self.pending),
            self.store.folder if self.store else None,
        )

    @contextmanager
    def working(self) -> Iterator[None]:
        """Around a whole check. If that is cut short, this says where the solves so far are."""
        try:
            yield
        except BaseException:
            if self.store and self.calls and self.calls.known_good:
                named = f'Repeat the call with store="{self.store.folder}" (--store)'
                again = "Repeat the call" if self.store.is_reused else named
                print(
                    f"The solves so far are in {self.store.folder}. {again} to go on from there.",
                    file=sys.stderr,
                )
            raise
        if self.store and not self.calls:
            self.store.ask_for(self.pending)

    def solve(self, sets: list[Dataset], *, may_fail: bool = False) -> list[Solved]:
        """No input is solved twice. With `may_fail`, failures never stop the call."""
        solutions = [np.full((each.count, each.layout_u.size), np.nan) for each in sets]
        by_set = [_jobs(inputs, u) for inputs, u in zip(sets, solutions, strict=True)]
        distinct: dict[str, Job] = {}
        firsts = [
            [job for job in jobs if distinct.setdefault(job.key, job) is job] for jobs in by_set
        ]

        self._recheck_oldest()
        missing = [[job for job in jobs if not self._look_up(job)] for jobs in firsts]
        self._recheck_largest([job for job in distinct.values() if not job.problem])
        if self.calls:
            with progress_bar("solves", self.progress, total=sum(map(len, missing))) as bar:
                for job in self.calls.solve(missing, bar.update, may_fail=may_fail):
                    self._keep(job)
        else:
            self.pending |= {job.key: job.sample for jobs in missing for job in jobs}

        for job in (job for jobs in by_set for job in jobs):
            job.u[:], job.problem = distinct[job.key].u, distinct[job.key].problem
        return [
            self.screen.solved(inputs, u, [job.problem for job in jobs])
            for inputs, u, jobs in zip(sets, solutions, by_set, strict=True)
        ]

    def _look_up(self, job: Job) -> bool:
        """Fills in the job from the store. False if it has to be solved, or solved again."""
        if not (self.store and self.store.is_reused):
            return False
        try:
            row = self.store.solution(job.key, job.sample)
        except InputError as error:
            job.problem = str(error)
            return False
        if row is None:
            failure = self.store.failure(job.key)
            job.problem = failure or (job.problem if self.calls else PENDING)
            return bool(failure)
        if fault := self.screen.fault(row, job.sample):
            job.problem = f"the solution solved/{job.key} holds {fault}"
            return False
        job.u[:], job.problem = row, ""
        self.reused += 1
        if self.calls:
            self.calls.known_good = job.sample
        return True

    def _keep(self, job: Job) -> None:
        if self.store is None:
            return
        if job.problem:
            self.store.keep_failure(job.key, job.sample, job.problem)
            return
        if not self.store.is_reused and self._differs_from_stored(job):
            tell(
                "The solver's answers have changed, so its earlier solves are now in "
                f"{self.store.set_aside()}."
            )
        self.store.keep(job.key, job.sample, job.u)

    def _differs_from_stored(self, job: Job) -> bool:
        assert self.store is not None
        try:
            earlier = self.store.solution(job.key, job.sample)
        except InputError:  # another problem's, on the same inputs
            return True
        return earlier is not None and gap(job.sample, job.u, earlier) > self.tolerance / 10

    def _recheck_oldest(self) -> None:
        """Before anything is added to a store, so that it never mixes two solvers' answers."""
        if self._rechecks == 2 and self.store:
            self._rechecks = 1
            if oldest := self.store.oldest(self.data):
                job = Job(*oldest, np.empty(self.data.layout_u.size))
                if self._look_up(job) and not job.problem:
                    self.reused -= 1
                    self._recheck(job)

    def _recheck_largest(self, found: list[Job]) -> None:
        """A change to a solver may show only on large inputs."""
        if self._rechecks and len(found) > 2:
            self._rechecks = 0
            self._recheck(max(found, key=lambda job: np.nanmax(np.abs(job.u))))

    def _recheck(self, job: Job) -> None:
        assert self.store and self.calls
        if self.spent >= self.calls.limit:
            return
        row = self.calls.again(job.sample)
        if row is None:
            self.calls.stop("an input of the store no longer solves", "the solver gave no solution")
        if (distance := gap(job.sample, row, job.u)) > self.tolerance / 10:
            raise InputError(
                "the solver's answer to a stored input differs from the one in "
                f"{self.store.folder} by {percent(distance)}, so the solver seems to have "
                "changed: name another store"
            )


def _jobs(inputs: Dataset, u: np.ndarray) -> list[Job]:
    keys = input_keys(inputs)
    return [Job(key, inputs.subset(slice(row, row + 1)), u[row]) for row, key in enumerate(keys)]


@dataclass(frozen=True)
class _BuiltIn:
    """A built-in equation, as a solver of flat rows."""

    name: str
    batched = takes_rows = True

    def __post_init__(self) -> None:
        recipe_for(self.name)  # which refuses an unknown name

    def __call__(self, f: np.ndarray) -> np.ndarray:
        return solve(f, equation=self.name)
