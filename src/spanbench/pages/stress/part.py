"""A stress test's part of a page."""

import pandas as pd

from spanbench.checks.stress.run import StressTest
from spanbench.measures.comparison import compare
from spanbench.measures.metrics import METRICS
from spanbench.measures.reach import reach
from spanbench.measures.tables import names_in, over_seeds
from spanbench.measures.verdicts import FAILS, MIXED, NO_SKILL
from spanbench.pages.report import Part
from spanbench.pages.statements import Statement
from spanbench.pages.stress.figures import figures_of
from spanbench.pages.stress.sentences import label_of
from spanbench.pages.tables import Column, Table
from spanbench.solves.sets import SHIFT, SPACE, TRAIN
from spanbench.words import percent

_MOST_NAMES = 6  # channels and quantities with a column of their own on the page


def stress_part(test: StressTest, said: Statement) -> Part:
    table, samples = over_seeds(test.measured.samples, test.table), test.measured.samples
    tables, folded = [], dict[str, Table]()
    files = {"stress.csv": test.table, "samples.csv": samples}
    if len(main := table[~table.kind.isin([SHIFT, SPACE])]):
        tables.append(_sets(main, test, "sets"))
    if len(limits := _limits(table)):
        tables.append(_reach(limits, test))
    if "model" in table and table.model.nunique() > 1 and len(pairs := compare(samples)):
        files["comparison.csv"] = pairs
        tables += (
            [_comparison(pairs[pairs["size"].isna()], "pairs")]
            if pairs["size"].isna().any()
            else []
        )
        folded |= (
            {
                "Which model is better on each shift": _comparison(
                    pairs.dropna(subset="size"), "shifted-pairs"
                )
            }
            if pairs["size"].notna().any()
            else {}
        )
    for kind, title in ((SPACE, "Every space"), (SHIFT, "Every size of every shift")):
        if len(rows := table[table.kind == kind]):
            folded[title] = _sets(rows, test, f"{kind}s")
    title = "One step" if test.problem.template.trajectory is not None else "Stress test"
    return Part(
        title, said, figures_of(test), tables, files, folded, test.plan.notes + test.measured.notes
    )


def percents(errors: pd.Series) -> pd.Series:
    return errors.map(percent, na_action="ignore").astype(object)


def _sets(table: pd.DataFrame, test: StressTest, label: str) -> Table:
    rows = pd.DataFrame(
        {
            "set": table.apply(_name, axis=1),
            "verdict": table.verdict,
        }
    )
    rows["is_marked"] = table.verdict.isin([FAILS, MIXED, NO_SKILL])
    rows["remarks"] = [_remarks(row) for _, row in table.iterrows()]
    rows["samples"], rows["error"] = table["count"], percents(table.error)
    rows["interval"] = (percents(table.ci_low) + " to " + percents(table.ci_high)).where(
        table.ci_high.between(1e-5, 1e4)
    )
    columns = [
        Column("set"),
        Column("verdict"),
        Column("samples", ",d"),
        Column("error", "s"),
        Column("interval", "s", "95% interval"),
    ]
    names = names_in(table)
    for name in names[:_MOST_NAMES] if len(names) > 1 else []:
        rows[f"error_{name}"] = percents(table[f"error_{name}"])
        columns.append(Column(f"error_{name}", "s", name))
    rows["baseline"], rows["bound"] = percents(table.baseline), percents(table.disagreement)
    columns += [
        Column("baseline", "s"),
        Column("bound", "s", "at least"),
        Column("failed", ".0%", "past tolerance"),
        Column("accepted", ".0%", "like training"),
    ]
    columns += [Column(metric, ".3g") for metric in METRICS]
    rows = rows.join(
        table[[each.name for each in columns if each.name in table and each.name not in rows]]
    )
    caption = (
        "The error is the mean of the samples' relative L2 errors, each in its worst channel. "
        "The baseline is the error of a guess that needs no model. The tolerance is "
        f"{test.criteria.described()}."
    )
    return Table(
        rows,
        [each for each in columns if each.name in rows and rows[each.name].notna().any()],
        caption,
        f"tab:spanbench-{label}",
    )


def _name(row: pd.Series) -> str:
    case = f", amplitude {row.amplitude:g}, {row.n_grid:g} intervals" if row.kind == SPACE else ""
    return (f"{row.model}: " if "model" in row else "") + label_of(row) + case


def _remarks(row: pd.Series) -> list[str]:
    """Whatever qualifies a row. The page and the LaTeX table both show it."""
    remarks = ["its own training samples"] if row.kind == TRAIN else []
    remarks += ["interpolated to the model's grid"] if row.get("interpolated") == True else []  # noqa: E712
    remarks += [f"{row.unsolved:.0f} not solved"] if row.get("unsolved", 0) > 0 else []
    return remarks + (
        ["may flatter the model"] if isinstance(row.get("flatters"), str) and row.flatters else []
    )


def _limits(table: pd.DataFrame) -> pd.DataFrame:
    models = table.groupby("model", sort=False) if "model" in table else [("", table)]
    found = pd.concat([reach(rows).assign(model=name) for name, rows in models], ignore_index=True)
    failing = table.reindex(found.row)
    errors = percents(failing.error).fillna(
        "at least " + percents(failing.disagreement).astype("str")
    )
    found["error"] = errors.where(failing.verdict.notna()).to_numpy()
    found["remarks"] = [
        _remarks(row) + ([row.verdict] if row.verdict in (MIXED, NO_SKILL) else [])
        for _, row in failing.iterrows()
    ]
    return found


def _reach(limits: pd.DataFrame, test: StressTest) -> Table:
    names = limits.test.astype(str) + ", " + limits.direction
    rows = limits.assign(shift=(limits.model + ": " + names).where(limits.model != "", names))
    columns = [
        Column("shift"),
        Column("holds_to", "g", "holds to"),
        Column("fails_at", "g", "fails at"),
        Column("error", "s", "error there"),
    ]
    caption = (
        "The limit of each shift lies between these two sizes. A size holds only if the whole "
        "95% interval of its error is within the tolerance. A dash means that no size that was "
        "tried does."
    )
    if test.table.error[test.table.kind == SHIFT].isna().all() and test.plan.symmetries:
        del columns[1]
        caption = (
            "Where the symmetries prove an error past the tolerance. A dash means that they "
            "prove none, and not that the model is right."
        )
    return Table(rows, columns, caption, "tab:spanbench-reach")


def _points(difference: float) -> str:
    """In percentage points, with its sign."""
    return format(100 * difference, "+,.0f" if abs(difference) >= 1 else "+.3g")


def _comparison(pairs: pd.DataFrame, label: str) -> Table:
    rows = pairs.assign(
        set=pairs.apply(label_of, axis=1), better=pairs.better.replace("", "cannot be told apart")
    )
    rows["pair"] = rows["first"] + " less " + rows.second
    rows["interval"] = rows.ci_low.map(_points) + " to " + rows.ci_high.map(_points)
    rows["difference"] = rows.difference.map(_points)
    columns = [
        Column("set"),
        Column("better"),
        Column("pair", "", "error of"),
        Column("difference", "s", "points"),
        Column("interval", "s", "95% interval"),
    ]
    caption = (
        "The difference between two models' errors on the same inputs, in percentage points. "
        "Its interval covers the choice of samples and, where there are several, of seeds. Each "
        "interval holds by itself, so among many, a few may mislead."
    )
    return Table(rows, columns, caption, f"tab:spanbench-{label}")
