"""Scores side by side, as a terminal table, CSV, LaTeX and HTML."""

from pathlib import Path

import pandas as pd

from spanbench.benchmark.blocks import best_rows
from spanbench.benchmark.results import Budget
from spanbench.core.storage import write_text
from spanbench.core.tables import read_table, write_table
from spanbench.display.page import data_uri, render

_TEMPLATE = Path(__file__).with_name("templates") / "scorecard.html"
NUMBERS = {
    "own": "own set",
    "subspaces": "subspaces",
    "outside": "outside span",
    "green": "Green's function",
}
LEGEND = (
    "Lower is better. The first three are median relative MSEs; the last is the relative error of "
    "the Green's function learned on fem, probed around the data."
)


def gather(local: list[Path], published: list[Path]) -> pd.DataFrame:
    """This run's rows, then the published ones that add a budget to them."""
    rows = [read_table(path).assign(source="this run") for path in local]
    rows += [read_table(path).assign(source=path.parents[1].name) for path in published]
    return pd.concat(rows).drop_duplicates(["model", "steps", "seeds", "samples", "spaces"])


def readable(scores: pd.DataFrame) -> pd.DataFrame:
    table = scores[list(NUMBERS)].map(lambda value: "-" if pd.isna(value) else f"{value:.1e}")
    budgets = [
        f"{Budget(row.model, int(row.steps), row.seeds, row.diverged, int(row.full_steps))}, "
        f"{row.samples:,} samples, {row.spaces} spaces"
        for row in scores.fillna({"steps": 0, "full_steps": 0}).itertuples()
    ]
    table.insert(0, "model", scores.model)
    return table.rename(columns=NUMBERS).assign(training=budgets, source=scores.source)


def legend_of(scores: pd.DataFrame) -> str:
    frozen = scores[scores.frozen.eq(True)] if "frozen" in scores else scores[:0]
    notes = [
        f"{row.model} gives the same answers whatever it is trained on, so it has no own set. Its "
        f"relative MSE runs from {row.lowest:.1e} to {row.highest:.1e} over the test spaces. For a "
        "model that is already trained, use `spanbench stress-test`."
        for row in frozen.itertuples()
    ]
    return "\n".join([LEGEND, *notes])


def write_scorecard(stem: Path, scores: pd.DataFrame, picture: Path, cells: list[Path]) -> None:
    """`cells` are the tables of measured data, which has few enough sets to show them all."""
    table = readable(scores)
    legend = legend_of(scores)
    write_table(stem.with_suffix(".csv"), scores)
    write_text(stem.with_suffix(".txt"), f"{_aligned(table)}\n{legend}\n{_by_file(cells)}")
    latex = table.drop(columns="source").to_latex(index=False, escape=True, column_format="lrrrrl")
    write_text(stem.with_suffix(".tex"), f"% Needs the booktabs package. {LEGEND}\n{latex}")
    image = data_uri(picture.read_bytes())
    page = render(
        _TEMPLATE,
        model=stem.name.removeprefix("experiment-"),
        scores=table,
        legend=legend,
        by_file=_by_file(cells),
        image=image,
    )
    write_text(stem.with_suffix(".html"), page)


def _by_file(paths: list[Path]) -> str:
    if not paths:
        return ""
    cells = pd.concat(best_rows(read_table(path)) for path in paths)
    marks = cells.interpolated.map({True: " (interpolated)", False: ""})
    cells["error"] = cells.relative_mse.map("{:.1e}".format) + marks
    table = cells.pivot(index=["model", "train"], columns="test", values="error")
    table = table[cells.test.unique()].reset_index().rename(columns={"train": "trained on"})
    return f"\nRelative MSE on each file's held-out samples:\n{_aligned(table)}"


def _aligned(table: pd.DataFrame) -> str:
    columns = [[name, "-" * len(name), *values] for name, values in table.items()]
    padded = [[cell.ljust(max(map(len, column))) for cell in column] for column in columns]
    return "\n".join("  ".join(row).rstrip() for row in zip(*padded, strict=True)) + "\n"
