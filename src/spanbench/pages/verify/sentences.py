"""A verification in plain words: the claim, the verdict, and what they rest on."""

from collections import Counter
from dataclasses import replace

import numpy as np

from spanbench.checks.verify.claims import FAIL, INCONCLUSIVE, PASS, Evidence, overall_errors
from spanbench.checks.verify.run import Verification
from spanbench.pages import statements
from spanbench.pages.statements import Statement, design_in_words, how_to_solve_pending, solves_used
from spanbench.solves.sets import DRAWN, SEARCHED
from spanbench.solves.solutions import PENDING
from spanbench.words import counted, listed, percent

_TONES = {PASS: statements.GOOD, FAIL: statements.BAD, INCONCLUSIVE: statements.OPEN}


def statement(found: Verification) -> Statement:
    findings = [line for each in found.evidence for line in _evidence(each, found)] + _worst(found)
    if found.solver:
        findings.append(f"The truth came from {solves_used(found.solver)}.")
    return Statement(
        [(_TONES[found.verdict], _verdict(found))], findings, _caveats(found), [_advice(found)]
    )


def claim_of(found: Verification) -> str:
    claim = found.claim
    steps = limit = ""
    if claim.steps > 1:
        steps = f" at each of the first {claim.steps} steps of a rollout"
    elif found.problem.template.trajectory is not None:
        steps = " after one step from a true state"
    if claim.never_above:
        limit = f", and no input that was met is over {percent(claim.never_above)} off"
    populations = " and of ".join(each.population for each in found.evidence)
    return (
        f"at least {_share(claim.share)} of {populations} are within "
        f"{found.criteria.described()}{steps}, with {_share(claim.overall_confidence)} "
        f"confidence{limit}"
    )


def assumptions(found: Verification) -> list[str]:
    said = []
    for each in found.evidence:
        if each.name != DRAWN:
            said.append(
                f"The claim assumes that the draws of {each.name} are independent, and like the "
                "inputs that the model will meet."
            )
        elif found.problem.template.is_table:
            said.append(
                "The share is of designs that are spread evenly. If some occur more often in "
                "use, the share there may differ."
            )
        else:
            said.append(
                "The new inputs are random mixes of the training inputs, which were checked to "
                "lie as far from those as held-out ones do. Real inputs may differ from such "
                "mixes, so held-out `tests` are stronger evidence."
            )
    return [
        *said,
        "The solutions are taken to be exact. Nothing is claimed of other inputs, and a search "
        "can miss the worst one.",
    ]


def _verdict(found: Verification) -> str:
    if found.verdict == PASS:
        said, names = f"Pass: {claim_of(found)}.", [each.name for each in found.evidence]
        if names == [DRAWN] and not found.problem.template.is_table:
            said += (
                " Those inputs were made from the training ones, and real ones may miss more often."
            )
        if found.samples.failed.eq(True).any():
            said += f" But the worst input that was met is {percent(found.worst_error)} off."
        return said
    if found.verdict == INCONCLUSIVE:
        return f"Inconclusive: it is neither shown nor ruled out that {claim_of(found)}."
    failing = [each for each in found.evidence if each.verdict == FAIL]
    if not failing:
        return (
            f"Fail: an input is {percent(found.worst_error)} off, where none may be over "
            f"{percent(found.claim.never_above or 0)}."
        )
    first = failing[0]
    if first.share_high >= found.claim.share:
        return (
            f"Fail: the model has no skill in {listed(first.without_skill)}. A guess that needs "
            "no model is less than twice as far off."
        )
    return (
        f"Fail: at most {_share(first.share_high, up=True)} of {first.population} are within "
        f"{found.criteria.described()}, with {_share(found.claim.overall_confidence)} "
        f"confidence, where {_share(found.claim.share)} must be."
    )


def _evidence(evidence: Evidence, found: Verification) -> list[str]:
    source = "" if evidence.name == DRAWN else f" of {evidence.name}"
    if evidence.draws == evidence.unsolved:
        return [f"No independent draw{source} has been scored."]
    unsolved = ""
    if evidence.unsolved:
        unsolved += f", and {evidence.unsolved} with no solution count against a pass"
    if evidence.taken_out:
        unsolved += (
            f", and {evidence.taken_out} more that are in the training data count against a pass, "
            "since they may have been put there for being misses"
        )
    return [
        f"Of {counted(evidence.draws, 'independent draw')}{source}, {evidence.misses or 'none'} "
        f"{'is' if evidence.misses < 2 else 'are'} past the tolerance{unsolved}. So the share "
        f"within it is at least {_share(evidence.share_low)} and at most "
        f"{_share(evidence.share_high, up=True)}, each with {_share(1 - found.claim.risk)} "
        "confidence."
    ]


