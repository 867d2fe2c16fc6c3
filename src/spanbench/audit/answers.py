"""The findings in plain words: is the map linear, which queries not to trust, what was learned."""

from spanbench.audit.diagnose import NO_SIGNAL, NOT_LINEAR, OPEN_OFFSET, TOO_FEW
from spanbench.audit.findings import Findings
from spanbench.audit.verdicts import FALSE_ALARMS
from spanbench.scoring.green import percent

ADVICE = {
    NOT_LINEAR: "The error persists on held-out forcings inside the training span.",
    TOO_FEW: "The error comes from held-out forcings outside the training span; measure more.",
    NO_SIGNAL: "On held-out samples, predicting the mean of u does about as well as the map.",
    OPEN_OFFSET: "The inputs nearly span a constant, so f = 0 is far from them all, and an offset "
    "cannot be told from a response. Measure u for f = 0.",
}
_NAMED = 5


def linearity(found: Findings) -> tuple[str, str]:
    """An answer, and the reason."""
    trial = found.trial
    off = percent(trial.error) if trial.error > 1e-4 else f"{trial.error:.0e}"
    reason = (
        f"The best {'affine' if trial.affine else 'linear'} map is {off} off on held-out samples"
    )
    if trial.over_mean > 3 * trial.error and trial.over_mean > 1e-4:
        reason += f", which is {percent(trial.over_mean)} of the error of predicting the mean"
    if found.is_linear is False:
        return "The map is not linear, or u is mostly noise.", (
            f"{reason}. The rank, the guard's answers and the suggested forcings still hold, since "
            "they describe the inputs. The fitted matrix is only an approximation: it is not a "
            "Green's function, and a high trust does not promise a small error."
        )
    if found.is_linear is None:
        return "These samples cannot show that the map is linear.", (
            f"{reason}, which lie outside the span of the others. Either it is not linear, or the "
            "samples are too few."
        )
    has_offset = trial.affine and OPEN_OFFSET not in found.warnings
    limit = ", up to noise or a small nonlinearity" if NOT_LINEAR in found.warnings else ""
    return (
        f"The map is linear on these inputs{', plus an offset' * has_offset}{limit}.",
        f"{reason}.",
    )


def trust(found: Findings) -> tuple[str, str]:
    if found.verdicts is None:
        return "No queries were given.", "Add --query FILE to have your inputs judged."
    names, rate = list(found.outside), found.verdicts.false_alarms
    refused = [
        names[i] for i in (-found.verdicts.novelty).argsort() if not found.verdicts.accepted[i]
    ]
    how = (
        "The guard compares each with the data's inputs in direction, amplitude and offset, and "
        f"refuses {percent(rate)} of inputs that are like them."
    )
    how += f" The samples are too few for {FALSE_ALARMS:.0%}." if rate > FALSE_ALARMS else ""
    if not refused:
        return f"The guard accepts all {len(names):,} queries.", how
    shown = ", ".join(map(repr, refused[:_NAMED])) + (", ..." if len(refused) > _NAMED else ".")
    return f"Do not trust {len(refused):,} of {len(names):,} queries: {shown}", how


def operator(found: Findings) -> str:
    size = len(found.undetermined)
    if found.is_linear is False:
        return "matrix only: the best affine approximation of a map that is not linear"
    count = f"{found.undetermined.sum():,} of {size:,} columns undetermined"
    if not found.has_kernel:
        return f"matrix only: {count}"
    scale = (
        f"nothing finer than a source of width {found.finest:.2g}"
        if found.finest
        else "no local source"
    )
    return f"Green's function: {count}; the forcings resolve {scale}"
