"""The findings in plain words. Each answer is a short statement, and then the reason for it."""

import pandas as pd

from spanbench.checks.audit.diagnose import (
    NO_SIGNAL,
    NOT_LINEAR,
    OPEN_OFFSET,
    STANDING_STILL,
    TOO_FEW,
)
from spanbench.checks.audit.findings import Findings
from spanbench.checks.audit.trial import PLAINLY_NOT_LINEAR
from spanbench.words import counted, listed, percent

Answer = tuple[str, str]

_ADVICE = {
    NOT_LINEAR: "The error persists on held-out inputs inside the training span.",
    TOO_FEW: "The error comes from held-out inputs outside the training span; measure more.",
    NO_SIGNAL: "On held-out samples, predicting the mean of u does about as well, or better.",
    STANDING_STILL: "On held-out samples, predicting u = f does about as well, or better.",
    OPEN_OFFSET: "The inputs nearly span a constant, so f = 0 is far from them all, and an offset "
    "cannot be told from a response. Measure u for f = 0.",
}
_NAMED = 5


def headlines(found: Findings) -> list[Answer]:
    """What opens the page and the printed summary."""
    answers = [linearity(found), determinacy(found), trust(found), next_step(found)]
    return [answer for answer in answers if answer]


def linearity(found: Findings) -> Answer:
    trial = found.trial
    kind = "affine" if trial.affine else "linear"
    reason = f"The best {kind} map is {percent(trial.error)} off on held-out samples"
    if trial.over_baseline > 1.5 * trial.error and trial.over_baseline > 1e-4:
        ratio = trial.over_baseline
        share = f"{ratio:,.1f} times" if 2 <= ratio < 1e3 else f"{percent(ratio)} of"
        reason += f", which is {share} the error of {trial.baseline}"
    if found.is_linear is False:
        return "The map is not linear, or the data is noisy.", (
            f"{reason}. So it has no Green's function, and an input may be answered badly although "
            "it lies in the span of the others."
        )
    if found.is_linear is None:
        return (
            "These samples cannot show that the map is linear.",
            f"{reason}. {found.linearity.doubt}",
        )
    reason += "."
    if found.lone:
        reason += (
            f" That leaves out {counted(found.lone, 'sample')} with a direction that no other "
            "has, along which nothing tests it."
        )
    offset = ", plus an offset" if trial.affine and OPEN_OFFSET not in found.trial.warnings else ""
    if trial.over_baseline > PLAINLY_NOT_LINEAR:
        return f"A linear map fits{offset}, up to what looks like noise.", reason
    if NOT_LINEAR in found.trial.warnings:
        return f"A linear map fits{offset}, up to noise or a small nonlinearity.", reason
    return f"The map is linear on these inputs{offset}.", reason


def determinacy(found: Findings) -> Answer | None:
    """A map can be linear, fit perfectly, and still be mostly unknown."""
    open_columns, columns = found.undetermined.sum(), len(found.undetermined)
    if not (found.is_linear and open_columns):
        return None
    return f"The data leaves {open_columns:,} of the map's {columns:,} columns undetermined.", (
        f"Its inputs have {counted(found.cover.rank, 'direction')}. The small error holds for "
        "combinations of those, and says nothing of the response to a local source there."
    )


def trust(found: Findings) -> Answer | None:
    queries, calibration = found.queries, found.calibration
    if queries is None or calibration is None:
        return None
    rate = (
        "On average, though with no guarantee, the guard refuses "
        f"{percent(calibration.usual_rate)} of inputs that are like the data's."
    )
    doubtful, refused = worst_first(queries[queries.doubtful]), ~queries.accepted
    if doubtful.empty:
        return f"The guard accepts all {counted(len(queries), 'query', 'queries')}.", rate
    reasons = [f"The guard refuses {refused.sum():,} as unlike the data's inputs."]
    if found.is_linear and (in_span := (refused & queries.covered).sum()):
        reasons.append(
            f"The inputs span {in_span:,} of those, so the linear map can answer them, though a "
            "network may not."
        )
    if passed := len(doubtful) - refused.sum():
        reasons.append(f"The inputs do not span {passed:,} that the guard lets through.")
    shown = listed(map(repr, doubtful.name), _NAMED)
    head = f"Do not trust {len(doubtful):,} of {len(queries):,} queries: {shown}."
    return head, " ".join([*reasons, rate])


