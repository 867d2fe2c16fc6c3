"""Write a stress test, its rollouts or both into a folder: a page, and the files it links."""

from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pandas as pd

from spanbench import __version__
from spanbench.data.folders import results_folder
from spanbench.data.storage import write_text
from spanbench.data.tables import write_table
from spanbench.measures.errors import errors_in
from spanbench.measures.rollouts import CORRELATED, rollout_scores
from spanbench.pages.page import data_uri, render
from spanbench.pages.panels import Panels, apart
from spanbench.pages.style import png, write_figure
from spanbench.pages.tables import Column, Table, latex_file
from spanbench.stress import rollout_sentences, sentences
from spanbench.stress.figures import figures_of
from spanbench.stress.guard_page import GuardPart
from spanbench.stress.long_runs import RolloutTest
from spanbench.stress.own_problem import StressTest
from spanbench.stress.rollout_figures import rollout_figures
from spanbench.words import percent

_TEMPLATE = Path(__file__).with_name("templates") / "stress.html"
_FIGURES = (
    "stress",
    "wavenumbers",
    "places",
    "parameters",
    "worst",
    "rollout",
    "space_time",
    "statistics",
    "forecast",
    "next_inputs",
)
OUTPUTS: tuple[str, ...] = (
    "report.html",
    "stress.txt",
    "stress.png",
    "stress.csv",
    "samples.csv",
    "rollout.csv",
)
OUTPUTS += (
    "tables.tex",
    "guard.npz",
    "next_inputs.npz",
    *(f"figures/{name}.pdf" for name in _FIGURES),
)


@dataclass
class Part:
    """Of the page."""

    title: str
    findings: list[str]
    caveats: list[str]
    figures: list[Panels]
    summary: Table  # shown under the first figure
    files: dict[str, pd.DataFrame]
    details: Table | None = None
    inferred: list[str] = field(default_factory=list)


def write_page(out: Path, parts: list[Part], guard: GuardPart | None, read: list[str]) -> None:
    """`read` says how the data was read."""
    pictures = {}
    with results_folder(out) as draft:
        for part in parts:
            for name, table in part.files.items():
                write_table(draft / name, _safe_in_a_spreadsheet(table))
        figures = [figure for part in parts for figure in part.figures]
        guard_figures = guard.figures() if guard else []
        for figure in figures + guard_figures:
            whole = figure.together()
            picture = png(whole)
            pictures[figure.name] = list(map(data_uri, apart(whole, picture)))
            if figure is figures[0]:
                (draft / "stress.png").write_bytes(picture)
            whole.set_layout_engine("none")  # it is laid out, which is half the work
            write_figure(draft / "figures" / f"{figure.name}.pdf", whole)
        if guard:
            guard.write(draft)
        tables = [table for part in parts for table in (part.summary, part.details) if table]
        write_text(draft / "tables.tex", latex_file(tables))
        lines = [line for part in parts for line in part.findings + part.caveats]
        write_text(draft / "stress.txt", "\n".join(lines) + "\n")
        page = render(
            _TEMPLATE,
            parts=parts,
            pictures=pictures,
            guard=guard,
            guard_figures=guard_figures,
            read=read,
            version=__version__,
        )
        write_text(draft / "report.html", page)


def stress_part(test: StressTest, table: pd.DataFrame) -> Part:
    every_row = _every_row(table, test.tolerance)
    return Part(
        "One step" if test.like.trajectory is not None else "Stress test",
        sentences.findings(test),
        sentences.caveats(test),
        figures_of(test, table),
        _reach(test) if test.sizes else every_row,
        {"stress.csv": table, "samples.csv": test.table(per_sample=True)},
        every_row if test.sizes else None,
        test.inferred,
    )


def rollout_part(test: RolloutTest, table: pd.DataFrame) -> Part:
    scores = rollout_scores(table).assign(start=[run.label for run in test.runs])
    scores["one_step_error"] = scores.one_step_error.map(percent)
    columns = [Column("start"), Column("one_step_error", "s", "one-step error")]
    columns += [Column(f"{name}_steps", ",d", f"{name} steps") for name in ("valid", "correlated")]
    columns += [
        Column("true_steps", ",d", "steps with a truth"),
        Column("blown_up", ".0%", "blown up"),
    ]
    caption = (
        f"Rollouts of {test.request.steps:,} steps. A step is valid until the relative L2 error "
        f"passes {percent(test.tolerance)}, and correlated until the correlation falls under "
        f"{CORRELATED}."
    )
    return Part(
        "Rollouts",
        rollout_sentences.findings(test),
        rollout_sentences.caveats(test),
        rollout_figures(test, table),
        Table(scores, columns, caption, "tab:spanbench-rollouts"),
        {"rollout.csv": table},
    )


def _reach(test: StressTest) -> Table:
    rows = sentences.reach_of(test)
    rows["shift"] = rows.test.where(
        ~rows.test.duplicated(keep=False), rows.test + ", " + rows.direction
    )
    rows["error"] = _percents(rows.error).where(~rows.is_bound, "at least " + _percents(rows.error))
    columns = [
        Column("shift"),
        Column("holds_to", "g", "holds to"),
        Column("fails_at", "g", "fails at"),
    ]
    caption = (
        f"How far each shift can go before the relative L2 error passes {percent(test.tolerance)}."
    )
    if not test.truth:
        del columns[1]
        caption = (
            f"Where the symmetries prove a relative L2 error over {percent(test.tolerance)}. A "
            "dash means that they prove none, and not that the model is right."
        )
    return Table(
        rows, [*columns, Column("error", "s", "error there")], caption, "tab:spanbench-reach"
    )


def _every_row(table: pd.DataFrame, tolerance: float) -> Table:
    rows = table.assign(error=_percents(errors_in(table)), bound=_percents(table.disagreement))
    columns = [
        Column("test"),
        Column("size", "g"),
        Column("count", ",d", "samples"),
        Column("error", "s"),
    ]
    for name in table.filter(regex=r"relative_mse_\d+"):
        rows[name] = _percents(np.sqrt(table[name]))
        columns.append(Column(name, "s", f"channel {name.rpartition('_')[2]}"))
    columns += [
        Column("bound", "s", "at least"),
        Column("failed", ".0%", f"over {percent(tolerance)}"),
    ]
    columns += [Column("accepted", ".0%", "like training"), Column("unsolved", "d")]
    shown = [each for each in columns if each.name in rows and rows[each.name].notna().any()]
    caption = "The relative L2 error of each set, in its worst channel, and shares of its samples."
    return Table(rows, shown, caption, "tab:spanbench-stress")


def _percents(errors: pd.Series) -> pd.Series:
    return errors.map(percent, na_action="ignore").astype(object)


def _safe_in_a_spreadsheet(table: pd.DataFrame) -> pd.DataFrame:
    """It runs a cell that starts like a formula, unless an apostrophe comes first."""
    return table.assign(test=table.test.astype(str).str.replace(r"^(?=\s*[=+@-])", "'", regex=True))
