"""Scores side by side, as a terminal table, CSV, LaTeX and HTML."""

import textwrap
from pathlib import Path
from typing import Any

import pandas as pd

from spanbench.bench.reports.comparable import differences
from spanbench.bench.reports.results import Training
from spanbench.bench.reports.scores import SETTING
from spanbench.data.storage import write_text
from spanbench.data.tables import read_table, write_table
from spanbench.measures.blocks import best_rows
from spanbench.measures.digits import DEFINITION, PARTS
from spanbench.pages.page import data_uri, render
from spanbench.pages.rankings import BY_DIGITS
from spanbench.pages.tables import Column, Table

_TEMPLATE = Path(__file__).with_name("templates") / "scorecard.html"
_ERRORS = [
    Column("own", ".1e", "own set"),
    Column("subspaces", ".1e"),
    Column("outside", ".1e", "outside span"),
    Column("green", ".1e", "Green's function"),
    Column("training"),
]
LEGEND = (
    "Errors, of the best seed on each train set. Lower is better. The first three are median "
    "relative MSEs; the last is the relative error of the Green's function learned on fem."
)
_UNRANKED = "These are at each model's own training, and only the leaderboard's digits are ranked."


def gather(local: list[Path], published: list[Path]) -> pd.DataFrame:
    """This run's scores, then the published ones. `apart` says how a row's settings differ."""
    rows = [read_table(path).assign(source="this run") for path in local]
    rows += [read_table(path).assign(source="reference") for path in published]
    scores = pd.concat(rows, ignore_index=True)
    settings = [_setting(row) for _, row in scores.iterrows()]
    scores["apart"] = [differences(setting, settings[0]) for setting in settings]
    return scores.drop_duplicates(["model", "steps", "seeds", "samples", "apart"])


def _setting(row: pd.Series) -> dict[str, Any]:
    known = row.reindex([*SETTING, "space_names"]).dropna().to_dict()
    spaces = known.pop("space_names", "").split()
    return known | {"spaces": spaces}


def tables(scores: pd.DataFrame) -> tuple[Table, Table]:
    """The errors, and the digits. Rows that do not compare with this run stand apart."""
    trainings = [
        f"{Training(row.model, int(row.steps), row.seeds, row.diverged, int(row.full_steps))}, "
        f"{row.samples:,} samples"
        for row in scores.fillna({"steps": 0, "full_steps": 0}).itertuples()
    ]
    headings = [f"Not comparable with this run ({why}):" if why else "" for why in scores.apart]
    rows = scores.assign(training=trainings, heading=headings, range=BY_DIGITS.seed_range(scores))
    parts = [part for part in PARTS if rows[f"{part}_digits"].notna().any()]
    digits = [Column("digits", ".2f"), Column("range", "s")]
    digits += [Column(f"{part}_digits", ".2f", part) for part in parts]
    return (
        Table(rows, [Column("model"), *_ERRORS]),
        Table(rows.dropna(subset="digits"), [Column("model"), *digits, Column("source")]),
    )


def legends(scores: pd.DataFrame) -> list[str]:
    """What the two tables hold, and a note on any model that does not learn."""
    notes = [
        f"{row.model} gives the same answers whatever it is trained on, so it has no own set. Its "
        f"relative MSE runs from {row.lowest:.1e} to {row.highest:.1e} over the test spaces. For a "
        "model that is already trained, use `spanbench stress-test`."
        for row in scores[scores.frozen.eq(True)].itertuples()
    ]
    return [LEGEND, *notes, f"{DEFINITION} Higher is better. {_UNRANKED}"]


def write_scorecard(stem: Path, scores: pd.DataFrame, picture: Path, cells: list[Path]) -> None:
    """`cells` are the tables of measured data, which has few enough sets to show them all."""
    name, notes = stem.name.removeprefix("experiment-"), legends(scores)
    (errors, digits), by_file = tables(scores), [_by_file(cells)] if cells else []
    write_table(stem.with_suffix(".csv"), scores)

    # The terminal shows the leaderboard next, so here the digits get a line and not a table.
    ours = digits.rows[digits.rows.source == "this run"]
    listed = ", ".join(f"{row.model} {row.digits:.2f}" for row in ours.itertuples())
    lines = [*notes[:-1], f"In digits: {listed}. {_UNRANKED}" if listed else ""]
    text = [f"Scorecard: {name}", errors.text(), *(textwrap.fill(line, 100) for line in lines), ""]
    write_text(stem.with_suffix(".txt"), "\n".join(text + [table.text() for table in by_file]))

    both = Table(digits.rows[digits.rows.apart == ""], [*digits.columns[:-1], *_ERRORS])
    comment = f"% Needs the booktabs package. {' '.join(notes)}"
    write_text(stem.with_suffix(".tex"), f"{comment}\n{both.latex()}")

    shown, image = [errors, digits, *by_file], data_uri(picture.read_bytes())
    page = render(_TEMPLATE, model=name, tables=shown, legends=notes, image=image)
    write_text(stem.with_suffix(".html"), page)


def _by_file(paths: list[Path]) -> Table:
    cells = pd.concat(best_rows(read_table(path)) for path in paths)
    marks = cells.interpolated.map({True: " (interpolated)", False: ""})
    cells["error"] = cells.relative_mse.map("{:.1e}".format) + marks
    rows = cells.pivot(index=["model", "train"], columns="test", values="error").add_prefix("on ")
    columns = [Column("model"), Column("train", heading="trained on")]
    columns += [Column(f"on {name}", "s", name) for name in cells.test.unique()]
    return Table(rows.reset_index(), columns, "Relative MSE on each file's held-out samples:")
