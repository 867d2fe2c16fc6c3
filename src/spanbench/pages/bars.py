"""Scores as bars, with a panel for each equation."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from spanbench.measures.digits import MOST
from spanbench.pages.rankings import measure_of
from spanbench.pages.style import COLOURS, new_panels


def bars(scores: pd.DataFrame) -> Figure:
    """`scores` are from `digits.score`, or a leaderboard's, which adds `source` and `apart`."""
    usual = {"title": scores.model, "source": "", "apart": ""}
    scores = scores.assign(**{key: usual[key] for key in usual if key not in scores})
    boards = list(scores.fillna({"equation": "", "apart": ""}).groupby("equation", sort=False))
    size = 4.6, 0.24 * max(len(rows) for _, rows in boards) + 0.8
    columns, legend_room = (2, (0, 0.6)) if len(boards) > 1 else (1, (1.4, 0.9))
    figure, panels = new_panels(len(boards), columns, size, legend_room)
    for axes, (equation, rows) in zip(panels, boards, strict=True):
        _panel(axes, rows, marks_ours=scores.source.nunique() > 1)
        axes.set_title(str(equation), parse_math=False)
    drawn = (zip(*axes.get_legend_handles_labels(), strict=True) for axes in panels)
    handles = {label: handle for each in drawn for handle, label in each}
    figure.legend(handles.values(), handles, loc="outside lower center", ncols=columns)
    return figure


def _panel(axes: Axes, rows: pd.DataFrame, *, marks_ours: bool) -> None:
    places = np.arange(len(rows)) + 0.6 * (pd.factorize(rows.apart)[0])
    is_ours, is_apart = (rows.source == "this run") & marks_ours, rows.apart != ""
    measure = measure_of(rows)
    score = rows[measure.score]
    spread = np.abs([rows[end] - score for end in measure.ends])
    drawn = axes.barh(places, score, 0.7, color=np.where(is_ours, "#f5cf86", "#cfd8df"))
    for bar, apart in zip(drawn, is_apart, strict=True):
        bar.set(hatch="///" if apart else "", edgecolor="white")
    label = f"bar: {measure.meanings[measure.score]}, with the range of seeds"
    axes.errorbar(score, places, xerr=spread, fmt="|", color="black", label=label, zorder=4)
    for colour, (part, marker) in zip(COLOURS, measure.markers.items(), strict=False):
        label = f"{part}: {measure.meanings[part]}"
        axes.plot(rows[part], places, marker, color=colour, label=label, clip_on=False)
    names = rows.title.astype(str) + np.where(is_apart, " (not ranked)", "")
    names += [f" ({count:.0f} diverged)" if count > 0 else "" for count in rows.diverged]
    axes.set_yticks(places, names, parse_math=False)
    for name, ours in zip(axes.get_yticklabels(), is_ours, strict=True):
        name.set_fontweight("bold" if ours else "normal")
    axes.set(ylim=(places[-1] + 0.6, -0.6), xlabel=f"{measure.unit} (higher is better)")
    if measure.score == "digits":
        axes.set(xlim=(0, MOST), xticks=range(MOST + 1))
    else:
        axes.set_xlim(0, max(1, axes.get_xlim()[1]))
    axes.spines[["top", "right"]].set_visible(False)
