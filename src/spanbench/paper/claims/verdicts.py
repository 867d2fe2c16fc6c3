"""The table of verdicts, and how it moves under other readings of the paper."""

from pathlib import Path

import pandas as pd

from spanbench.benchmark.results import Missing, Results
from spanbench.paper.claims import heatmaps, operators, parameters
from spanbench.paper.claims.criteria import Claim

CLAIMS = [*parameters.CLAIMS, *operators.CLAIMS, *heatmaps.CLAIMS]
REDUCED = "reduced scale"


def judge(claim: Claim, results: Results) -> tuple[str, str]:
    """(measured, verdict). Afterwards `results.used` tells what the claim read."""
    results.used.clear()
    try:
        holds, measured = claim.test(results)
    except Missing as reason:
        return str(reason), "not tested"
    return measured, "holds" if holds else "differs"


def claims_table(results: Results, paper_steps: dict[str, int], full_data: bool) -> pd.DataFrame:
    """Whatever qualifies a verdict follows its measured value, in square brackets."""
    rows = []
    for claim in CLAIMS:
        measured, verdict = judge(claim, results)
        used = list(dict.fromkeys(results.used))
        short = [b for b in used if not full_data or b.steps < paper_steps.get(b.model, 0)]
        if short and verdict != "not tested":
            measured += f" [{REDUCED}: {'; '.join(f'{b.model} {b}' for b in short)}]"
        if diverged := [f"{b.diverged} of {b.model}" for b in used if b.diverged]:
            measured += f" [diverged runs left out: {', '.join(diverged)}]"
        if claim.depends_on:
            measured += f" [depends on a convention: {claim.depends_on}]"
        rows.append((claim.id, claim.section, claim.claim, claim.criterion, measured, verdict))
    return pd.DataFrame(
        rows, columns=["id", "section", "claim", "criterion", "measured", "verdict"]
    )


def conventions_table(root: Path, files: list[Path], readings: list[str]) -> pd.DataFrame:
    """Each claim that a reading's models can settle, beside its verdict from the same models."""
    files = [f for f in files if f.relative_to(root).parts[0] in ("tables", "green", "spans")]
    rows = []
    for experiment in readings:
        other = Results(root, files, experiment)
        ours = Results(root, [f for f in files if _shared(f.relative_to(root), other.models())])
        for claim in CLAIMS:
            (measured, verdict), (_, default) = judge(claim, other), judge(claim, ours)
            if "not tested" not in (verdict, default):
                budgets = "; ".join(f"{b.model} {b}" for b in dict.fromkeys(other.used))
                reading = experiment.removeprefix("poisson-")
                rows.append(
                    (reading, claim.id, default, verdict, verdict != default, measured, budgets)
                )
    columns = ["reading", "id", "default", "verdict", "moves", "measured", "budget"]
    return pd.DataFrame(rows, columns=columns)


def _shared(file: Path, models: list[str]) -> bool:
    """Whether a file belongs to no model, or to one of these."""
    return file.parts[0] == "spans" or Path(file.parts[2]).stem in models
