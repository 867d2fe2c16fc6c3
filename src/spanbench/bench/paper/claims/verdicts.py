"""The table of verdicts, and how it moves under other readings of the paper."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import pandas as pd

from spanbench.bench.paper.claims import heatmaps, operators, parameters
from spanbench.bench.paper.claims.trials import Claim, Evidence, Outcome
from spanbench.bench.reports.results import Missing

CLAIMS = [*parameters.CLAIMS, *operators.CLAIMS, *heatmaps.CLAIMS]
FIRM = ("holds", "differs")


def judge(claim: Claim, results: Evidence) -> tuple[Outcome, str]:
    """The outcome and the verdict. Afterwards `results.used` tells what the claim read.

    Where whole heatmaps cannot decide, single rows may, as far as `claim.rows_can_show`.
    """
    outcome, verdict = _judge(claim, results)
    if verdict in FIRM or not claim.rows_can_show:
        return outcome, verdict
    rows = results.single_rows()
    found, shown = _judge(replace(claim, spaces=()), rows)
    if shown not in claim.rows_can_show:
        return outcome, verdict
    results.used[:] = rows.used
    measured = f"of single rows at the full schedule: {found.measured}"
    return replace(found, measured=measured, is_from_rows=True), shown


def _judge(claim: Claim, results: Evidence) -> tuple[Outcome, str]:
    results.used.clear()
    results.needs = claim.spaces
    try:
        outcome = results.weigh(lambda: claim.test(results))
    except Missing as reason:
        return Outcome(False, "", str(reason)), "not tested"
    if claim.is_exact and outcome.holds:
        outcome = replace(outcome, doubts=())
    return outcome, "inconclusive" if outcome.doubts else "holds" if outcome.holds else "differs"


def claims_table(results: Evidence) -> pd.DataFrame:
    """Whatever qualifies a verdict follows its measured value, in square brackets."""
    rows = []
    for claim in CLAIMS:
        outcome, verdict = judge(claim, results)
        notes = [f"inconclusive: {'; '.join(outcome.doubts)}"] if outcome.doubts else []
        if diverged := dict.fromkeys(
            f"{b.diverged} of {b.model}" for b in results.used if b.diverged
        ):
            notes.append(f"diverged runs left out: {', '.join(diverged)}")
        if claim.depends_on:
            notes.append(f"depends on a convention: {claim.depends_on}")
        row = {key: getattr(claim, key) for key in ("id", "section", "claim", "criterion")}
        row["measured"] = outcome.measured + "".join(f" [{note}]" for note in notes)
        row |= {"verdict": verdict, "number": outcome.number, "reason": "; ".join(outcome.doubts)}
        figure = claim.rows_figure if outcome.is_from_rows else claim.figure
        rows.append(row | {"budget": _budgets(results), "figure": figure})
    return pd.DataFrame(rows)


def conventions_table(
    evidence: Callable[[list[Path], str], Evidence], files: list[Path], readings: list[str]
) -> pd.DataFrame:
    """Each claim that a reading's models can settle, beside its verdict from the same models.

    `evidence(files, experiment)` gives the results with `experiment` standing in for `poisson`.
    """
    rows = []
    for experiment in readings:
        other = evidence(files, experiment)
        names = [name.removeprefix("rows/") for name in other.files]
        models = {name.split("/")[2] for name in names if f"/{experiment}/" in name}
        shared = [path for name, path in other.files.items() if _is_about(name, models)]
        ours = evidence(shared, "poisson")
        for claim in CLAIMS:
            (outcome, verdict), (_, default) = judge(claim, other), judge(claim, ours)
            if verdict == "not tested":
                continue
            row: dict[str, object] = {
                "reading": experiment.removeprefix("poisson-"),
                "id": claim.id,
            }
            row |= {"default": default, "verdict": verdict}
            row["moves"] = {verdict, default} == set(FIRM)
            row |= {"measured": outcome.measured, "budget": _budgets(other)}
            rows.append(row | {"number": outcome.number, "reason": "; ".join(outcome.doubts)})
    columns = ["reading", "id", "default", "verdict", "moves", "measured", "budget"]
    return pd.DataFrame(rows, columns=[*columns, "number", "reason"])


def _budgets(results: Evidence) -> str:
    return "; ".join(dict.fromkeys(f"{budget.model} {budget}" for budget in results.used))


def _is_about(name: str, models: set[str]) -> bool:
    """Whether a file belongs to no model, or to one of these."""
    return name.startswith("spans/") or not models.isdisjoint(name.split("/")[1:3])
