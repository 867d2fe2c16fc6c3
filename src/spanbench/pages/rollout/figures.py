"""The figures of rollouts: error against time, space-time pictures, and statistics."""

from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from spanbench.checks.rollout.measuring import Film, Run
from spanbench.checks.rollout.run import Rollouts
from spanbench.data.grids import Grid
from spanbench.measures.tables import by_model, names_in
from spanbench.pages.close_ups import show_spectra
from spanbench.pages.fields import show_field
from spanbench.pages.panels import (
    LARGEST,
    SMALLEST,
    Panel,
    Panels,
    error_axis,
    legend_below,
    short,
    with_unit,
)
from spanbench.pages.style import COLOURS, MATRIX_MAP

_SNAPSHOTS, _MOST_CURVES = 4, 4


def rollout_figures(test: Rollouts, film: Film) -> list[Panels]:
    """`film` is of the first run."""
    run, table = test.runs[0], test.table
    grid, held_out = run.start.trajectories.data.layout_f.grid, table[table["size"].isna()]
    which = "blew up first" if run.blown_up else "did worst"
    spectra = [
        each
        for each in test.runs[: len(test.problem.tests)]
        if each.statistics.late()[0].spectrum.shape[2] > 1
    ]
    return [
        against_time(table),
        Panels(
            "space_time",
            "Truth and model",
            f"The channel {with_unit(film.channel, test.problem.units)} of trajectory "
            f"{run.worst} of {run.label}, which {which}. Grey is missing, past the end of the "
            "truth, or past a blow-up.",
            _space_time(film, grid) if grid.dimension == 1 else _snapshots(film, grid),
            columns=3 if grid.dimension == 1 else _SNAPSHOTS,
        ),
        Panels(
            "statistics",
            "Statistics",
            "Of the states less the data's mean field, in the worst channel. They are held "
            "against the truth, and past its end against the last quarter of the data, if that "
            "has settled. A curve ends at the first blow-up. The spectra are means over the "
            "last quarter of the steps.",
            [
                partial(_statistic, held_out, "energy", "energy, over the data's", 1),
                partial(
                    _statistic, held_out, "mean_drift", "drift of the mean, over the variation", 0
                ),
                *(partial(_late_spectra, each) for each in spectra),
            ],
        ),
    ]


def against_time(table: pd.DataFrame) -> Panels:
    """From the table alone."""
    table = table.reset_index(drop=True)
    panels: list[Panel] = [partial(_errors, label, rows) for label, rows in _by_start(table)]
    if table.blown_up.any():
        panels.append(partial(_statistic, table, "blown_up", "share that has blown up", None))
    if "accepted" in table:
        held_out = table[table["size"].isna()] if "size" in table else table
        title = "share inside the training data"
        panels.append(partial(_statistic, held_out, "accepted", title, None))
    caption = (
        "The mean error of the trajectories, which ends at the first blow-up. The baseline is "
        "the better of not moving and the mean state."
    )
    if "chaos" in table:
        caption += (
            " Chaos is what the model's first error would grow to if the solver took over from "
            "there."
        )
    return Panels("rollout", "Error against time", caption, panels)


def _by_start(table: pd.DataFrame) -> list[tuple[str, pd.DataFrame]]:
    labels = table.test.astype(str)
    if "size" in table:
        labels += table["size"].map(" {:g}".format).where(table["size"].notna(), "")
    return [(str(label), rows) for label, rows in table.groupby(labels, sort=False)]