def worst_first(queries: pd.DataFrame) -> pd.DataFrame:
    return queries.sort_values(["accepted", "covered", "novelty"], ascending=[True, True, False])


def next_step(found: Findings) -> Answer:
    return _next_if_linear(found) if found.is_linear else _next_otherwise(found)


def warnings(found: Findings) -> list[Answer]:
    """An offset is spoken of only for a map that is known to have one."""
    causes = [cause for cause in found.trial.warnings if cause != OPEN_OFFSET or found.is_linear]
    return [(cause, _ADVICE[cause]) for cause in causes]


def evidence(found: Findings) -> dict[str, str]:
    """The numbers behind the answers, each under its label."""
    cover, trial = found.cover, found.trial
    floor = f"noise of {cover.noise:.1e}" if cover.noise else "rounding"
    return {
        "inputs": f"rank {cover.rank} of {found.layout_f.size}, above {floor}",
        "held out": f"{len(trial.held_out.f):,} of {found.count:,} samples: {trial.which}",
        "held-out error": f"{trial.linear_error:.1e} if linear, {trial.affine_error:.1e} if affine",
        "baseline": f"the error is {trial.over_baseline:.1e} of that of {trial.baseline}",
        "operator": _operator(found),
    }


def _operator(found: Findings) -> str:
    if not found.is_linear:
        return "matrix only: a least-squares fit to a map that is not known to be linear"
    count = f"{found.undetermined.sum():,} of {len(found.undetermined):,} columns undetermined"
    if not found.has_kernel:
        return f"matrix only: {count}"
    scale = (
        f"nothing finer than a source of width {found.finest:.2g}"
        if found.finest
        else "no local source"
    )
    return f"Green's function: {count}; the forcings resolve {scale}"


def _next_if_linear(found: Findings) -> Answer:
    suggestions = found.suggestions
    count, needed = len(suggestions.rows), suggestions.for_queries
    inputs = counted(count, "suggested input")
    if not count:
        return "The data is enough.", "No direction is missing: it spans every input on this grid."
    if found.queries is not None and not needed:
        return "The data is enough for a linear map to answer these queries.", (
            f"For other inputs, the {inputs} would add the smoothest directions that it lacks."
        )
    if not needed and found.has_kernel and not (found.undetermined.any() or found.trial.warnings):
        return "The data is enough to determine the Green's function.", (
            f"For finer detail, the {inputs} would add the smoothest directions that it lacks."
        )
    if not needed:
        return f"Measure the {inputs} next.", "They are the smoothest that the data lacks."
    if suggestions.still_lacking:
        return f"Measure the {inputs} next.", (
            "They add most of what the queries need. For all of it, give "
            f"--suggest {needed + suggestions.still_lacking}."
        )
    if needed == count:
        return f"Measure the {inputs} next.", "The data will then span every query."
    first = "first" if needed == 1 else f"first {needed}"
    return f"Measure the {first} of the {inputs} next.", (
        "The data will then span every query. The others are the smoothest that it still lacks."
    )


def _next_otherwise(found: Findings) -> Answer:
    count, chosen = len(found.suggestions.rows), found.suggestions.for_queries
    inputs = counted(count, "suggested input")
    test = ""
    if found.is_linear is None:
        test = " To test superposition, also measure the averages of a few pairs of unlike inputs."
    if found.queries is not None and not chosen and TOO_FEW not in found.trial.warnings:
        return "As far as inputs can show, the data is enough for these queries.", (
            "Only a test of your model can say how well it learns from them. To reach further, the "
            f"{inputs} are your own, moved beyond their usual range.{test}"
        )
    if chosen == count:
        source = "They are doubtful queries, chosen to differ from each other."
        if more := found.suggestions.still_lacking:
            source += f" For all of those, give --suggest {chosen + more}."
    elif chosen:
        source = (
            f"They start with {counted(chosen, 'doubtful query', 'doubtful queries')}. The others "
            "are your own inputs, moved beyond their usual range."
        )
    else:
        source = "They are your own inputs, moved beyond their usual range."
    return f"Measure the {inputs} next.", source + test
