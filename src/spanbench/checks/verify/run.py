"""A whole verification: plan the draws, solve them, search, measure, and weigh the evidence."""

from dataclasses import dataclass, replace
from typing import Any

import pandas as pd

from spanbench.checks.close_ups import CloseUp
from spanbench.checks.stress.measuring import measure_sets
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
    drawn_inputs,
    drawn_population,
    held_out_population,
    source_of_draws,
)
from spanbench.checks.verify.record import at_next_look, claim_digest, digests_of
from spanbench.checks.verify.search import search
from spanbench.checks.verify.stepping import solved_set
from spanbench.checks.verify.tally import Tally
from spanbench.data.datasets import Dataset
from spanbench.data.meshes import Data
from spanbench.data.samples import evenly
from spanbench.data.streams import stream
from spanbench.errors import InputError, tell
from spanbench.measures.criteria import Criteria
from spanbench.solves.probing import PROBES, probe
from spanbench.solves.sets import DRAWN, GIVEN, SEARCHED, TRAIN, TestSet
from spanbench.solves.solver import SPARE, ReferenceSolver, SolverUse, Solving
from spanbench.words import percent

_TRAIN_COUNT = 1000  # samples on which the draws are checked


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
    if not (can_draw or problem.tests):
        raise InputError(
            "give held-out `tests`, or `trained_on` on one grid with your solver as `equation`"
        )
    adapted = Model(adapt_model(model, problem.sample_data))
    problem = problem.answered_by(adapted)
    if claim.steps > 1 and problem.template.layout_f.size != problem.template.layout_u.size:
        raise InputError("steps is for a model that maps a state to the next one")
    tally = Tally(problem, adapted, measures.criteria_for(problem.template), claim.steps)
    digests = digests_of(model, adapted.predictor, problem)

    for each in problem.tests:
        tally.add_population(held_out_population(each, problem, claim.steps))
    use = None
    if can_draw:
        solves = solving.solves or SOLVES * claim.steps
        solving.require_parameters(problem.template)
        solver = ReferenceSolver(
            replace(solving, solves=solves), problem.template, tally.criteria.strictest
        )
        with solver.working():
            claim = _draw_and_search(tally, claim, solver, solves, seed, digests)
        use = solver.use()
    elif solving.has_solver:
        tally.doubts.append(
            "No new inputs can be made without training data on one grid, so the solver was not "
            "used."
        )

    samples = tally.samples()
    worst, close_ups = tally.worst(samples)
    return Verification(
        problem,
        adapted,
        tally.criteria,
        claim,
        [weigh(each, samples, claim) for each in tally.populations],
        tally.merged_sets(),
        samples,
        worst,
        close_ups,
        use,
        digests,
        tally.notes + (tally.reference.notes if tally.reference else []),
        tally.doubts,
    )


def _draw_and_search(
    tally: Tally,
    claim: Claim,
    solver: ReferenceSolver,
    solves: int,
    seed: int,
    digests: dict[str, Any],
) -> Claim:
    """Spends the solves, and adds their sets to `tally`. It gives the claim at this look."""
    source, steps, count = source_of_draws(tally.problem), claim.steps, 0
    tally.notes += source.notes()
    for line in tally.notes:
        tell(line)
    doubt = source.doubt or _doubt_from_training(tally, source.train, claim)
    if doubt and tally.populations:
        tally.doubts.append(
            "The claim rests on your tests alone, since new inputs would flatter the model: "
            f"{doubt}."
        )
    else:
        if solver.store:
            name = claim_digest(claim, tally.criteria, tally.problem.within, digests)
            claim = at_next_look(claim, name, solver.store, solves, seed)
        count = claim.draws_within(solves)
    tally.doubts += probe(solver, tally.problem.template)
    if count:
        drawn = solved_set(DRAWN, drawn_inputs(source, count, seed), solver, steps)
        tally.add_population(drawn_population(drawn, source, steps, doubt))
    budget = (solves - PROBES - SPARE) // steps - count
    search(tally, source, solver, budget, stream("search", seed))
    return claim


def _doubt_from_training(tally: Tally, train: Dataset, claim: Claim) -> str:
    """Drawn fields imitate the training inputs, so they cannot show more than those allow."""
    if train.is_table:
        return ""
    needed = draws_to_pass(0, claim.share, claim.risk)
    if train.count < needed:
        return (
            f"{train.count} training inputs cannot show what such a share of real ones is like, "
            f"which takes {needed}"
        )
    if not train.is_solved:
        return ""
    some = TestSet(TRAIN, TRAIN, train.subset(evenly(train.count, _TRAIN_COUNT)))
    no_guard = Problem(None, [], train)
    measured = measure_sets([tally.model], [some], no_guard, tally.criteria, tally.reference)
    if (missed := measured.samples.failed.mean()) > 1 - claim.share:
        return f"the model misses {percent(missed)} of its own training samples"
    return ""
