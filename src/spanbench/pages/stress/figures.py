"""The figures of a stress test."""

from functools import partial
from itertools import cycle

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from spanbench.checks.close_ups import CloseUp
from spanbench.checks.stress.run import StressTest
from spanbench.inputs.shifts import MEANINGS
from spanbench.measures.tables import by_model, names_in, parameter_column
from spanbench.pages.close_ups import place_panel, sample_panels, spectra_panel
from spanbench.pages.panels import (
    LARGEST,
    SMALLEST,
    Panel,
    Panels,
    error_axis,
    legend_below,
    plain_log_axis,
    short,
    with_unit,
)
from spanbench.pages.samples import by_parameter, predicted_against_true
from spanbench.pages.style import COLOURS
from spanbench.solves.sets import DRAWN, SHIFT, SPACE, TRAIN

_SHOWN = 3  # sets, in the figures that look closely
_MOST_CURVES, _SETS_A_PANEL = 6, 13
Curve = tuple[str, pd.DataFrame, str]  # its label, its rows and its column


def figures_of(test: StressTest) -> list[Panels]:
    shown, samples, units = _most_telling(test), test.measured.samples, test.problem.units
    against = ""
    if any(each.symmetry for each in shown):
        against = " With no truth, it is the gap to what a symmetry expects."
    source = vars(test.problem).get("source")
    names = (source or test.problem.template).parameters
    parameters = [name for name in names if parameter_column(name) in samples]
    figures = [
        overview(test.table, units),
        by_parameter(samples, parameters, units, _tolerance(test.table)),
        predicted_against_true(samples, units),
        Panels(
            "worst",
            "The worst samples",
            "The worst sample of all, and then those of the sets that tell most. Each is shown "
            "in its worst channel.",
            [panel for each in shown for panel in sample_panels(each, units)],
            columns=4,
        ),
        Panels(
            "places",
            "Error by place",
            f"The RMS error at each point, in the data's units.{against}",
            [partial(place_panel, each) for each in shown],
        ),
        Panels(
            "wavenumbers",
            "Error by wavenumber",
            "The RMS of the solution and of the error at each scale. Where they meet, that "
            f"scale is lost.{against}",
            [partial(spectra_panel, each) for each in shown if each.spectra],
        ),
    ]
    return [figure for figure in figures if figure.panels]


