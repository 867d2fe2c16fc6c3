"""Which queries to trust, and what to do next. Each answer is a statement, and then its reason."""

from spanbench.checks.audit.diagnose import TOO_FEW
from spanbench.checks.audit.findings import Findings
from spanbench.checks.audit.queries import BENDS, LINEAR_MAP_ONLY, Queries
from spanbench.checks.audit.suggestions import Suggestions
from spanbench.words import counted, listed, percent

Answer = tuple[str, str]

_NAMED = 5
_AGAIN = "Add them to the data, and run the audit again."


def expected(error: float) -> str:
    """Past 100%, the answer is not determined at all, and the digits mean nothing."""
    return percent(error) if error < 1 else "over 100%"


def linear_verdict(queries: Queries, tolerance: float) -> Answer:
    table, limit = queries.worst_first, f"the tolerance of {percent(tolerance)}"
    uncovered, refused = table[~table.covered], (table.verdict == LINEAR_MAP_ONLY).sum()
    guard = (
        f" Of the others, {refused:,} are unlike the usual samples, so a network may fail on them."
        if refused
        else ""
    )
    if len(uncovered):
        late = (uncovered.expected_error > tolerance).sum()
        reason = f"Even a linear map is expected to miss {late:,} by more than {limit}."
        if late < len(uncovered):
            others = f"{len(uncovered) - late:,}" + " more" * bool(late)
            reason = reason * bool(late) + f" The inputs do not span {others}."
        return _do_not_trust(list(uncovered.name), len(table)), reason.strip() + guard
    worst = percent(table.expected_error.max())
    reason = f"The linear map's largest expected error is {worst}, within {limit}."
    if refused:
        head = f"A linear map can answer {_all(len(table))}, but a network may fail on {refused:,}."
        return head, f"{reason} The network would have seen too few inputs like those."
    return f"The data covers {_all(len(table))}.", f"{reason} The guard refuses none."


def guard_verdict(queries: Queries) -> Answer:
    """For a map that is not known to be linear, where only likeness to the samples counts."""
    table = queries.worst_first
    doubtful, reasons = table[table.doubtful], []
    if refused := (~table.accepted).sum():
        reasons.append(f"The guard refuses {refused:,} as unlike the data's inputs.")
    if passed := len(doubtful) - refused:
        reasons.append(f"The usual inputs do not span {passed:,} that the guard lets through.")
    if measured := table.measured.sum():
        reasons.append(f"The data already holds {measured:,} of the queries: use those solutions.")
    if len(doubtful):
        return _do_not_trust(list(doubtful.name), len(table)), " ".join(reasons)
    if measured < len(table):
        reasons.append(
            "That says that they are like the data, and not that a model gets them right."
        )
    return f"The guard accepts {_all(len(table))}.", " ".join(reasons)


def next_step(found: Findings) -> Answer:
    if found.fit.is_linear and found.suggestions.are_directions:
        return _next_for_queries(found, found.queries) if found.queries else _next_for_map(found)
    head, reason = next_inputs(
        found.suggestions, found.queries, TOO_FEW in found.fit.trial.warnings
    )
    if found.fit.is_linear is None:
        reason += (
            " To test superposition, also measure the averages of a few pairs of unlike inputs."
        )
    return head, reason


def next_inputs(suggestions: Suggestions, queries: Queries | None, has_too_few: bool) -> Answer:
    """For suggestions that are doubtful queries, and then inputs of the data's own kind."""
    count, chosen = suggestions.inputs.count, suggestions.for_queries
    noun = "suggested design" if suggestions.inputs.is_table else "suggested input"
    others = "are your own inputs, moved beyond their usual range"
    if suggestions.inputs.is_table:
        others = "lie in the widest gaps between your designs"
    if queries and not queries.table.doubtful.any() and not has_too_few:
        return "Train your model, and test it with spanbench stress-test.", (
            "As far as inputs can show, the data is enough for these queries. If you can measure "
            f"more, the {counted(count, noun)} {others}."
        )
    source = f"They {others}."
    if chosen == count:
        source = "They are queries that the data does not cover."
    elif chosen:
        first = counted(chosen, "query", "queries")
        source = f"They start with {first} that the data does not cover. The others {others}."
    if suggestions.still_lacking:
        source += f" For all of those, give --suggest {chosen + suggestions.still_lacking}."
    return f"Measure the {counted(count, noun)}.", f"{source} {_AGAIN}"


def _next_for_queries(found: Findings, queries: Queries) -> Answer:
    suggestions, table = found.suggestions, queries.table
    count, needed = suggestions.inputs.count, suggestions.for_queries
    if table.covered.all():
        reason = "Answer them as matrix @ f + offset, with the arrays in green.npz."
        if table.doubtful.any():
            reason += " A network needs many inputs like the queries. You can scale and add up "
            reason += "your samples to make those with no more solves, as spanbench.superpose does."
        return "The data is enough for a linear map to answer these queries.", reason
    if (table.reason == BENDS).any():
        return "Replace the large samples with smaller ones.", (
            "The map bends at their size, so they give a wrong answer at the usual size. Take them "
            "out of the data, measure a third of each nine times, and run the audit again."
        )
    if not needed:
        return "More inputs will not bring a linear map within the tolerance.", (
            "It misses the samples that you have by too much, through noise or a nonlinearity. "
            "Solve those queries themselves, measure more precisely, or give a larger --tolerance."
        )
    inputs = counted(count, "suggested input")
    first = "first" if needed == 1 else f"first {needed}"
    head = f"Measure the {inputs}." if needed == count else f"Measure the {first} of the {inputs}."
    reasons = ["They have the shapes that the queries need."]
    if suggestions.size > 1:
        reasons.append(
            f"Each shape comes at {_times(suggestions.size)} the size of a usual input, so that "
            "its response stands out from the noise, and again at half that size with the "
            "other sign, to test that the map is still linear there. If you can apply only half "
            "of each, measure it four times."
        )
    if suggestions.repeats > 1:
        reasons.append(
            f"The noise is so large that each needs up to {suggestions.repeats:,} repeats."
        )
    if suggestions.still_lacking:
        reasons.append(f"For all of them, give --suggest {needed + suggestions.still_lacking}.")
    return head, " ".join([*reasons, _AGAIN])


def _next_for_map(found: Findings) -> Answer:
    inputs = counted(found.suggestions.inputs.count, "suggested input")
    if not found.suggestions.inputs.count:
        return "The data is enough to span every input on this grid.", (
            "Give --query FILE to see how far off the map may be on the inputs that you will use."
        )
    if found.has_kernel and not (found.undetermined.any() or found.fit.trial.warnings):
        return "The data is enough to determine the Green's function.", (
            f"For finer detail, the {inputs} would add the smoothest directions that it lacks."
        )
    return f"Measure the {inputs}.", f"They are the smoothest that the data lacks. {_AGAIN}"


def _do_not_trust(names: list[str], count: int) -> str:
    return f"Do not trust {len(names):,} of {count:,} queries: {listed(map(repr, names), _NAMED)}."


def _all(count: int) -> str:
    return {1: "the query", 2: "both queries"}.get(count, f"all {count:,} queries")


def _times(ratio: float) -> str:
    return f"{ratio:.0f} times" if ratio >= 10 else f"{ratio:.1f} times"
