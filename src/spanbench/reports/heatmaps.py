"""Cross-evaluation heatmaps: train sets down, test sets across."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import Normalize
from matplotlib.figure import FigureBase

from spanbench.display.style import ERROR_MAP, new_figure
from spanbench.problems.spaces import split
from spanbench.reports.artifacts import Drawn
from spanbench.reports.outputs import spans_name
from spanbench.reports.results import Results
from spanbench.scoring.blocks import FLOOR, best_rows, block_gaps, own_errors

HOW_TO_READ = (
    "Each row is a train set and each column a held-out test set; a row shows the seed with the "
    "lowest training error. Outlined cells are those whose test space lies inside the training "
    "space. All panels share one colour scale, on which errors at round-off share one colour."
)
ERROR_LABEL = "log$_{10}$ relative MSE (no unit)"
_OUTLINE = "#ff4fa3"  # stands out against the whole colour map


def draw_heatmaps(results: Results, *_: str, columns: int = 0) -> Drawn:
    """One panel for each table in `results`, on one colour scale."""
    panels = [name.split("/")[1:] for name in results.files if name.startswith("tables/")]
    columns = min(len(panels), columns or (3 if len(panels) == 3 else 2))
    rows = -(-len(panels) // columns)
    figure = new_figure(3.9 * columns + 0.8, 4.8 * rows + 0.3)
    axes = [figure.add_subplot(rows, columns, index + 1) for index in range(len(panels))]
    drawn = [
        heatmap(at, results, model, name) for at, (name, model) in zip(axes, panels, strict=True)
    ]
    share_colours(figure, axes)
    return figure, pd.concat(drawn)


def log_errors(best: pd.DataFrame) -> pd.DataFrame:
    return np.log10(as_matrix(best, "relative_mse").clip(FLOOR, 1 / FLOOR))


def as_matrix(best: pd.DataFrame, column: str) -> pd.DataFrame:
    values = best.pivot(index="train", columns="test", values=column)
    return values.loc[best.train.unique(), best.test.unique()]


def heatmap(axes: Axes, results: Results, model: str, experiment: str = "poisson") -> pd.DataFrame:
    """Returns the rows that it shows. `share_colours` then adds the colour bar."""
    table = results.table(model, experiment)
    best = best_rows(table)
    errors = log_errors(best)
    axes.imshow(errors, cmap=ERROR_MAP)
    sides = [(errors.columns, axes.xaxis, axes.axvline), (errors.index, axes.yaxis, axes.axhline)]
    for names, axis, line in sides:
        edges = block_edges(list(names))
        for edge in edges:
            line(edge - 0.5, color="white", linewidth=0.5, linestyle=":")
        ticks = list(range(len(names))) if len(names) <= 40 else [0, *edges]
        axis.set_ticks(ticks, names[ticks])
        axis.set_tick_params(length=1.5, pad=1.5, labelsize=6.5 if len(names) <= 28 else 5)
    axes.tick_params(axis="x", rotation=90)
    axes.set(xlabel="test set", ylabel="train set")
    notes = [f"{results.used[-1]}; median own error {own_errors(table).median():.0e}"]
    if spans_name(experiment) in results.files:
        spans = results.spans(experiment)
        _outline(axes, as_matrix(best.merge(spans), "contains").to_numpy(bool))
        axes.set_xlabel("test set (outlined: inside the training span)")
        notes += _gap_notes(block_gaps(table, spans))
    axes.set_title(results.title(model, experiment), pad=6 + 9 * len(notes), fontweight="bold")
    axes.text(
        0.5, 1.012, "\n".join(notes), transform=axes.transAxes, ha="center", va="bottom", size=6.5
    )
    for row in np.flatnonzero(errors.isna().all(axis=1)).tolist():
        axes.text((errors.shape[1] - 1) / 2, row, "diverged", ha="center", va="center", fontsize=6)
    return best.assign(experiment=experiment)


def share_colours(figure: FigureBase, axes: list[Axes]) -> None:
    images = [each.images[0] for each in axes]
    values = np.ma.concatenate(
        [np.ma.array(image.get_array()).ravel() for image in images]
    ).compressed()
    scale = Normalize(values.min(), values.max()) if values.size else Normalize(-1, 0)
    for image in images:
        image.set_norm(scale)
    figure.colorbar(images[0], ax=axes, label=ERROR_LABEL, shrink=0.8, pad=0.015, aspect=35)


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


def _outline(axes: Axes, inside: np.ndarray) -> None:
    """Every edge between a cell that is inside and one that is not."""
    padded = np.pad(inside, 1)
    rows, columns = np.nonzero(padded[1:, 1:-1] != padded[:-1, 1:-1])
    axes.hlines(rows - 0.5, columns - 0.5, columns + 0.5, _OUTLINE, linewidth=0.9, clip_on=False)
    rows, columns = np.nonzero(padded[1:-1, 1:] != padded[1:-1, :-1])
    axes.vlines(columns - 0.5, rows - 0.5, rows + 0.5, _OUTLINE, linewidth=0.9, clip_on=False)
    axes.set(xlim=(-0.5, inside.shape[1] - 0.5), ylim=(len(inside) - 0.5, -0.5))


def block_edges(names: list[str]) -> list[int]:
    """Where a new family starts; in 2D, a new order in x."""
    blocks = [name.rsplit("x", 1)[0] if "x" in split(name)[1] else split(name)[0] for name in names]
    return [index for index in range(1, len(names)) if blocks[index] != blocks[index - 1]]
