"""A whole verification: plan the draws, solve them, search, measure, and weigh the evidence."""

import hashlib
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from spanbench.checks.close_ups import CloseUp
from spanbench.checks.stress.measuring import measure_sets, reference_for
from spanbench.checks.subjects import Measures, Model, Problem, adapt_model, check_counts
from spanbench.checks.verify.bounds import draws_to_pass
from spanbench.checks.verify.claims import (
    FAIL,
    INCONCLUSIVE,
    PASS,
    SOLVES,
    Claim,
    Evidence,
    overall_errors,
    weigh,
)
from spanbench.checks.verify.populations import (
    Population,
    drawn_inputs,
    drawn_population,
    held_out_population,
    source_of_draws,
)
from spanbench.checks.verify.record import data_digest, model_digests
from spanbench.checks.verify.search import Known, Search
from spanbench.checks.verify.stepping import from_the_start, rolled_out, solved_set
from spanbench.data.datasets import Dataset, joined
from spanbench.data.meshes import Data, Meshes
from spanbench.data.samples import evenly
from spanbench.data.streams import stream
from spanbench.errors import InputError, tell
from spanbench.guards.features import Features
from spanbench.measures.criteria import Criteria
from spanbench.measures.samples import measure
from spanbench.solves.probing import PROBES, probe
from spanbench.solves.sets import DRAWN, GIVEN, SEARCHED, TRAIN, TestSet
from spanbench.solves.solver import SPARE, ReferenceSolver, SolverUse, Solving
from spanbench.words import percent

_TRAIN_COUNT = 1000  # samples on which the draws are checked
WORST = 10  # inputs that are handed back


@dataclass(frozen=True, eq=False)
class Verification:
    problem: Problem
    model: Model
    criteria: Criteria
    claim: Claim
    evidence: list[Evidence]
    sets: list[TestSet]
    samples: pd.DataFrame
    worst: Data | None
    close_ups: list[CloseUp]  # an ordinary input, and then the worst ones
    solver: SolverUse | None
    digests: dict[str, Any]
    notes: list[str]  # what was inferred
    doubts: list[str]

    @property
    def worst_error(self) -> float:
        return float(overall_errors(self.samples).max())

    @property
    def is_above(self) -> bool:
        """Whether an input was met that is further off than the user ever allows."""
        return self.claim.never_above is not None and self.worst_error > self.claim.never_above

    @property
    def verdict(self) -> str:
        verdicts = {each.verdict for each in self.evidence}
        if FAIL in verdicts or self.is_above:
            return FAIL
        # What the search has yet to find, or could not solve, may be above the limit.
        is_open = self.claim.never_above is not None and bool(self.samples.error.isna().any())
        return PASS if verdicts == {PASS} and not is_open else INCONCLUSIVE


def run_verification(
    model: Any, problem: Problem, claim: Claim, solving: Solving, measures: Measures, seed: int
) -> Verification:
    check_counts(solves=solving.solves, steps=claim.steps)
    if any(each.kind != GIVEN for each in problem.tests):
        raise InputError(
            "the sets of an earlier call are no independent draws. To reuse its solves, name "
            "its `store`"
        )
    problem.reserve_names(DRAWN, SEARCHED)
    can_draw = solving.has_solver and isinstance(problem.train, Dataset)
    if not (can_draw or problem.given):
        raise InputError(
            "give held-out `tests`, or `trained_on` on one grid with your solver as `equation`"
        )
    adapted = Model(adapt_model(model, problem.sample_data))
    problem = problem.answered_by(adapted)
    if claim.steps > 1 and problem.template.layout_f.size != problem.template.layout_u.size:
        raise InputError("steps is for a model that maps a state to the next one")
    run = _Run(problem, adapted, measures.criteria_for(problem.template), claim)
    digests = {"model": model_digests(model, adapted.predictor, problem.sample_data)}
    digests["data"] = {
        name: data_digest(data)
        for name, data in {
            "trained_on": problem.train,
            **{each.name: each.data for each in problem.given},
        }.items()
        if data
    }

    for each in problem.given:
        run.add(held_out_population(each, problem, claim.steps))
    use = None
    if can_draw:
        solving = replace(solving, solves=solving.solves or SOLVES * claim.steps)
        solver = ReferenceSolver(solving, problem.template, run.criteria.strictest)
        with solver.working():
            run.draw_and_search(solver, solving, seed, digests)
        use = solver.use()
    elif solving.has_solver:
        run.doubts.append(
            "No new inputs can be made without training data on one grid, so the solver was not "
            "used."
        )
    return run.result(use, digests)


