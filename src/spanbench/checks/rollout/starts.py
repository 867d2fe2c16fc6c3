"""Plan the starts of rollouts, and follow them with the solver. No model is involved."""

from dataclasses import dataclass, field, replace

import numpy as np

from spanbench.checks.subjects import Problem, check_counts
from spanbench.data.datasets import Dataset
from spanbench.data.streams import stream
from spanbench.data.trajectories import Given, Trajectories
from spanbench.errors import InputError
from spanbench.inputs.shifts import Shifts
from spanbench.measures.weights import Weights
from spanbench.solves.following import Followed, follow
from spanbench.solves.probing import PROBES, distance_to, probe
from spanbench.solves.solver import SPARE, ReferenceSolver, Solving
from spanbench.words import counted

MAX_STEPS = 1_000_000
SOLVES = 2000  # the budget, in steps of the solver, unless the user gives one
COUNT = 8  # trajectories that the solver follows from each kind of start
SIZES = {"amplitude": 2.0, "offset": 0.5, "smoother": 0.5, "finer": 0.3, "bump": 2.0}
_NUDGE = 1e-3  # the share of the way to another state at which a twin starts


@dataclass(frozen=True, eq=False)
class Stepping:
    """The arguments of `rollout` that say how a model is stepped."""

    steps: int
    history: int = 1
    given: Given = ()
    count: int | None = None
    seed: int = 0


@dataclass(frozen=True, eq=False)
class Start:
    """True trajectories from one kind of start: a held-out set, or a shift at one size."""

    name: str
    trajectories: Trajectories
    size: float = np.nan
    flatters: str = ""
    growth: np.ndarray | None = None  # by step, the factor by which nearby true ones have parted

    @property
    def label(self) -> str:
        return self.name if np.isnan(self.size) else f"{self.name} {self.size:g}"


@dataclass(frozen=True, eq=False)
class Plan:
    starts: list[Start]
    # For the solver: true states and their nudged twins, and the shifted starts by name and size.
    twins: list[Dataset] = field(default_factory=list)
    shifted: dict[tuple[str, float], Dataset] = field(default_factory=dict)
    solved_steps: int = 0
    notes: list[str] = field(default_factory=list)  # what was inferred
    doubts: list[str] = field(default_factory=list)


