"""What a check says, in the order in which a reader needs it."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from spanbench.data.meshes import Data
from spanbench.measures.verdicts import FAILS, NO_SKILL
from spanbench.solves.solver import SolverUse
from spanbench.words import counted, percent

GOOD, MIXED, BAD, OPEN = "good", "mixed", "bad", "open"  # how a verdict is coloured


@dataclass(frozen=True)
class Statement:
    verdicts: list[tuple[str, str]]  # for each model, its tone and its sentence
    findings: list[str]
    caveats: list[str]  # what makes a number mean less than it seems to
    advice: list[str] = field(default_factory=list)  # what to do next

    @property
    def lines(self) -> list[str]:
        return [*(text for _, text in self.verdicts), *self.findings, *self.caveats, *self.advice]

    def __str__(self) -> str:
        return " ".join(self.lines)


def solves_used(use: SolverUse) -> str:
    """Such as "your solver (heat), in 98 solves"."""
    if not use.spent:
        return f"{use.name}, in {counted(use.reused, 'solution')} from the store"
    reused = f", and {use.reused:,} more from the store" if use.reused else ""
    return f"{use.name}, in {counted(use.spent, 'solve')}{reused}"


def how_to_solve_pending(use: SolverUse) -> str:
    return (
        f"Solve the {counted(use.pending, 'input')} that {use.store}/pending.csv lists. Each is in "
        "pending/ID.npz; save its solution as solved/ID.npy, and then repeat this call."
    )


def design_in_words(data: Data) -> list[str]:
    """The parameters of the first sample, each as "k = 2.5"."""
    return [
        f"{name} = {values[0]:{'' if values.dtype.kind == 'U' else '.4g'}}"
        for name, values in data.parameters.items()
    ]


def how_it_does(row: Any, *, with_interval: bool = False) -> str:
    """What a row of a table says of a model, to follow "it"."""
    if np.isnan(row.error):
        return f"is at least {percent(row.disagreement)} off"
    name, tolerance = row.deciding, percent(row.tolerance)
    own = row[f"error_{name}"]
    # One channel or quantity is named where there are several, and it is the one at fault.
    is_at_fault = row.verdict == NO_SKILL or (row.verdict == FAILS and own > row.tolerance)
    if is_at_fault and pd.notna(row.get(f"tolerance_{name}")):
        off = f"is {_told_apart(own, row.tolerance)} off in {name}"
    else:
        off = f"is {_told_apart(row.error, row.tolerance)} off"
        if with_interval and percent(row.ci_low) != percent(row.ci_high) and row.ci_high < np.inf:
            off += f" (95% interval: {percent(row.ci_low)} to {percent(row.ci_high)})"
    if row.verdict == NO_SKILL:
        baseline = percent(row.get(f"baseline_{name}", row.baseline))
        return f"{off}, but has no skill: a guess that needs no model is {baseline} off"
    if row.verdict == FAILS:
        return f"{off}, where the tolerance is {tolerance}"
    if row.failed >= 0.05:
        return f"{off} on average, but {row.failed:.0%} of the samples are past the tolerance"
    return off


def _told_apart(error: float, tolerance: float) -> str:
    """The error, with another digit if it would read as the tolerance."""
    return f"{100 * error:.3g}%" if percent(error) == percent(tolerance) else percent(error)
