"""Cross-evaluation heatmaps: train sets down, test sets across."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from spanbench.benchmark.artifacts import Drawn
from spanbench.benchmark.blocks import FLOOR, best_rows
from spanbench.benchmark.results import Results
from spanbench.display.style import ERROR_MAP, new_figure
from spanbench.problems.spaces import split

HOW_TO_READ = (
    "Each row is a train set and each column a held-out test set; a row shows the seed with the "
    "lowest training error. Dashed lines separate the families. Errors at round-off share one "
    "colour."
)


def draw_heatmaps(results: Results, *_: str) -> Drawn:
    """One panel for each table in `results`."""
    panels = [name.split("/")[1:] for name in results.files if name.startswith("tables/")]
    columns = len(panels) if len(panels) <= 3 else 2
    rows = -(-len(panels) // columns)
    figure, numbers = new_figure(4.3 * columns, 3.75 * rows + 0.3), []
    for index, (experiment, model) in enumerate(panels, start=1):
        best = best_rows(results.table(model, experiment))
        heatmap(figure.add_subplot(rows, columns, index), best, results.title(model, experiment))
        numbers.append(best.assign(experiment=experiment))
    return figure, pd.concat(numbers)


def log_errors(best: pd.DataFrame) -> pd.DataFrame:
    errors = best.pivot(index="train", columns="test", values="relative_mse")
    return np.log10(errors.loc[best.train.unique(), best.test.unique()].clip(FLOOR, 1 / FLOOR))


def heatmap(axes: Axes, best: pd.DataFrame, title: str) -> None:
    errors = log_errors(best)
    image = axes.imshow(errors, cmap=ERROR_MAP)
    axes.figure.colorbar(image, label="log$_{10}$ relative MSE", shrink=0.85, pad=0.02)
    sides = [(errors.columns, axes.xaxis, axes.axvline), (errors.index, axes.yaxis, axes.axhline)]
    for names, axis, line in sides:
        edges = block_edges(list(names))
        for edge in edges:
            line(edge - 0.5, color="white", linewidth=0.7, linestyle="--")
        ticks = list(range(len(names))) if len(names) <= 40 else [0, *edges]
        axis.set_ticks(ticks, names[ticks])
        axis.set_tick_params(length=1.5, pad=1.5, labelsize=6.5 if len(names) <= 28 else 5)
    axes.tick_params(axis="x", rotation=90)
    axes.set(title=title, xlabel="test set", ylabel="train set")
    for row in np.flatnonzero(errors.isna().all(axis=1)).tolist():
        axes.text((errors.shape[1] - 1) / 2, row, "diverged", ha="center", va="center", fontsize=6)


def block_edges(names: list[str]) -> list[int]:
    """Where a new family starts; in 2D, a new order in x."""
    blocks = [name.rsplit("x", 1)[0] if "x" in split(name)[1] else split(name)[0] for name in names]
    return [index for index in range(1, len(names)) if blocks[index] != blocks[index - 1]]
