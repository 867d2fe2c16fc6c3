"""Figures with a dot for each sample of a long table."""

from functools import partial

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from spanbench.data.samples import evenly
from spanbench.inputs.parameters import spans_decades
from spanbench.measures.tables import by_model, parameter_column
from spanbench.pages.panels import (
    LARGEST,
    SMALLEST,
    Panels,
    error_axis,
    legend_below,
    plain_log_axis,
    short,
    with_unit,
)
from spanbench.pages.style import COLOURS

_MOST_PANELS, _MOST_DOTS = 12, 1500


def by_parameter(
    samples: pd.DataFrame, names: list[str], units: dict[str, str], tolerance: float | None
) -> Panels:
    caption = (
        "A dot for each sample that lies in the training range or in a test set, or that has "
        "this parameter moved."
    )
    panels = [
        partial(_by_parameter, samples, name, units, tolerance)
        for name in names[:_MOST_PANELS]
        if "error" in samples
    ]
    return Panels("parameters", "Error against each parameter", caption, panels)


def predicted_against_true(samples: pd.DataFrame, units: dict[str, str]) -> Panels:
    names = [name.removeprefix("true_") for name in samples if name.startswith("true_")]
    caption = "A dot for each sample. A model with no error would put them all on the line."
    panels = [partial(_predicted, samples, name, units) for name in names[:_MOST_PANELS]]
    return Panels("predicted", "Predicted against true", caption, panels)


def _groups(samples: pd.DataFrame) -> list[tuple[str, str, pd.DataFrame]]:
    """Each with its label and colour: by model if there are several, and otherwise by set."""
    labels = samples.test.where(samples.kind != "shift", "past the range")
    labels = samples.model if len(by_model(samples)) > 1 else labels
    groups = sorted(samples.groupby(labels, sort=False), key=lambda pair: pair[0] != "train")
    colours = iter(COLOURS[:-1] * len(groups))
    return [
        (
            short(label, 18),
            COLOURS[-1] if label == "train" else next(colours),
            rows.iloc[evenly(len(rows), _MOST_DOTS)],
        )
        for label, rows in groups
    ]


def _by_parameter(
    samples: pd.DataFrame, name: str, units: dict[str, str], tolerance: float | None, axes: Axes
) -> None:
    rows = samples[(samples.kind != "shift") | (samples.test == name)]
    rows = rows[rows.kind != "train"] if len(by_model(rows)) > 1 else rows
    values = rows[parameter_column(name)]
    is_text = values.dtype.kind not in "iuf"
    places = pd.Series(pd.factorize(values, sort=True)[0], rows.index) if is_text else values
    for label, colour, own in _groups(rows):
        errors = own.error.clip(SMALLEST, LARGEST)
        axes.plot(places[own.index], errors, ".", alpha=0.6, color=colour, label=label)
    if is_text:
        levels = sorted(values.unique())
        axes.set_xticks(
            range(len(levels)), [short(each, 12) for each in levels], rotation=30, ha="right"
        )
        axes.set_xlim(-0.5, len(levels) - 0.5)
    elif values.min() > 0 and spans_decades(np.unique(values[rows.kind != "shift"])):
        plain_log_axis(axes)
    else:
        axes.xaxis.set_major_locator(MaxNLocator(4))
    axes.set_xlabel(with_unit(name, units))
    error_axis(axes, tolerance)
    legend_below(axes)


def _predicted(samples: pd.DataFrame, name: str, units: dict[str, str], axes: Axes) -> None:
    rows = samples[(samples.kind != "train") & np.isfinite(samples[f"predicted_{name}"])]
    for label, colour, own in _groups(rows)[::-1]:
        axes.plot(
            own[f"true_{name}"], own[f"predicted_{name}"], ".", alpha=0.6, color=colour, label=label
        )
    ends = rows[f"true_{name}"].min(), rows[f"true_{name}"].max()
    axes.plot(ends, ends, color="black", linewidth=0.7)
    axes.xaxis.set_major_locator(MaxNLocator(4))
    axes.set(title=with_unit(name, units), xlabel="true", ylabel="predicted")
    legend_below(axes)