def _worst(found: Verification) -> list[str]:
    errors, is_searched = overall_errors(found.samples), found.samples.test == SEARCHED
    if errors.isna().all():
        return []
    drawn = errors[~is_searched]
    said = [
        f"The median error of the draws is {percent(drawn.median())}, and the largest is "
        f"{percent(drawn.max())}."
    ]
    if errors[is_searched].notna().any():
        past = int(found.samples.failed[is_searched].eq(True).sum())
        said.append(
            f"A search for the worst plausible input tried {is_searched.sum()} more, which do "
            f"not count in the share. The worst of those is {percent(errors[is_searched].max())} "
            f"off, and {past or 'none'} {'is' if past < 2 else 'are'} past the tolerance."
        )
    elif found.solver and not found.solver.pending:
        said.append("The budget left no solves to search for the worst input.")
    if found.worst is not None and found.worst.parameters:
        said.append(f"The worst input has {listed(design_in_words(found.worst))}.")
    return said


def _caveats(found: Verification) -> list[str]:
    said, claim = list(found.doubts), found.claim
    if claim.look > 1:
        said.append(
            f"This is look {claim.look} at this claim, and each look is a chance of a false "
            f"pass. So this one was held to {_share(1 - claim.risk)}, and over all of them the "
            f"confidence is {_share(claim.overall_confidence)}."
        )
    said += [
        f"The draws cannot show that the claim holds, since {each.flatters}."
        for each in found.evidence
        if each.flatters
    ]
    if broken := int(np.isinf(found.samples.error).sum()):
        said.append(f"The model gave NaN or infinity for {counted(broken, 'sample')}.")
    if problems := Counter(
        p for each in found.sets for p in each.problems[:: claim.steps] if p and p != PENDING
    ):
        reasons = "; ".join(problem for problem, _ in problems.most_common(3))
        said.append(f"{counted(problems.total(), 'input')} could not be scored: {reasons}.")
    return said


def _advice(found: Verification) -> str:
    if found.solver and found.solver.pending and found.verdict != FAIL:
        return how_to_solve_pending(found.solver)
    retrain = (
        "add the worst inputs (`result.worst`) and those of `spanbench.next_inputs` to the "
        "training data, train again, and verify with another seed"
    )
    if not found.solver:
        retrain = (
            "add samples like the worst ones (`result.worst`) to the training data, train "
            "again, and verify on new held-out ones"
        )
    if found.verdict == PASS and found.samples.failed.eq(True).any():
        return (
            f"If the worst input matters, {retrain}. `never_above` makes such an input fail the "
            "model."
        )
    if found.verdict == PASS:
        return (
            "File this result with the model. In use, have `spanbench.guard` refuse inputs of "
            "which nothing is claimed."
        )
    if any(each.without_skill for each in found.evidence):
        return (
            "Train a model that beats the guess by a wide margin, and set a tolerance that the "
            "guess does not meet."
        )
    if found.verdict == FAIL:
        return f"To mend it, {retrain}."
    return (
        " ".join(_what_is_missing(each, found) for each in found.evidence if each.verdict != PASS)
        or "Mend the solves that failed, since one of those inputs may be past `never_above`."
    )


def _what_is_missing(evidence: Evidence, found: Verification) -> str:
    if evidence.flatters:
        return "Give held-out samples as `tests`."
    if evidence.taken_out:
        return (
            "Verify on new held-out samples. Only if those in the training data got there by "
            "chance may you remove them from the test set instead."
        )
    if evidence.unsolved > evidence.misses:
        return "Mend the solves that failed, or leave such inputs out by `within`."
    if evidence.needed is None:
        return (
            "The share is too close to what is asked for any practical number of draws to "
            "settle it, so improve the model."
        )
    leaning = "pass" if evidence.misses <= (1 - found.claim.share) * evidence.draws else "fail"
    more = (
        f"About {evidence.needed - evidence.draws:,} more draws would settle it, as a {leaning} "
        "if misses go on at this rate"
    )
    if evidence.name != DRAWN:
        return f"{more}. Add them to {evidence.name}, and fix their number before you look at them."
    solves = replace(found.claim, look=found.claim.look + 1).solves_for(evidence.needed)
    store = f', store="{found.solver.store}"' if found.solver and found.solver.store else ""
    unstated = (
        "" if store else " Use a `store`, which reuses the solves and keeps count of the looks."
    )
    return (
        f"{more}: repeat the call with `solves={solves}{store}`.{unstated} Improving the model "
        "may cost less."
    )


def _share(share: float, *, up: bool = False) -> str:
    """Rounded so that it claims no more than is known."""
    digits = 1 if share < 0.999 else 4
    scaled = 100 * 10**digits * share
    return f"{(np.ceil(scaled - 1e-6) if up else np.floor(scaled + 1e-6)) / 10**digits:g}%"
