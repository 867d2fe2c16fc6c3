"""The rollouts' part of a page."""

import pandas as pd

from spanbench.checks.rollout.measuring import Film
from spanbench.checks.rollout.run import Rollouts
from spanbench.measures.rollouts import CORRELATED, scores_of
from spanbench.pages.report import Part
from spanbench.pages.rollout.figures import rollout_figures
from spanbench.pages.rollout.sentences import valid_steps
from spanbench.pages.statements import Statement
from spanbench.pages.tables import Column, Table
from spanbench.words import percent


def rollout_part(test: Rollouts, said: Statement, film: Film) -> Part:
    rows = []
    for run in test.runs:
        scores = scores_of(run.table)
        is_correlated = 0 < scores["correlated_steps"] == scores["true_steps"]
        scores["start"] = run.label
        scores["one_step_error"] = percent(scores["one_step_error"])
        scores["valid_steps"] = valid_steps(scores)
        scores["correlated_steps"] = f"{'at least ' * is_correlated}{scores['correlated_steps']:,}"
        remarks = ["interpolated to the model's grid"] if "interpolated" in run.table else []
        remarks += ["may flatter the model"] if run.start.flatters else []
        rows.append(scores | {"remarks": remarks})
    columns = [Column("start"), Column("one_step_error", "s", "one-step error")]
    columns += [Column(f"{name}_steps", "s", f"{name} steps") for name in ("valid", "correlated")]
    columns += [
        Column("true_steps", ",d", "steps with a truth"),
        Column("blown_up", ".0%", "blown up"),
    ]
    caption = (
        f"Rollouts of up to {test.stepping.steps:,} steps. Steps are valid while the mean error "
        f"is within {test.criteria.described()} and the model has skill, and correlated until "
        f"the correlation of the anomalies falls under {CORRELATED}."
    )
    table = Table(pd.DataFrame(rows), columns, caption, "tab:spanbench-rollouts")
    figures, files = rollout_figures(test, film), {"rollout.csv": test.table}
    return Part("Rollouts", said, figures, [table], files, inferred=test.plan.notes)
