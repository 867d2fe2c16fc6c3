"""What the audit found about the map, in plain words."""

from spanbench.checks.audit.diagnose import (
    NO_SIGNAL,
    NOT_LINEAR,
    OPEN_OFFSET,
    STANDING_STILL,
    TOO_FEW,
)
from spanbench.checks.audit.findings import Findings
from spanbench.checks.audit.linearity import UNCHECKED, LinearFit, Linearity
from spanbench.checks.audit.trial import PLAINLY_NOT_LINEAR
from spanbench.pages.audit import advice
from spanbench.pages.audit.advice import Answer
from spanbench.words import counted, listed, percent

_WARNINGS = {
    NOT_LINEAR: "The error persists on held-out inputs inside the training span.",
    TOO_FEW: "The error comes from held-out inputs outside the training span; measure more.",
    NO_SIGNAL: "On held-out samples, predicting the mean of u does about as well, or better.",
    STANDING_STILL: "On held-out samples, predicting u = f does about as well, or better.",
    OPEN_OFFSET: "The inputs nearly span a constant, so f = 0 is far from them all, and an offset "
    "cannot be told from a response. Measure u for f = 0.",
}
_UNTESTED = "Nothing has tested superposition."
_DOUBTS = {
    Linearity.ANY_MAP_FITS: "The inputs have about as many directions as there are distinct "
    f"samples, so any map fits them. {_UNTESTED}",
    Linearity.TOO_NOISY: "Its misses look like noise, but are large enough to hide a nonlinearity.",
    Linearity.OUTSIDE_THE_SPAN: "Those lie outside the span of the others. Either the map is not "
    "linear, or the samples are too few.",
    Linearity.ONE_TRAJECTORY: "But this is one trajectory, along which a linear map can follow an "
    f"equation that is not linear. {_UNTESTED}",
    Linearity.QUADRATIC_FITS: "But on these inputs it would fit a quadratic map too, as on any "
    f"smooth family with few parameters. {_UNTESTED}",
}


def verdict(found: Findings) -> list[Answer]:
    """What opens the page: which queries to trust, or without queries, what is known of the map."""
    if found.queries is None:
        return about_the_map(found)
    if found.fit.is_linear:
        return [advice.linear_verdict(found.queries, found.tolerance)]
    return [advice.guard_verdict(found.queries)]


def about_the_map(found: Findings) -> list[Answer]:
    """A map can be linear, fit perfectly, and still be mostly unknown."""
    open_columns, columns = found.undetermined.sum(), len(found.undetermined)
    if not (found.fit.is_linear and open_columns):
        return [linearity(found.fit)]
    head = f"The data leaves {open_columns:,} of the map's {columns:,} columns undetermined."
    reason = (
        f"Its inputs have {counted(found.fit.span.rank, 'direction')}. The small error holds for "
        "combinations of those, and says nothing of the response to a local source there."
    )
    return [linearity(found.fit), (head, reason)]


def linearity(fit: LinearFit) -> Answer:
    trial = fit.trial
    kind = "affine" if trial.affine else "linear"
    reason = f"The best {kind} map is {percent(trial.error)} off on held-out samples"
    if trial.over_baseline > 1.5 * trial.error and trial.over_baseline > 1e-4:
        ratio = trial.over_baseline
        share = f"{ratio:,.1f} times" if 2 <= ratio < 1e3 else f"{percent(ratio)} of"
        reason += f", which is {share} the error of {trial.baseline}"
    if fit.linearity is Linearity.CONTRADICTED:
        return "The map is not linear at the size of the rare samples.", (
            f"{reason}. But no linear map fits the rare samples, in rows {_rare_rows(fit)}. "
            "Check that they were recorded rightly. If so, there is no Green's function."
        )
    if fit.is_linear is False:
        return "The map is not linear, or the data is noisy.", (
            f"{reason}. So it has no Green's function, and an input may be answered badly although "
            "it lies in the span of the others."
        )
    if fit.is_linear is None:
        head = "These samples cannot show that the map is linear."
        return head, f"{reason}. {_DOUBTS[fit.linearity]}"
    reason += "."
    if alone := (fit.is_rare & (fit.leverage >= UNCHECKED)).sum():
        reason += (
            f" That leaves out {counted(alone, 'sample')} with a direction that no other has, "
            "along which nothing tests it."
        )
    offset = ", plus an offset" if trial.affine and OPEN_OFFSET not in trial.warnings else ""
    if trial.over_baseline > PLAINLY_NOT_LINEAR:
        return f"A linear map fits{offset}, up to what looks like noise.", reason
    if NOT_LINEAR in trial.warnings:
        return f"A linear map fits{offset}, up to noise or a small nonlinearity.", reason
    return f"The map is linear on these inputs{offset}.", reason


def warnings(fit: LinearFit) -> list[Answer]:
    """An offset is spoken of only for a map that is known to have one."""
    causes = [cause for cause in fit.trial.warnings if cause != OPEN_OFFSET or fit.is_linear]
    return [(cause, _WARNINGS[cause]) for cause in causes]


def evidence(found: Findings) -> dict[str, str]:
    """The numbers behind the answers, each under its label."""
    span, trial = found.fit.span, found.fit.trial
    floor = f"noise of {span.noise:.1e}" if span.noise else "rounding"
    facts = {
        "inputs": f"rank {span.rank} of {found.template.layout_f.size}, above {floor}",
        "held out": f"{trial.held_out.count:,} of {found.count:,} samples: {trial.which}",
        "held-out error": f"{percent(trial.linear_error)} for a linear map, and "
        f"{percent(trial.affine_error)} with an offset",
        "baseline": f"the map's miss is {percent(trial.over_baseline)} of that of {trial.baseline}",
        "operator": _operator(found),
    }
    if found.fit.is_rare.any():
        facts["rare samples"] = f"rows {_rare_rows(found.fit)}, which are fitted and never held out"
    return facts


def _rare_rows(fit: LinearFit) -> str:
    return listed(fit.is_rare.nonzero()[0], 8)


def _operator(found: Findings) -> str:
    if not found.fit.is_linear:
        return "matrix only: a least-squares fit to a map that is not known to be linear"
    count = f"{found.undetermined.sum():,} of {len(found.undetermined):,} columns undetermined"
    if not found.has_kernel:
        return f"matrix only: {count}"
    scale = "no local source"
    if found.finest:
        scale = f"nothing finer than a source of width {found.finest:.2g}"
    return f"Green's function: {count}; the inputs resolve {scale}"
