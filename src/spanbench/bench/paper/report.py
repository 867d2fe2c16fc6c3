"""report.html: the published result, and then a run's verdicts, figures, scores and provenance."""

import os
from base64 import b64encode
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.colors import to_hex

from spanbench.bench.paper import contents
from spanbench.bench.paper.claims.verdicts import CLAIMS
from spanbench.bench.paper.reference.summary import FOUND_BY_LOOKING, MOVES, THESIS, Summary, tally
from spanbench.bench.reports import scorecard
from spanbench.bench.reports.results import Results
from spanbench.data.tables import read_table
from spanbench.measures.blocks import FLOOR, best_rows
from spanbench.pages.heatmaps import as_matrix
from spanbench.pages.page import data_uri, render
from spanbench.pages.style import ERROR_MAP

_LEADERBOARD = "../leaderboard/leaderboard.html"  # from the folder of the reference


def render_report(
    claims: Path,
    pictures: list[Path],
    tables: Results,
    scores: pd.DataFrame | None,
    provenance: dict[str, Any],
    reference: Path,
) -> str:
    """A run's page, as one file. `tables` are for the heatmap that a reader can point at."""
    published, config = Summary(reference, tables.labels), provenance["config"]
    figures = [_embedded(picture, config["scale"]) for picture in pictures]
    others = _as_published(published, [_embedded(p, "paper") for p in other_pictures(reference)])
    board = os.path.relpath(reference / _LEADERBOARD, claims.parent)
    links, verdicts = {"claims": _csv_uri(claims), "leaderboard": board}, read_table(claims)
    return _page(published, verdicts, tables, scores, figures, others, config, provenance, links)


def render_reference_report(published: Summary, tables: Results, config: dict[str, Any]) -> str:
    """The page of the published results themselves. It links the figures that lie beside it."""
    folder = published.reference
    others = other_pictures(folder)
    pictures = [folder / f"figures/{name}.png" for name in contents.FIGURES]
    figures = [_figure(path, "paper") for path in pictures if path.exists() and path not in others]
    rows = sorted(folder.glob("scores/*.csv"))
    scores = scorecard.gather([], rows) if rows else None
    claims, linked = published.claims.reset_index(), [_figure(path, "paper") for path in others]
    figures, linked = _as_published(published, figures), _as_published(published, linked)
    links = {"claims": "claims.csv", "leaderboard": _LEADERBOARD}
    return _page(published, claims, tables, scores, figures, linked, config, None, links)


def _as_published(published: Summary, figures: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """With the commands that have the published seeds and steps, and what those cost."""
    commands = published.commands()
    return [figure | commands.loc[figure["name"]].to_dict() for figure in figures]


def other_pictures(reference: Path) -> list[Path]:
    """The published figures of other readings and of single rows, which every report shows."""
    patterns = ("roots*", "single_rows", "rows_*")
    return [path for name in patterns for path in sorted(reference.glob(f"figures/{name}.png"))]


def _page(
    published: Summary,
    claims: pd.DataFrame,
    tables: Results,
    scores: pd.DataFrame | None,
    figures: list[dict[str, Any]],
    others: list[dict[str, Any]],
    config: dict[str, Any],
    run: dict[str, Any] | None,
    links: dict[str, str],
) -> str:
    """`run` is the provenance of the reader's own run. The reference's page has none."""
    depends_on = claims.id.map({claim.id: claim.depends_on for claim in CLAIMS})
    claims = claims.assign(depends_on=depends_on, is_thesis=claims.id.isin(THESIS))
    has_spans = "spans/1d" in tables.files
    return render(
        Path(__file__).with_name("templates") / "report.html",
        published=published,
        notes={"readings": FOUND_BY_LOOKING, "moves": MOVES, "floor": f"{FLOOR:.0e}"},
        maps=[_heatmap(tables, model) for model in tables.models() if has_spans],
        colours=[to_hex(colour) for colour in ERROR_MAP(np.linspace(0, 1, 64))],
        claims=claims.fillna("").to_dict("records"),
        tally=tally(claims.verdict),
        figures={figure["name"]: figure for figure in figures},
        others={figure["name"]: figure for figure in others},
        scores=[] if scores is None else scorecard.tables(scores),
        legends=[] if scores is None else scorecard.legends(scores),
        config=config,
        run=run,
        links=links,
    )


def _figure(picture: Path, scale: str) -> dict[str, Any]:
    """A figure's words, the command that makes it, and links to its files under `figures/`."""
    name, subject = picture.stem, picture.stem.partition("-")[2]
    command = f"./run snakemake --cores 8 {name.replace('fig0', 'fig')} --config scale={scale}"
    if name == "single_rows":
        title, caption = (
            "Single rows",
            "Each stands under the published row that it is set against.",
        )
    elif name.startswith("rows_"):
        title = f"Figure 10 for single rows, under {subject or 'our reading'}"
        caption = contents.figure("fig10").caption
    else:
        declared = contents.figure(name)
        title = f"{declared.title}: {subject}" if subject else declared.title
        caption = declared.caption
    files = {"image": f"figures/{name}.png", "numbers": f"figures/{name}.csv"}
    return {"name": name, "title": title, "caption": caption, "command": command} | files


def _embedded(picture: Path, scale: str) -> dict[str, Any]:
    files = {
        "image": data_uri(picture.read_bytes()),
        "numbers": _csv_uri(picture.with_suffix(".csv")),
    }
    return _figure(picture, scale) | files


def _csv_uri(table: Path) -> str:
    return f"data:text/csv;base64,{b64encode(table.read_bytes()).decode()}"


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
