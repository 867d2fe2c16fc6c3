"""report.html: verdicts, figures, scores, departures from the paper, and provenance."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.colors import Normalize, to_hex

from spanbench.benchmark.heatmaps import log_errors
from spanbench.benchmark.results import Results
from spanbench.benchmark.scorecard import LEGEND, readable
from spanbench.core.tables import read_table
from spanbench.display.page import data_uri, render
from spanbench.display.style import ERROR_MAP
from spanbench.paper.contents import figure as declared


def render_report(
    claims: pd.DataFrame,
    pictures: list[Path],
    scores: pd.DataFrame | None,
    conventions: pd.DataFrame | None,
    provenance: dict[str, Any],
    titles: dict[str, str],
) -> str:
    """Each of `pictures` has its numbers beside it. `conventions` are the reference's."""
    figures = [_figure(picture, Results(Path(), [], titles=titles)) for picture in pictures]
    return render(
        Path(__file__).with_name("templates") / "report.html",
        claims=[_claim(row) for row in claims.to_dict("records")],
        counts=claims.verdict.value_counts().to_dict(),
        figures=[figure for figure in figures if not figure["is_scorecard"]],
        scorecards=[figure for figure in figures if figure["is_scorecard"]],
        scores=None if scores is None else readable(scores),
        legend=LEGEND,
        conventions=None if conventions is None else conventions.to_dict("records"),
        provenance=provenance,
        config=provenance["config"],
    )


def _claim(row: dict[str, Any]) -> dict[str, Any]:
    measured, *notes = row["measured"].split(" [")
    return {**row, "measured": measured, "notes": [note.removesuffix("]") for note in notes]}


def _figure(picture: Path, results: Results) -> dict[str, Any]:
    name, numbers = picture.stem, read_table(picture.with_suffix(".csv"))
    kind, _, subject = name.partition("-")
    number = int(name[3:]) if name.startswith("fig") else None
    panels = numbers.groupby(["experiment", "model"], sort=False) if "experiment" in numbers else []
    return {
        "name": name,
        "is_scorecard": kind == "scorecard",
        "title": subject or declared(name).title,
        "target": f"fig{number}" if number else name,
        "caption": declared(name).caption,
        "image": data_uri(picture.read_bytes()),
        "heatmaps": [_heatmap(best, results.title(model, name)) for (name, model), best in panels],
    }


def _heatmap(best: pd.DataFrame, title: str) -> dict[str, Any]:
    logs = log_errors(best)
    values = best.pivot(index="train", columns="test", values="relative_mse")
    scale = Normalize(logs.min(axis=None), logs.max(axis=None))
    rows = {}
    for train, row in logs.iterrows():
        texts = ["diverged" if np.isnan(v) else f"{v:.2e}" for v in values.loc[train, row.index]]
        colours = map(to_hex, ERROR_MAP(scale(np.ma.masked_invalid(row.to_numpy()))))
        rows[train] = list(zip(row.index, texts, colours, strict=True))
    return {"title": title, "rows": rows}
