"""Scores side by side, as a terminal table, CSV, LaTeX and HTML."""

import textwrap
from pathlib import Path
from typing import Any

import pandas as pd

from spanbench.core.storage import write_text
from spanbench.core.tables import read_table, write_table
from spanbench.display.page import data_uri, render
from spanbench.display.text import aligned, escape_latex
from spanbench.reports.comparable import differences
from spanbench.reports.results import Budget
from spanbench.reports.scores import SETTING
from spanbench.scoring.blocks import best_rows
from spanbench.scoring.digits import DEFINITION, PARTS

_TEMPLATE = Path(__file__).with_name("templates") / "scorecard.html"
NUMBERS = {
    "own": "own set",
    "subspaces": "subspaces",
    "outside": "outside span",
    "green": "Green's function",
}
LEGEND = (
    "Errors, of the best seed on each train set. Lower is better. The first three are median "
    "relative MSEs; the last is the relative error of the Green's function learned on fem."
)


def gather(local: list[Path], published: list[Path]) -> pd.DataFrame:
    """This run's rows, then the published ones that add to them. `apart` says if those compare."""
    rows = [read_table(path).assign(source="this run") for path in local]
    rows += [read_table(path).assign(source=path.parents[1].name) for path in published]
    scores = pd.concat(rows, ignore_index=True)
    settings = [_setting(row) for _, row in scores.iterrows()]
    scores["apart"] = [differences(setting, settings[0]) for setting in settings]
    return scores.drop_duplicates(["model", "steps", "seeds", "samples", "apart"])


def _setting(row: pd.Series) -> dict[str, Any]:
    known = row.reindex([*SETTING, "space_names"]).dropna().to_dict()
    spaces = known.pop("space_names", "").split()
    return known | {"spaces": spaces}


def sections(scores: pd.DataFrame) -> list[dict[str, Any]]:
    """For each set of comparable rows: a heading, their digits, and their errors, as text."""
    return [
        {
            "heading": f"Not comparable with this run ({reason}):" if reason else "",
            "digits": _digits(rows.dropna(subset="digits")),
            "errors": _errors(rows),
        }
        for reason, rows in scores.groupby("apart", sort=False)
    ]


def _digits(scores: pd.DataFrame) -> pd.DataFrame:
    def shown(values: pd.Series) -> list[str]:
        return ["-" if pd.isna(value) else f"{value:.2f}" for value in values]

    spread = [
        f"{row.digits_low:.2f} to {row.digits_high:.2f}" if row.seeds > 1 else "one seed"
        for row in scores.itertuples()
    ]
    table = pd.DataFrame({"model": scores.model, "digits": shown(scores.digits), "range": spread})
    for part in PARTS:
        if scores[f"{part}_digits"].notna().any():
            table[part] = shown(scores[f"{part}_digits"])
    return table.assign(source=scores.source)


def _errors(scores: pd.DataFrame) -> pd.DataFrame:
    table = scores[list(NUMBERS)].map(lambda value: "-" if pd.isna(value) else f"{value:.1e}")
    budgets = [
        f"{Budget(row.model, int(row.steps), row.seeds, row.diverged, int(row.full_steps))}, "
        f"{row.samples:,} samples"
        for row in scores.fillna({"steps": 0, "full_steps": 0}).itertuples()
    ]
    table.insert(0, "model", scores.model)
    return table.rename(columns=NUMBERS).assign(training=budgets)


def legends(scores: pd.DataFrame) -> list[str]:
    """Of the digits, of the errors, and of any model that does not learn."""
    notes = [
        f"{row.model} gives the same answers whatever it is trained on, so it has no own set. Its "
        f"relative MSE runs from {row.lowest:.1e} to {row.highest:.1e} over the test spaces. For a "
        "model that is already trained, use `spanbench stress-test`."
        for row in scores[scores.frozen.eq(True)].itertuples()
    ]
    return [f"{DEFINITION} Higher is better.", LEGEND, *notes]


def write_scorecard(stem: Path, scores: pd.DataFrame, picture: Path, cells: list[Path]) -> None:
    """`cells` are the tables of measured data, which has few enough sets to show them all."""
    parts, notes = sections(scores), legends(scores)
    write_table(stem.with_suffix(".csv"), scores)
    text = [f"Scorecard: {stem.name.removeprefix('experiment-')}"]
    for part in parts:
        text += [textwrap.fill(part["heading"], 100)] * bool(part["heading"])
        text += [aligned(part[kind]) for kind in ("digits", "errors") if len(part[kind])]
    text += [textwrap.fill(note, 100) for note in notes]
    write_text(stem.with_suffix(".txt"), "\n".join([*text, _by_file(cells)]))
    write_text(stem.with_suffix(".tex"), _latex(parts[0], notes))
    page = render(
        _TEMPLATE,
        model=stem.name.removeprefix("experiment-"),
        scores=parts,
        legends=notes,
        by_file=_by_file(cells),
        image=data_uri(picture.read_bytes()),
    )
    write_text(stem.with_suffix(".html"), page)


def _latex(part: dict[str, Any], notes: list[str]) -> str:
    """Only the rows that compare with this run."""
    digits, errors = part["digits"].drop(columns="source"), part["errors"].drop(columns="model")
    table = digits.join(errors).map(escape_latex)
    layout = "l" + "r" * (table.shape[1] - 2) + "l"
    comment = f"% Needs the booktabs package. {' '.join(notes)}"
    return f"{comment}\n{table.to_latex(index=False, column_format=layout)}"


def _by_file(paths: list[Path]) -> str:
    if not paths:
        return ""
    cells = pd.concat(best_rows(read_table(path)) for path in paths)
    marks = cells.interpolated.map({True: " (interpolated)", False: ""})
    cells["error"] = cells.relative_mse.map("{:.1e}".format) + marks
    table = cells.pivot(index=["model", "train"], columns="test", values="error")
    table = table[cells.test.unique()].reset_index().rename(columns={"train": "trained on"})
    return f"\nRelative MSE on each file's held-out samples:\n{aligned(table)}"