def _errors(label: str, rows: pd.DataFrame, axes: Axes) -> None:
    rows, names = rows[rows.error.notna()], names_in(rows)
    marker = "." if rows.step.max() < 30 else None

    def draw(errors: pd.Series, label: str, **style: Any) -> None:
        means = errors.groupby(rows.step).mean()
        axes.plot(means.clip(SMALLEST, LARGEST).where(np.isfinite(means)), label=label, **style)

    if len(models := by_model(rows)) > 1:
        for name, own in models.items():
            draw(own.error, short(name, 18), marker=marker)
    elif len(names) > 1:
        for name in sorted(names, key=lambda name: -rows[f"error_{name}"].median())[:_MOST_CURVES]:
            draw(rows[f"error_{name}"], short(name, 18), marker=marker)
    else:
        draw(rows.error, "error", marker=marker)
        draw(rows.median_error, "median", linestyle=":", color=COLOURS[0])
        if "chaos" in rows and rows.chaos.notna().any():
            draw(rows.chaos**0.5, "chaos", color=COLOURS[2])
    draw(rows.get("baseline", rows.persistence**0.5), "baseline", color=COLOURS[-1])
    axes.set(title=short(label), xlabel="step")
    axes.xaxis.set_major_locator(MaxNLocator(5, integer=True))
    error_axis(axes, rows.tolerance.min())
    legend_below(axes)


def _statistic(
    table: pd.DataFrame, column: str, title: str, usual: float | None, axes: Axes
) -> None:
    """`usual` is the data's own value; None for a share."""
    for model, own in by_model(table).items():
        for start, rows in _by_start(own):
            label = f"{model}, {start}" if "model" in table else start
            axes.plot(rows.groupby("step")[column].mean(), label=short(label, 18))
    if usual is None:
        axes.set_ylim(-0.03, 1.03)
    else:
        axes.axhline(usual, color="black", linestyle="--", linewidth=0.7)
        axes.set_ylim(min(axes.get_ylim()[0], usual - 0.05), max(axes.get_ylim()[1], usual + 0.05))
    if usual and axes.get_ylim()[1] > 10:
        axes.autoscale(axis="y")
        axes.set_yscale("log")
    axes.set(title=title, xlabel="step", xlim=(0, table.step.max()))
    axes.xaxis.set_major_locator(MaxNLocator(5, integer=True))
    legend_below(axes)


def _late_spectra(run: Run, axes: Axes) -> None:
    ours, truth = (each.spectrum[:, 0].mean(axis=0) for each in run.statistics.late())
    show_spectra(axes, {"data": truth, "model": ours})
    axes.set_title(f"spectra, {short(run.label, 22)}")


def _space_time(film: Film, grid: Grid) -> list[Panel]:
    truth, model, order = np.array(film.truth), np.array(film.model), np.argsort(grid.points)
    low, high = np.nanmin(truth), np.nanmax(truth)
    misses = np.abs(model - truth)
    reach = min(np.nanmax(misses, initial=0), (high - low) / 2) or 1e-12

    def draw(title: str, values: np.ndarray, limits: tuple[float, float], axes: Axes) -> None:
        image = axes.pcolormesh(
            film.steps, grid.points[order], values[:, order].T, cmap=MATRIX_MAP, rasterized=True
        )
        image.set_clim(*limits)
        axes.figure.colorbar(image, ax=axes, pad=0.02)
        axes.xaxis.set_major_locator(MaxNLocator(5, integer=True))
        axes.set(title=title, xlabel="step", ylabel=short((grid.names or "x")[0]))

    return [
        partial(draw, "truth", truth, (low, high)),
        partial(draw, "model", model, (low, high)),
        partial(draw, "difference", model - truth, (-reach, reach)),
    ]


def _snapshots(film: Film, grid: Grid) -> list[Panel]:
    known = np.flatnonzero(np.isfinite(film.truth).any(axis=1))
    frames = np.linspace(0, known[-1], _SNAPSHOTS).astype(int)
    if known[-1] < len(film.steps) - 1:
        frames = np.append(np.linspace(0, known[-1], _SNAPSHOTS - 1).astype(int), -1)

    def draw(name: str, values: list[np.ndarray], frame: int, axes: Axes) -> None:
        show_field(axes, grid, values[frame], np.array(film.truth))
        axes.set_title(f"{name}, step {film.steps[frame]}")

    both = {"truth": film.truth, "model": film.model}
    return [partial(draw, name, values, frame) for name, values in both.items() for frame in frames]
