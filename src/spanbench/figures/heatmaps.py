"""Cross-evaluation heatmaps: train sets down, test sets across."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from spanbench.analysis.blocks import FLOOR, best_rows
from spanbench.analysis.results import Results
from spanbench.figures.style import ERROR_MAP, new_figure, title_of
from spanbench.problems.spaces import split


def draw_heatmaps(results: Results, panels: list[tuple[str, str]]) -> tuple[Figure, pd.DataFrame]:
    """One panel for each (experiment, model) that was run."""
    panels = [(name, model) for name, model in panels if model in results.models(name)]
    columns = len(panels) if len(panels) <= 3 else 2
    rows = -(-len(panels) // columns)
    figure, numbers = new_figure(4.3 * columns, 3.75 * rows + 0.3), []
    for index, (experiment, model) in enumerate(panels, start=1):
        best = best_rows(results.table(model, experiment))
        heatmap(figure.add_subplot(rows, columns, index), best, title_of(model, experiment))
        numbers.append(best.assign(experiment=experiment))
    return figure, pd.concat(numbers)


def log_errors(best: pd.DataFrame) -> pd.DataFrame:
    names = best.test.unique()
    errors = best.pivot(index="train", columns="test", values="relative_mse").loc[names, names]
    return np.log10(errors.clip(FLOOR, 1 / FLOOR))


def heatmap(axes: Axes, best: pd.DataFrame, title: str) -> None:
    errors = log_errors(best)
    names = list(errors.index)
    image = axes.imshow(errors, cmap=ERROR_MAP)
    axes.figure.colorbar(image, label="log$_{10}$ relative MSE", shrink=0.85, pad=0.02)
    edges = block_edges(names)
    for edge in edges:
        for line in (axes.axhline, axes.axvline):
            line(edge - 0.5, color="white", linewidth=0.7, linestyle="--")
    ticks = range(len(names)) if len(names) <= 40 else [0, *edges]
    axes.set_xticks(ticks, [names[tick] for tick in ticks], rotation=90)
    axes.set_yticks(ticks, [names[tick] for tick in ticks])
    axes.tick_params(length=1.5, pad=1.5, labelsize=6.5 if len(names) <= 28 else 5)
    axes.set(title=title, xlabel="test set", ylabel="train set")
    for row in np.flatnonzero(errors.isna().all(axis=1)).tolist():
        axes.text((len(names) - 1) / 2, row, "diverged", ha="center", va="center", fontsize=6)


def block_edges(names: list[str]) -> list[int]:
    """Where a new family starts; in 2D, a new order in x."""
    blocks = [name.rsplit("x", 1)[0] if "x" in split(name)[1] else split(name)[0] for name in names]
    return [index for index in range(1, len(names)) if blocks[index] != blocks[index - 1]]
