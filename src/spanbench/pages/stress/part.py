"""A stress test's part of a page."""

import pandas as pd

from spanbench.checks.stress.run import StressTest
from spanbench.measures.comparison import compare
from spanbench.measures.metrics import METRICS
from spanbench.measures.reach import reach
from spanbench.measures.tables import by_model, names_in, over_seeds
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
    if (table.kind == SHIFT).any():
        tables.append(_reach(table, test))
    if len(by_model(table)) > 1 and len(pairs := compare(samples)):
        files["comparison.csv"] = pairs
        if len(unshifted := pairs[pairs["size"].isna()]):
            tables.append(_comparison(unshifted, "pairs"))
        if len(shifted := pairs[pairs["size"].notna()]):
            folded["Which model is better on each shift"] = _comparison(shifted, "shifted-pairs")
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
    rows = table.assign(set=table.apply(_name, axis=1))
    rows["is_marked"] = table.verdict.isin([FAILS, MIXED, NO_SKILL])
    rows["remarks"] = [_remarks(row) for _, row in table.iterrows()]
    for name in ("error", "baseline", "disagreement"):
        rows[name] = percents(table[name])
    rows["interval"] = (percents(table.ci_low) + " to " + percents(table.ci_high)).where(
        table.ci_high.between(1e-5, 1e4)
    )
    columns = [
        Column("set"),
        Column("verdict"),
        Column("count", ",d", "samples"),
        Column("error", "s"),
        Column("interval", "s", "95% interval"),
    ]
    names = names_in(table)
    for name in names[:_MOST_NAMES] if len(names) > 1 else []:
        rows[f"error_{name}"] = percents(table[f"error_{name}"])
        columns.append(Column(f"error_{name}", "s", name))
    columns += [
        Column("baseline", "s"),
        Column("disagreement", "s", "at least"),
        Column("failed", ".0%", "past tolerance"),
        Column("accepted", ".0%", "like training"),
    ]
    columns += [Column(metric, ".3g") for metric in METRICS]
    columns = [each for each in columns if each.name in rows and rows[each.name].notna().any()]
    caption = (
        "The error is the mean of the samples' relative L2 errors, each in its worst channel. "
        "The baseline is the error of a guess that needs no model. The tolerance is "
        f"{test.criteria.described()}."
    )
    return Table(rows, columns, caption, f"tab:spanbench-{label}")


def _name(row: pd.Series) -> str:
    case = f", amplitude {row.amplitude:g}, {row.n_grid:g} intervals" if row.kind == SPACE else ""
    return (f"{row.model}: " if "model" in row else "") + label_of(row) + case


def _remarks(row: pd.Series) -> list[str]:
    """Whatever qualifies a row. The page and the LaTeX table both show it."""
    remarks = ["its own training samples"] if row.kind == TRAIN else []
    remarks += ["interpolated to the model's grid"] if row.get("interpolated") == True else []  # noqa: E712
    remarks += [f"{row.unsolved:.0f} not solved"] if row.get("unsolved", 0) > 0 else []
    is_flattered = isinstance(row.get("flatters"), str) and row.flatters
    return remarks + (["may flatter the model"] if is_flattered else [])


def _reach(table: pd.DataFrame, test: StressTest) -> Table:
    limits = [reach(own).assign(model=name) for name, own in by_model(table).items()]
    rows = pd.concat(limits, ignore_index=True)
    names = rows.test.astype(str) + ", " + rows.direction
    rows["shift"] = (rows.model + ": " + names).where(rows.model != "", names)
    failing = table.reindex(rows.row)
    bounds = "at least " + percents(failing.disagreement).astype("str")
    rows["error"] = percents(failing.error).fillna(bounds).where(failing.verdict.notna()).to_numpy()
    rows["remarks"] = [
        _remarks(row) + ([row.verdict] if row.verdict in (MIXED, NO_SKILL) else [])
        for _, row in failing.iterrows()
    ]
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
