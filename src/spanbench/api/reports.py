"""Step 4 of a check: its table, its summary and its page."""

from pathlib import Path

import pandas as pd

from spanbench.checks.follow_up import follow_up
from spanbench.checks.rollout.measuring import film
from spanbench.checks.rollout.run import Rollouts
from spanbench.checks.stress.run import StressTest
from spanbench.pages.rollout import sentences as of_rollouts
from spanbench.pages.statements import Statement
from spanbench.pages.stress import sentences as of_stress
from spanbench.solves.sets import TRAIN, write_sets
from spanbench.solves.solver import SolverUse


def with_summary(table: pd.DataFrame, said: Statement, solver: SolverUse | None) -> pd.DataFrame:
    """`attrs` is a convenience: the columns hold all that `score` and `plot` need."""
    table = table.copy()
    table.attrs = {"summary": str(said), "solves": solver.spent if solver else 0}
    return table


def write_page(
    out: Path, stress: StressTest | None, rollouts: Rollouts | None, call: str, seed: int
) -> None:
    """One page for a stress test, its rollouts, or both."""
    # Matplotlib is slow to import, and a call with no `out` has no use for it.
    from spanbench.pages.report import Record, write_report
    from spanbench.pages.rollout.part import rollout_part
    from spanbench.pages.stress.part import stress_part

    parts, sets, after = [], [], None
    if rollouts:
        parts.append(
            rollout_part(
                rollouts,
                of_rollouts.statement(rollouts),
                film(rollouts.runs[0], rollouts.stepping.history),
            )
        )
    if stress:
        parts.insert(0, stress_part(stress, of_stress.statement(stress)))
        sets = [each for each in stress.plan.sets if each.kind != TRAIN]
        after = follow_up(
            stress.problem, stress.models, sets, stress.criteria, seed, stress.plan.symmetries
        )
    elif rollouts:
        after = follow_up(rollouts.problem, [], [], rollouts.criteria, seed)

    def write_more(folder: Path) -> list[str]:
        write_sets(folder, sets)
        return []

    check = stress or rollouts
    assert check is not None
    title = " and ".join(
        ["stress test"] * bool(stress) + ["rollouts"] * bool(rollouts)
    ).capitalize()
    write_report(
        out, "stress", title, parts, Record(call, seed, check.problem.read), after, write_more
    )