def overview(table: pd.DataFrame, units: dict[str, str] | None = None) -> Panels:
    """From the table alone."""
    table = table.reset_index(drop=True)
    panels: list[Panel] = []
    sets = table[~table.kind.isin([SHIFT, SPACE])]
    groups = [("", sets)] if len(sets) else []
    if "amplitude" in table:
        cases = table[table.kind == SPACE].groupby(["amplitude", "n_grid"], sort=False)
        groups += [(f"amplitude {size:g}, {mesh:g} intervals", own) for (size, mesh), own in cases]
    for title, rows in groups:
        names = rows.test.unique()
        parts = np.array_split(names, -(-len(names) // _SETS_A_PANEL))
        panels += [partial(_by_set, title, rows[rows.test.isin(part)]) for part in parts]
    panels += [
        partial(_by_size, table, name, units or {})
        for name in table.test[table.kind == SHIFT].unique()
    ]
    caption = (
        "The mean relative L2 error of each set. A bar or a band is its 95% interval, or the "
        "range of the seeds."
    )
    if (table.kind == SHIFT).any():
        caption += (
            " The square stands for new inputs like the training ones, from which each shift "
            "starts."
        )
    if table.test.isin(["offset", "finer", "bump"]).any():
        caption += " A spread is the training inputs' RMS distance from their mean."
    return Panels("stress", "Where it fails", caption, panels)


def _most_telling(test: StressTest) -> list[CloseUp]:
    """The set with the worst sample; the one that counts most; and the mildest shift that fails."""
    found = {
        key: each for key, each in test.measured.close_ups.items() if key[1].kind != TRAIN
    } or test.measured.close_ups
    worst_first = sorted(found, key=lambda key: -found[key].excess)
    ordinary = [key for key in worst_first if key[1].kind != SHIFT]
    failing = [key for key in worst_first[::-1] if key[1].kind == SHIFT and found[key].excess > 1.5]
    return [
        found[key]
        for key in dict.fromkeys([*worst_first[:1], *ordinary[:1], *failing[:1], *worst_first])
    ][:_SHOWN]


def _curves(rows: pd.DataFrame) -> list[Curve]:
    """A curve for each model. A lone model has one for each channel and quantity."""
    if len(models := by_model(rows)) > 1:
        column = "error" if rows.error.notna().any() else "disagreement"
        return [(short(name, 18), own, column) for name, own in models.items()]
    names = sorted(names_in(rows), key=lambda name: -rows[f"error_{name}"].max())[:_MOST_CURVES]
    curves = [(short(name, 18), rows, f"error_{name}") for name in names_in(rows) if name in names]
    if len(curves) < 2:
        curves = [("error", rows, "error")] if rows.error.notna().any() else []
    if rows.disagreement.notna().any():
        curves.append(("at least (by symmetry)", rows, "disagreement"))
    return curves


def _means(rows: pd.DataFrame, key: str, column: str) -> pd.DataFrame:
    """For each value of `key`: the mean of `column` over the seeds, and its two ends."""
    grouped = rows.groupby(key, sort=False)
    found = grouped[column].agg(mean="mean", low="min", high="max")
    if column == "error" and "ci_low" in rows and grouped.size().max() == 1:
        low = np.maximum(grouped.ci_low.first(), found["mean"] / 30)  # zero would stretch the axis
        found = found.assign(low=low, high=grouped.ci_high.first())
    return found.clip(SMALLEST, LARGEST)


def _tolerance(rows: pd.DataFrame) -> float | None:
    """None if the channels and quantities do not share one."""
    values = np.unique(rows.filter(regex="^tolerance").to_numpy(float))
    values = values[np.isfinite(values)]
    return float(values[0]) if len(values) == 1 else None


def _own_tolerance(rows: pd.DataFrame, column: str) -> float:
    """A curve's own, where the curves do not share one. NaN otherwise."""
    own = column.replace("error", "tolerance", 1)
    has_own = _tolerance(rows) is None and own in rows and column != "disagreement"
    return rows[own].max() if has_own else np.nan


def _by_set(title: str, rows: pd.DataFrame, axes: Axes) -> None:
    names, curves = pd.Index(rows.test.unique()), _curves(rows)
    for place, (label, own, column) in enumerate(curves):
        found, colour = _means(own, "test", column), COLOURS[place % len(COLOURS)]
        heights = names.get_indexer(found.index) + 0.5 * ((place + 0.5) / len(curves) - 0.5)
        marker = "^" if column == "disagreement" else "o"
        axes.hlines(heights, found.low, found.high, colour, linewidth=1)
        axes.plot(found["mean"], heights, marker, color=colour, label=label)
        axes.axvline(_own_tolerance(own, column), color=colour, linestyle="--", linewidth=0.7)
    if "baseline" in rows and rows.baseline.notna().any():
        baselines = _means(rows, "test", "baseline")["mean"]
        axes.plot(
            baselines, range(len(names)), "|", color=COLOURS[-1], markersize=9, label="baseline"
        )
    axes.set_yticks(range(len(names)), [short(name, 16) for name in names])
    axes.set(title=title or "sets", ylim=(len(names) - 0.5, -0.5))
    _error_axis(axes, rows, "x")


def _by_size(table: pd.DataFrame, name: str, units: dict[str, str], axes: Axes) -> None:
    rows, start = table[(table.test == name) & (table.kind == SHIFT)], table[table.kind == DRAWN]
    usual = sorted({rows.usual_low.iloc[0], rows.usual_high.iloc[0]}) if "usual_low" in rows else []
    joined = pd.concat([rows, *(start.assign(size=size) for size in usual)]).sort_index()
    for colour, (label, own, column) in zip(cycle(COLOURS), _curves(joined)):
        found = _means(own, "size", column).sort_index()
        axes.fill_between(found.index, found.low, found.high, color=colour, alpha=0.15, linewidth=0)
        axes.plot(
            found["mean"], "^-" if column == "disagreement" else "o-", color=colour, label=label
        )
        axes.plot(
            found["mean"].reindex(usual), "s", color=colour, markeredgecolor="black", markersize=4.5
        )
        axes.axhline(_own_tolerance(own, column), color=colour, linestyle="--", linewidth=0.7)
    axes.xaxis.set_major_locator(MaxNLocator(5))
    if len(usual) > 1:
        axes.axvspan(*usual, color="0.93", zorder=0, label="training range")
        if rows["size"].min() > 0 and rows["size"].max() > 2 * usual[1] > 20 * usual[0]:
            plain_log_axis(axes)
    axes.set(title=short(name), xlabel=MEANINGS.get(name, with_unit(name, units)))
    _error_axis(axes, joined, "y")


def _error_axis(axes: Axes, rows: pd.DataFrame, along: str) -> None:
    if not _curves(rows):
        axes.text(0.5, 0.5, "not solved", ha="center", transform=axes.transAxes)
        axes.set(**{f"{along}ticks": []})
        return
    error_axis(axes, _tolerance(rows), along)
    legend_below(axes)
