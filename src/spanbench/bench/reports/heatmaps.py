"""Cross-evaluation heatmaps: train sets down, test sets across."""

from __future__ import annotations

from typing import TYPE_CHECKING

import pandas as pd

from spanbench.bench.reports.artifacts import Drawn
from spanbench.bench.reports.outputs import spans_name
from spanbench.bench.reports.results import Results
from spanbench.measures.blocks import best_rows, block_gaps, log_error, own_errors
from spanbench.pages.heatmaps import as_matrix, outline, paint, share_colours
from spanbench.pages.style import new_panels
from spanbench.problems.spaces import split

if TYPE_CHECKING:  # slow to import, and planning imports this file
    from matplotlib.axes import Axes

HOW_TO_READ = (
    "Each row is a train set and each column a held-out test set; a row shows the seed with the "
    "lowest training error. Outlined cells are those whose test space lies inside the training "
    "space. All panels share one colour scale, on which errors at round-off share one colour."
)


def draw_heatmaps(results: Results, columns: int = 0) -> Drawn:
    """One panel for each table in `results`, on one colour scale."""
    tables = [name.split("/")[1:] for name in results.files if name.startswith("tables/")]
    columns = columns or (3 if len(tables) == 3 else 2)
    figure, panels = new_panels(len(tables), columns, (3.9, 4.8), (0.8, 0.3))
    shown = [
        heatmap(axes, results, model, experiment)
        for axes, (experiment, model) in zip(panels, tables, strict=True)
    ]
    share_colours(figure, panels)
    return figure, pd.concat(shown)


def heatmap(axes: Axes, results: Results, model: str, experiment: str = "poisson") -> pd.DataFrame:
    """Paint a model's best seeds, with its blocks and their gaps. Returns the rows shown."""
    table = results.table(model, experiment)
    best = best_rows(table)
    errors = log_error(as_matrix(best, "relative_mse"))
    paint(axes, errors)
    axes.set(ylabel="train set", aspect="equal")
    sides = [(errors.columns, axes.xaxis, axes.axvline), (errors.index, axes.yaxis, axes.axhline)]
    for names, axis, line in sides:
        edges = block_edges(list(names))
        for edge in edges:
            line(edge - 0.5, color="white", linewidth=0.5, linestyle=":")
        if len(names) > 40:  # too many to name each
            axis.set_ticks([0, *edges], names[[0, *edges]])
    notes = [f"{results.used[-1]}; median own error {own_errors(table).median():.0e}"]
    if spans_name(experiment) in results.files:
        spans = results.spans(experiment)
        outline(axes, as_matrix(best.merge(spans), "contains") > 0)
        axes.set_xlabel("test set (outlined: inside the training span)")
        notes += _gap_notes(block_gaps(table, spans))
    axes.set_title(results.title(model, experiment), pad=6 + 9 * len(notes), fontweight="bold")
    axes.text(
        0.5, 1.012, "\n".join(notes), transform=axes.transAxes, ha="center", va="bottom", size=6.5
    )
    return best.assign(experiment=experiment)


def _gap_notes(gaps: pd.DataFrame) -> list[str]:
    """The numbers by which the claims judge a heatmap."""
    if gaps.empty:
        return []
    inside, outside = (
        ", ".join(f"{gap:z.1f}" for gap in gaps[key]) for key in ("subspace", "outside")
    )
    return [
        f"decades above own error ({', '.join(gaps.index)}):",
        f"subspaces {inside}; larger spaces {outside}",
    ]


def block_edges(names: list[str]) -> list[int]:
    """Where a new family starts; in 2D, a new order in x."""
    blocks = [name.rsplit("x", 1)[0] if "x" in split(name)[1] else split(name)[0] for name in names]
    return [index for index in range(1, len(names)) if blocks[index] != blocks[index - 1]]
