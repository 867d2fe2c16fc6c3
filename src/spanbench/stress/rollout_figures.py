"""The figures of rollouts: error against time, space-time pictures, and statistics."""

from functools import partial

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from spanbench.data.grids import Grid
from spanbench.measures.errors import TOLERANCE, errors_in
from spanbench.pages.fields import show_field
from spanbench.pages.panels import Panel, Panels, error_axis
from spanbench.pages.style import COLOURS, MATRIX_MAP
from spanbench.stress.figures import show_spectra
from spanbench.stress.long_runs import Film, RolloutTest, Run

_SNAPSHOTS = 4


def rollout_figures(test: RolloutTest, table: pd.DataFrame) -> list[Panels]:
    run = test.runs[0]
    film, grid = test.film(run), run.trajectories.data.layout_f.grid
    which = "first to blow up" if run.blown_up else "first"
    spectra = test.runs[: len(test.held_out)]
    return [
        against_time(table),
        Panels(
            "space_time",
            "Truth and model",
            f"Trajectory {film.name} of {run.label}, the {which}, in its first predicted channel. "
            "Grey is past the end of the truth, or past a blow-up.",
            _space_time(film, grid) if grid.dimension == 1 else _snapshots(film, grid),
            columns=3 if grid.dimension == 1 else _SNAPSHOTS,
        ),
        Panels(
            "statistics",
            "Statistics",
            "In the worst channel, against the truth, or past its end, the last quarter of the "
            "data. A curve ends at the first blow-up. The spectra are means over the last quarter "
            "of the steps, of the rollouts that are left; if none gets so far, over all steps.",
            [partial(_statistic, table, "energy", "energy, over the data's", 1)]
            + [partial(_statistic, table, "mean_drift", "drift of the mean, over the variation", 0)]
            + [
                partial(_late_spectra, each)
                for each in spectra
                if len(grid.shape) == grid.dimension
            ],
        ),
    ]


def against_time(table: pd.DataFrame) -> Panels:
    """From the table alone."""
    tolerance = table.attrs.get("tolerance", TOLERANCE)
    panels: list[Panel] = [
        partial(_errors, label, rows, tolerance) for label, rows in _tests(table)
    ]
    panels.append(partial(_statistic, table, "blown_up", "share that has blown up", None))
    if "accepted" in table:
        panels.append(
            partial(_statistic, table, "accepted", "share inside the training data", None)
        )
    caption = (
        "The error pools all trajectories, so it ends at the first blow-up; the median goes on."
    )
    if "chaos" in table:
        caption += " Chaos is a true trajectory that starts with the model's one-step error."
    return Panels("rollout", "Error against time", caption, panels)


def _tests(table: pd.DataFrame) -> list[tuple[str, pd.DataFrame]]:
    labels = table.test.astype(str)
    if "size" in table:
        labels += table["size"].map(" {:g}".format).where(table["size"].notna(), "")
    if "model" in table:
        labels = table.model.astype(str) + ", " + labels
    return [(str(label), rows) for label, rows in table.groupby(labels, sort=False)]


def _errors(label: str, rows: pd.DataFrame, tolerance: float, axes: Axes) -> None:
    rows = rows[rows.relative_mse.notna()]
    marker = "." if len(rows) < 30 else None
    axes.plot(rows.step, errors_in(rows), label="error", marker=marker)
    axes.plot(rows.step, rows.median_error, ":", color=COLOURS[0], label="median")
    axes.plot(rows.step, np.sqrt(rows.persistence), color=COLOURS[-1], label="not moving")
    if "chaos" in rows and rows.chaos.notna().any():
        axes.plot(rows.step, np.sqrt(rows.chaos), color=COLOURS[2], label="chaos")
    axes.set(title=label, xlabel="step")
    axes.xaxis.set_major_locator(MaxNLocator(5, integer=True))
    error_axis(axes, tolerance)
    axes.legend()


def _statistic(
    table: pd.DataFrame, column: str, title: str, usual: float | None, axes: Axes
) -> None:
    """`usual` is the data's own value; None for a share."""
    for label, rows in _tests(table):
        axes.plot(rows.step, rows[column], label=label.replace("$", r"\$").lstrip("_"))
    if usual is None:
        axes.set_ylim(-0.03, 1.03)
    else:
        axes.axhline(usual, color="black", linestyle="--", linewidth=0.7)
    if usual and axes.get_ylim()[1] > 10:
        axes.set_yscale("log")
    axes.set(title=title, xlabel="step", xlim=(0, table.step.max()))
    axes.legend(fontsize=6)


def _late_spectra(run: Run, axes: Axes) -> None:
    ours, truth = (each.spectrum[:, 0].mean(axis=0) for each in run.climate.late())
    show_spectra(axes, {"data": truth, "model": ours})
    axes.set_title(f"spectra, {run.label}")


def _space_time(film: Film, grid: Grid) -> list[Panel]:
    truth, model, order = np.array(film.truth), np.array(film.model), np.argsort(grid.points)
    low, high = np.nanmin(truth), np.nanmax(truth)

    def draw(title: str, values: np.ndarray, limits: tuple[float, float], axes: Axes) -> None:
        shown = values[:, order].T
        image = axes.pcolormesh(
            film.steps, grid.points[order], shown, cmap=MATRIX_MAP, rasterized=True
        )
        image.set_clim(*limits)
        axes.figure.colorbar(image, ax=axes, pad=0.02)
        axes.set(title=title, xlabel="step", ylabel="x")

    return [
        partial(draw, "truth", truth, (low, high)),
        partial(draw, "model", model, (low, high)),
        partial(draw, "difference", model - truth, ((low - high) / 2, (high - low) / 2)),
    ]


def _snapshots(film: Film, grid: Grid) -> list[Panel]:
    known = np.flatnonzero(np.isfinite(film.truth).all(axis=1))
    frames = np.linspace(0, known[-1], _SNAPSHOTS).astype(int)
    if known[-1] < len(film.steps) - 1:
        frames = np.append(np.linspace(0, known[-1], _SNAPSHOTS - 1).astype(int), -1)

    def draw(name: str, values: list[np.ndarray], frame: int, axes: Axes) -> None:
        show_field(axes, grid, values[frame], np.array(film.truth))
        axes.set_title(f"{name}, step {film.steps[frame]}")

    both = {"truth": film.truth, "model": film.model}
    return [partial(draw, name, values, frame) for name, values in both.items() for frame in frames]
