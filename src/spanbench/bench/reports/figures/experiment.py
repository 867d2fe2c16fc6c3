"""One equation or set of files: heatmaps, Green's functions, and other amplitudes and grids."""

from __future__ import annotations

from typing import TYPE_CHECKING

import pandas as pd

from spanbench.bench.reports.artifacts import Artifact, Drawn
from spanbench.bench.reports.heatmaps import HOW_TO_READ, heatmap
from spanbench.bench.reports.outputs import Outputs
from spanbench.bench.reports.results import Results
from spanbench.measures.blocks import FLOOR, best_rows
from spanbench.measures.green import distance
from spanbench.pages.heatmaps import as_matrix, mark, share_colours
from spanbench.pages.matrices import show_matrix
from spanbench.pages.style import COLOURS, new_figure

if TYPE_CHECKING:  # slow to import, and planning imports this file
    from matplotlib.axes import Axes
    from matplotlib.figure import SubFigure

_HEIGHTS = {"maps": 4.8, "green": 2.1, "shifts": 3.2}  # of a row, in inches
_SWEEPS = {"amplitude": "amplitude of the test inputs", "n_grid": "intervals of the test grid"}


def reads(outputs: Outputs, name: str) -> list[str]:
    is_probed = outputs.has_green(name) and outputs.spaces(["fem"], name)
    greens = outputs.greens(outputs.models(name) if is_probed else [], "fem", name)
    return outputs.heatmaps(name) + greens + outputs.shifts(name)


def draw(results: Results, name: str) -> Drawn:
    models, probed = results.models(name), results.models(name, "green")
    shifts = {m: results.frame(f"shifts/{name}/{m}") for m in results.models(name, "shifts")}
    sweeps = [key for key in _SWEEPS if any(table[key].nunique() > 1 for table in shifts.values())]
    columns = min(len(models), 3)
    rows = {"maps": -(-len(models) // columns), "green": bool(probed), "shifts": bool(sweeps)}
    heights = {part: count * _HEIGHTS[part] for part, count in rows.items() if count}
    figure = new_figure(max(3.9 * columns + 0.8, 4 * len(sweeps)), sum(heights.values()) + 0.3)
    below = figure.subfigures(len(heights), height_ratios=[*heights.values()], squeeze=False)
    parts = dict(zip(heights, below.flat, strict=True))

    maps = [parts["maps"].add_subplot(rows["maps"], columns, i + 1) for i in range(len(models))]
    numbers = [
        heatmap(axes, results, model, name) for axes, model in zip(maps, models, strict=True)
    ]
    share_colours(parts["maps"], maps)
    for axes, model in zip(maps, models, strict=True):
        if model in shifts:
            _mark(axes, best_rows(shifts[model]))
    if probed:
        _green_functions(parts["green"], results, probed, name)
    if sweeps:
        panels = parts["shifts"].subplots(1, len(sweeps), sharey=True, squeeze=False)[0]
        for axes, key in zip(panels, sweeps, strict=True):
            _sweep(axes, {results.title(m): best_rows(table) for m, table in shifts.items()}, key)
        panels[0].set_ylabel("median relative MSE on the own space")
    return figure, pd.concat(numbers)


def _mark(axes: Axes, best: pd.DataFrame) -> None:
    usual = best.merge(best[list(_SWEEPS)].head(1))  # the amplitude and grid of training come first
    mark(axes, as_matrix(usual, "under_floor") > 0, "x", "crosses: under the solver's own error")
    mark(axes, as_matrix(usual, "interpolated") > 0, "o", "dots: interpolated between grids")


def _green_functions(part: SubFigure, results: Results, models: list[str], name: str) -> None:
    first, *others = part.subplots(1, len(models) + 1)
    for axes, model in zip(others, models, strict=True):
        probes = results.green(model, name)
        learned = probes.rows["fem"]["around"]
        error = distance(learned, probes.exact)
        show_matrix(
            axes, learned, f"{results.title(model)} on fem, error {error:.1g}", probes.exact
        )
    show_matrix(first, probes.exact, "Green's matrix")


def _sweep(axes: Axes, tables: dict[str, pd.DataFrame], key: str) -> None:
    """Each model on its own space, as one of the amplitude and the grid leaves that of training."""
    (other,) = set(_SWEEPS) - {key}
    for index, (title, table) in enumerate(tables.items()):
        usual = table.iloc[0]
        own = table[(table.train == table.test) & (table[other] == usual[other])]
        errors = own.relative_mse.clip(FLOOR, 1 / FLOOR).groupby(own[key])
        colour, is_interpolated = COLOURS[index % len(COLOURS)], own.interpolated.any()
        label = f"{title} (interpolated)" if is_interpolated else title
        axes.plot(errors.median(), "o--" if is_interpolated else "o-", color=colour, label=label)
        low, high = errors.quantile(0.25), errors.quantile(0.75)
        axes.fill_between(low.index, low, high, color=colour, alpha=0.15, linewidth=0)
    axes.axvline(usual[key], color="grey", linewidth=0.6, linestyle=":", label="as in training")
    axes.set(xscale="log", yscale="log", xlabel=_SWEEPS[key])
    axes.set_xticks(low.index, [f"{value:g}" for value in low.index])
    axes.tick_params(axis="x", which="minor", bottom=False, labelbottom=False)
    axes.legend()


FIGURE = Artifact(
    title="Experiment",
    caption=f"{HOW_TO_READ} Where there are curves, they follow each row's own space to other "
    "amplitudes and grids, with no further training: the median over spaces, in a band of the "
    "middle half.",
    reads=reads,
    draw=draw,
)
