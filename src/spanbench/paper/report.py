"""report.html: the thesis, the verdicts, figures, scores, departures and provenance."""

from base64 import b64encode
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.colors import to_hex

from spanbench.core.tables import read_table
from spanbench.display.heatmaps import as_matrix
from spanbench.display.page import data_uri, render
from spanbench.display.style import ERROR_MAP
from spanbench.paper import contents
from spanbench.paper.claims.verdicts import FIRM
from spanbench.reports.results import Results
from spanbench.reports.scorecard import legends
from spanbench.reports.scorecard import tables as score_tables
from spanbench.scoring.blocks import best_rows


def render_report(
    claims: pd.DataFrame,
    pictures: list[Path],
    tables: Results,
    scores: pd.DataFrame | None,
    provenance: dict[str, Any],
    reference: Path,
) -> str:
    """Each of `pictures` has its numbers beside it. `tables` are those of the heatmap on top."""
    figures = [_figure(picture) for picture in pictures]
    published = read_table(reference / "claims.csv").fillna("").set_index("id")
    conventions = read_table(reference / "conventions.csv").fillna("")
    is_firm, usual = conventions.verdict.isin(FIRM), conventions.id.map(published.verdict)
    return render(
        Path(__file__).with_name("templates") / "report.html",
        maps=[_heatmap(tables, model) for model in tables.models()],
        colours=[to_hex(colour) for colour in ERROR_MAP(np.linspace(0, 1, 64))],
        claims=claims.fillna("").to_dict("records"),
        published=published.to_dict("index"),
        counts=claims.verdict.value_counts().to_dict(),
        figures={figure["name"]: figure for figure in figures},
        scores=None if scores is None else score_tables(scores),
        legends=[] if scores is None else legends(scores),
        moved=conventions[is_firm & (conventions.verdict != usual)].to_dict("records"),
        readings=[_figure(path) for path in sorted(reference.glob("figures/roots*.png"))],
        provenance=provenance,
        config=provenance["config"],
    )


def _figure(picture: Path) -> dict[str, Any]:
    name, numbers = picture.stem, picture.with_suffix(".csv")
    declared, subject = contents.figure(name), name.partition("-")[2]
    return {
        "name": name,
        "title": f"{declared.title}: {subject}" if subject else declared.title,
        "target": name.replace("fig0", "fig"),
        "caption": declared.caption,
        "image": data_uri(picture.read_bytes()),
        "numbers": b64encode(numbers.read_bytes()).decode() if numbers.exists() else "",
    }


def _heatmap(results: Results, model: str) -> dict[str, Any]:
    best = best_rows(results.table(model)).merge(results.spans())
    errors = as_matrix(best, "relative_mse")
    medians = best.groupby("contains").relative_mse.median().dropna().map("{:.0e}".format)
    return {
        "model": model,
        "title": results.title(model),
        "budget": str(results.used[-1]),
        "spaces": list(errors.index),
        "errors": errors.map(lambda v: "diverged" if np.isnan(v) else f"{v:.2e}")
        .to_numpy()
        .tolist(),
        "inside": as_matrix(best, "contains").astype(int).to_numpy().tolist(),
        "medians": [medians.get(is_inside, "unknown") for is_inside in (True, False)],
    }
