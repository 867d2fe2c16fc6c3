"""Figures that look closely at one sample, or at where a set's error lies."""

from functools import partial

import numpy as np
from matplotlib.axes import Axes

from spanbench.checks.close_ups import CloseUp
from spanbench.data.datasets import Dataset
from spanbench.data.grids import Grid
from spanbench.pages.fields import show_field
from spanbench.pages.panels import Panel, legend_below, short, with_unit
from spanbench.pages.statements import design_in_words
from spanbench.words import percent


def sample_panels(close_up: CloseUp, units: dict[str, str]) -> list[Panel]:
    """Four in a row: the input, the truth, the model's answer, and their difference."""
    truth, answer, grid = close_up.truth, close_up.answer, close_up.sample.layout_u.grid
    both, channel = np.concatenate([truth, answer]), with_unit(close_up.channel, units, 14)
    expected = (
        f"expected by {short(close_up.symmetry, 12)}" if close_up.symmetry else f"true {channel}"
    )
    return [
        partial(input_panel, f"{short(close_up.label, 20)}: input", close_up.sample),
        partial(_field, expected, grid, truth, both),
        partial(_field, "model", grid, answer, both),
        partial(_field, f"difference: {percent(close_up.error)}", grid, answer - truth, None),
    ]


def input_panel(title: str, sample: Dataset, axes: Axes) -> None:
    """Of one sample: its first channel that varies in space, or a design's parameters."""
    if sample.is_table:
        lines = [short(each, 30) for each in design_in_words(sample)]
        axes.text(0.5, 0.5, "\n".join(lines[:10]), ha="center", va="center", fontsize=7)
        axes.set_axis_off()
    else:
        values = sample.f[0].reshape(-1, sample.channels[0])
        shown = values[:, int(np.argmax(np.ptp(values, axis=0) > 0))]
        if sample.mask is not None and sample.layout_f.grid.matches(sample.layout_u.grid):
            is_counted = sample.mask[0].reshape(len(values), -1).any(axis=1)
            shown = shown if shown[~is_counted].any() else np.where(is_counted, shown, np.nan)
        show_field(axes, sample.layout_f.grid, shown)
    axes.set_title(title)


def spectra_panel(close_up: CloseUp, axes: Axes) -> None:
    assert close_up.spectra is not None
    names = ("answer", "gap") if close_up.symmetry else ("solution", "error")
    show_spectra(axes, dict(zip(names, close_up.spectra, strict=True)))
    axes.set_title(_title(close_up))


def show_spectra(axes: Axes, spectra: dict[str, np.ndarray]) -> None:
    floor = 1e-12 * max(each.max() for each in spectra.values()) + 1e-60
    for name, spectrum in spectra.items():
        axes.semilogy(np.sqrt(spectrum.clip(floor)), label=name)
    axes.set(xlabel="waves across the domain", ylabel="RMS")
    legend_below(axes)


def place_panel(close_up: CloseUp, axes: Axes) -> None:
    show_field(
        axes, close_up.sample.layout_u.grid, close_up.by_place, np.append(close_up.by_place, 0)
    )
    axes.set_title(_title(close_up))


def _title(close_up: CloseUp) -> str:
    has_several = len(close_up.sample.layout_u.named_channels()) > 1
    return short(close_up.label, 22) + (f", {short(close_up.channel, 12)}" if has_several else "")


def _field(title: str, grid: Grid, values: np.ndarray, like: np.ndarray | None, axes: Axes) -> None:
    show_field(axes, grid, values, like)
    axes.set_title(title)