class _Run:
    """The sets of a verification so far, each measured as soon as it is solved."""

    def __init__(self, problem: Problem, model: Model, criteria: Criteria, claim: Claim) -> None:
        self.problem, self.model, self.criteria, self.claim = problem, model, criteria, claim
        self.reference = reference_for(problem, problem.given, criteria)
        self.populations: list[Population] = []
        self.sets: list[TestSet] = []
        self.frames: list[pd.DataFrame] = []
        self.notes: list[str] = []
        self.doubts: list[str] = []

    def add(self, population: Population) -> None:
        self.populations.append(population)
        self.doubts += [population.note] if population.note else []
        self._measure(population.test, draw=population.draw, counts=population.counts)

    def draw_and_search(
        self, solver: ReferenceSolver, solving: Solving, seed: int, digests: dict[str, Any]
    ) -> None:
        assert solving.solves is not None
        source, steps, count = source_of_draws(self.problem), self.claim.steps, 0
        solving.require_parameters(source.train)
        self.notes = source.notes()
        for line in self.notes:
            tell(line)
        doubt = source.doubt or self._doubt_from_training(source.train)
        if doubt and self.populations:
            self.doubts.append(
                "The claim rests on your tests alone, since new inputs would flatter the model: "
                f"{doubt}."
            )
        else:
            count = self._draws_in_this_look(solver, solving.solves, seed, digests)
        self.doubts += probe(solver, self.problem.template)
        if count:
            drawn = solved_set(DRAWN, drawn_inputs(source, count, seed), solver, steps)
            self.add(drawn_population(drawn, source, steps, doubt))
        budget = (solving.solves - PROBES - SPARE) // steps - count
        known = [
            self._known(place)
            for place, each in enumerate(self.sets)
            if each.data.parts[0].shares_grids(source.train)
        ]
        known = [each for each in known if each.data.count]
        if solver.pending or budget < 1 or not known or self.problem.guard is None:
            return
        features = Features.fit(source.train, self.problem.guard.inputs, self.model.predictor)

        def solve(inputs: Dataset) -> Known | None:
            self._measure(solved_set(SEARCHED, inputs, solver, steps), counts=False)
            return None if solver.pending else self._known(-1)

        start = Known(
            joined([each.data for each in known]), np.concatenate([each.excess for each in known])
        )
        Search(source, features, self.model.predictor).run(
            start, budget, stream("search", seed), solve
        )

    def result(self, use: SolverUse | None, digests: dict[str, Any]) -> Verification:
        samples = pd.concat(self.frames, ignore_index=True)
        samples = samples.reindex(
            columns=samples.columns.union(["error", "failed", "draw"], sort=False)
        )
        places = np.concatenate(
            [np.full(len(frame), place) for place, frame in enumerate(self.frames)]
        )
        evidence = [
            weigh(
                each.test.name,
                each.described,
                samples[samples.test == each.test.name],
                self.claim,
                each.taken_out,
            )
            for each in self.populations
        ]
        order = overall_errors(samples).dropna().sort_values(ascending=False, kind="stable").index
        counted = [row for row in order if samples.counts[row]] or list(order)
        picks = [
            (self.sets[places[row]], int(samples["sample"][row]))
            for row in [*counted[len(counted) // 2 :][:1], *order[:WORST]]
        ]
        close_ups = [
            self._close_up(*pick, "worst" if place else "ordinary")
            for place, pick in enumerate(picks[:3])
        ]
        samples["sample"] = samples.groupby("test").cumcount()
        notes = self.notes + (self.reference.notes if self.reference else [])
        return Verification(
            self.problem,
            self.model,
            self.criteria,
            self.claim,
            evidence,
            _merged(self.sets),
            samples,
            _as_data([test.data.subset([row]) for test, row in picks[1:]]),
            close_ups,
            use,
            digests,
            notes,
            self.doubts,
        )

    def _doubt_from_training(self, train: Dataset) -> str:
        """Drawn fields imitate the training inputs, so they cannot show more than those allow."""
        if train.is_table:
            return ""
        needed = draws_to_pass(0, self.claim.share, self.claim.risk)
        if train.count < needed:
            return (
                f"{train.count} training inputs cannot show what such a share of real ones is "
                f"like, which takes {needed}"
            )
        if not train.is_solved:
            return ""
        some = TestSet(TRAIN, TRAIN, train.subset(evenly(train.count, _TRAIN_COUNT)))
        no_guard = Problem(None, [], train)
        measured = measure_sets([self.model], [some], no_guard, self.criteria, self.reference)
        if (missed := measured.samples.failed.mean()) > 1 - self.claim.share:
            return f"the model misses {percent(missed)} of its own training samples"
        return ""

    def _draws_in_this_look(
        self, solver: ReferenceSolver, solves: int, seed: int, digests: dict[str, Any]
    ) -> int:
        """A new try with other or more draws is one more chance of a false pass, so it counts."""
        claim, criteria = self.claim, self.criteria
        look = f"seed-{seed}-draws-{claim.draws_within(solves)}"
        if solver.store:
            stated = (
                claim.share,
                claim.confidence,
                claim.steps,
                criteria.tolerances,
                criteria.atols,
                sorted((self.problem.within or {}).items()),
            )
            name = hashlib.sha256(
                repr((stated, digests["model"], digests["data"]["trained_on"])).encode()
            ).hexdigest()[:20]
            self.claim = replace(claim, look=solver.store.look_number(name, look))
            self.claim.draws_within(solves)  # a look that the budget cannot take is not recorded
            solver.store.record_look(name, look)
        return self.claim.draws_within(solves)

    def _measure(self, test: TestSet, **columns: Any) -> None:
        steps = self.claim.steps
        self.reference = self.reference or reference_for(self.problem, [test], self.criteria)
        measured = measure_sets(
            [rolled_out(self.model, steps)],
            [from_the_start(test, steps)],
            self.problem,
            self.criteria,
            self.reference,
        )
        columns |= {"step": 1 + np.arange(test.data.count) % steps} if steps > 1 else {}
        self.sets.append(test)
        self.frames.append(measured.samples.assign(**columns))
        self.doubts += measured.doubts

    def _known(self, place: int) -> Known:
        """A miss of an unusually small solution counts less, or only such would be found."""
        test, frame, steps = self.sets[place], self.frames[place], self.claim.steps
        data = test.data.parts[0]
        if "excess" not in frame:
            return Known(data.subset(slice(0)), np.empty(0))
        excess = frame.excess
        if not data.is_table:
            usual = pd.concat(
                [each for each in self.frames if "excess" in each and each.kind.iloc[0] != SEARCHED]
            )
            excess = excess * np.sqrt(frame.mean_square / usual.mean_square.quantile(0.05)).clip(
                upper=1
            ).fillna(1)
        worst = excess.to_numpy().reshape(-1, steps).max(axis=1)
        return Known(
            data.subset(slice(None, None, steps)).subset(~np.isnan(worst)), worst[~np.isnan(worst)]
        )

    def _close_up(self, test: TestSet, row: int, label: str) -> CloseUp:
        steps = self.claim.steps
        rows = np.arange(row - row % steps, row - row % steps + steps)
        part = from_the_start(replace(test, data=test.data.subset(rows)), steps).data.parts[0]
        u = rolled_out(self.model, steps).predictor.answer(part).u[[row % steps]]
        part = part.subset([row % steps])
        assert self.reference is not None
        return CloseUp.of(label, part, u, measure(part, u, self.criteria, self.reference))


def _merged(sets: list[TestSet]) -> list[TestSet]:
    """With the rounds of the search as one set."""
    rounds = [each for each in sets if each.kind == SEARCHED]
    if not rounds:
        return sets
    data, problems = (
        joined([each.data.parts[0] for each in rounds]),
        [p for each in rounds for p in each.problems],
    )
    return [each for each in sets if each.kind in (GIVEN, DRAWN)] + [
        TestSet(SEARCHED, SEARCHED, data, problems=problems)
    ]


def _as_data(samples: list[Data]) -> Data | None:
    """One sample each. They become one set, on a grid if they share one."""
    parts = [each.parts[0] for each in samples]
    if not parts:
        return None
    is_one_grid = all(isinstance(each, Dataset) and each.shares_grids(parts[0]) for each in samples)
    return joined(parts) if is_one_grid else Meshes(parts)