def plan_rollouts(problem: Problem, solving: Solving, stepping: Stepping) -> Plan:
    """Checks the arguments too, so that bad input fails before any solve is spent."""
    steps, history, given = stepping.steps, stepping.history, stepping.given
    check_counts(steps=steps, history=history, solves=solving.solves, count=stepping.count)
    if steps > MAX_STEPS:
        raise InputError(f"steps may be {MAX_STEPS:,} at most, not {steps:,}")
    if not problem.tests:
        raise InputError("a rollout needs held-out trajectories")
    if len(problem.tests) > 1 and isinstance(given, dict):
        raise InputError("the values of given channels are for one set of trajectories at a time")
    starts = [
        Start(each.name, Trajectories(each.data, given), flatters=each.flatters)
        for each in problem.marked_if_seen(problem.tests)
    ]
    for each in starts:
        each.trajectories.start(history)
        if history > 1 and "time" not in each.trajectories.data.layout_f.axes:
            raise InputError("a history needs trajectories that were loaded with an axis of time")
    if solving.equation is None:
        if solving.store is not None:
            raise InputError(
                "a rollout calls the solver at every step, so its store needs an `equation`"
            )
        return Plan(starts)

    some = starts[0].trajectories.first(stepping.count or COUNT)
    first = some.data.subset(np.unique(np.asarray(some.data.trajectory), return_index=True)[1])
    is_usual = isinstance(problem.train, Dataset) and problem.train.shares_grids(first)
    shifts = Shifts(
        problem.template if is_usual else starts[0].trajectories.data, problem.kinds, problem.within
    )
    shifted, doubts, taken = {}, [], solving.parameters_taken(first)
    for name, known in shifts.sizes.items():
        if name == "grid" or (name in first.parameters and name not in taken):
            continue
        size = SIZES.get(name, known[-2:][0])  # a parameter goes a little past its range
        moved = shifts.move(first, {name: size}, stream("rollout", name, stepping.seed))
        if (has_moved := shifts.has_moved(first, moved)).any():
            shifted[name, size] = moved.subset(has_moved)
        else:
            doubts.append(f"{name} {size:g} moved no start, and was left out.")

    budget, a_step = solving.solves or SOLVES, first.count * (len(shifted) + 2)
    solved_steps = min((budget - PROBES - SPARE) // a_step, steps + history - 1)
    if solved_steps < history:
        raise InputError(
            f"one step of {first.count} trajectories from {len(shifted) + 2} kinds of start takes "
            f"{PROBES + SPARE + a_step * history} solves, past the budget of {budget}"
        )
    return Plan(starts, _twins(some, first, history), shifted, solved_steps, shifts.notes(), doubts)


def solve_rollouts(plan: Plan, solver: ReferenceSolver, history: int) -> Plan:
    """The same plan, with a start for each shift, and the growth of small differences."""
    first = plan.starts[0]
    doubts = plan.doubts + probe(solver, first.trajectories.data)
    base, twin = follow(solver, plan.twins, plan.solved_steps - history)
    doubts += _leaves_the_data(base, first.trajectories, history, solver.tolerance)
    starts = [replace(first, growth=_growth(base, twin, first.trajectories)), *plan.starts[1:]]
    for (name, size), each in zip(
        plan.shifted, follow(solver, list(plan.shifted.values()), plan.solved_steps), strict=True
    ):
        if problems := [problem for problem in each.problems if problem]:
            doubts.append(
                f"From {name} {size:g}, {len(problems)} of {each.starts.count} true trajectories "
                f"end early: {problems[0]}."
            )
        if (pairs := each.pairs(fewest=history)).count:
            starts.append(Start(name, Trajectories(pairs, first.trajectories.given), size))
    return replace(plan, starts=starts, doubts=doubts)


def _twins(some: Trajectories, first: Dataset, history: int) -> list[Dataset]:
    """The true states after one step, and each nudged towards the last state of another."""
    states, others = some.states(history), np.roll(some.states(some.lengths - 1), 1, axis=0)
    others = np.where((others == states).all(axis=1, keepdims=True), some.states(0), others)
    nudged = first.layout_f.fields(states.copy())
    nudged[..., some.predicted] += (
        _NUDGE * first.layout_f.fields(others - states)[..., some.predicted]
    )
    return [
        first.with_inputs(f.reshape(states.shape), **first.parameters) for f in (states, nudged)
    ]


def _growth(base: Followed, twin: Followed, trajectories: Trajectories) -> np.ndarray:
    """The median over the trajectories. Each channel is measured in its own spread."""
    weights = Weights.of(trajectories.only_predicted(trajectories.data.subset([0])))
    spreads = weights.rms(trajectories.predicted_part(base.states[:, 0]))[0] + 1e-300
    gaps = []
    for time in range(base.states.shape[1]):
        ours, theirs = (trajectories.predicted_part(each.states[:, time]) for each in (base, twin))
        gaps.append(np.linalg.norm(weights.rms(ours, less=theirs) / spreads, axis=1))
    with np.errstate(all="ignore"):
        growth = np.median(np.array(gaps) / gaps[0], axis=1)
    return growth[np.isfinite(growth).cumprod().astype(bool)]


def _leaves_the_data(
    base: Followed, data: Trajectories, history: int, tolerance: float
) -> list[str]:
    """A small gap between the solver and the data adds up from step to step."""
    some = data.first(base.starts.count)
    for step in range(1, min(base.states.shape[1], some.lengths.min() - history)):
        truth = some.pairs_at(history + step)
        if distance_to(truth, some.predicted_part(base.states[:, step]), truth) > tolerance:
            return [
                "The solver itself strays from the data by more than the tolerance in "
                f"{counted(step, 'step')}, so it cannot show a model to be valid for longer."
            ]
    return []
