"""Step 4 of a check: its table, its summary and its page.

What draws a page is imported late, since Matplotlib is slow to import and only `out` needs it.
"""

from pathlib import Path

import pandas as pd

from spanbench.checks.follow_up import follow_up
from spanbench.checks.rollout.measuring import film
from spanbench.checks.rollout.run import Rollouts
from spanbench.checks.stress.run import StressTest
from spanbench.checks.verify.run import Verification
from spanbench.pages.rollout import sentences as of_rollouts
from spanbench.pages.stress import sentences as of_stress
from spanbench.pages.verify import sentences as of_verification
from spanbench.solves.sets import TRAIN, write_sets
from spanbench.solves.solver import Folder, SolverUse


def with_summary(table: pd.DataFrame, summary: str, solver: SolverUse | None) -> pd.DataFrame:
    """`attrs` is a convenience: the columns hold all that `score` and `plot` need."""
    table = table.copy()
    table.attrs = {"summary": summary, "solves": solver.spent if solver else 0}
    return table


def report(
    stress: StressTest | None, rollouts: Rollouts | None, out: Folder | None, call: str, seed: int
) -> str:
    """The summary of a stress test, its rollouts, or both. With `out`, they get one page."""
    on_stress = of_stress.statement(stress) if stress else None
    on_rollouts = of_rollouts.statement(rollouts) if rollouts else None
    summary = " ".join(str(said) for said in (on_stress, on_rollouts) if said)
    if out is None:
        return summary
    from spanbench.pages.report import Record, write_report
    from spanbench.pages.rollout.part import rollout_part
    from spanbench.pages.stress.part import stress_part

    check = stress or rollouts
    assert check is not None
    worst = film(rollouts.runs[0], rollouts.stepping.history) if rollouts else None
    if stress:
        sets = [each for each in stress.plan.sets if each.kind != TRAIN]
        models, symmetries = stress.models, stress.plan.symmetries
    else:
        sets, models, symmetries = [], [], ()
    after = follow_up(check.problem, models, sets, check.criteria, seed, symmetries)

    def write_more(folder: Path) -> list[str]:
        write_sets(folder, sets)
        return []

    parts = [stress_part(stress, on_stress)] if stress and on_stress else []
    if rollouts and on_rollouts and worst:
        parts.append(rollout_part(rollouts, on_rollouts, worst))
    title = " and ".join(["stress test"] * bool(stress) + ["rollouts"] * bool(rollouts))
    record = Record(call, seed, check.problem.read)
    write_report(Path(out), "stress", title.capitalize(), parts, record, after, write_more)
    return summary


def report_verification(found: Verification, out: Folder | None, call: str, seed: int) -> str:
    """The summary. With `out`, it writes the page and verify.json."""
    said = of_verification.statement(found)
    if out is None:
        return str(said)
    from spanbench.pages.report import Record, write_report
    from spanbench.pages.verify.part import facts, verify_part, write_record

    def write_more(folder: Path) -> list[str]:
        write_sets(folder, found.sets)
        return write_record(folder, found, said, seed, call)

    after = follow_up(found.problem, [found.model], found.sets, found.criteria, seed)
    parts, record = [verify_part(found, said)], Record(call, seed, found.problem.read, facts(found))
    write_report(Path(out), "verify", "Verification", parts, record, after, write_more)
    return str(said)
