"""The figures of a stress test on the user's own problem."""

from functools import partial

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from spanbench.data.grids import Grid
from spanbench.inputs.shifts import MEANINGS
from spanbench.measures.errors import TOLERANCE, errors_in
from spanbench.pages.fields import show_field
from spanbench.pages.panels import Panel, Panels, error_axis
from spanbench.pages.style import COLOURS
from spanbench.stress.own_problem import StressTest
from spanbench.stress.results import CloseUp, Result, known_errors
from spanbench.words import percent

_SHOWN = 3  # sets, in the figures that look closely


def figures_of(test: StressTest, table: pd.DataFrame) -> list[Panels]:
    shown = [(result, result.close_up) for result in _most_telling(test) if result.close_up]
    against = (
        " With no truth, it is the gap to what a symmetry expects."
        if any(c.symmetry for _, c in shown)
        else ""
    )
    samples = test.table(per_sample=True)
    figures = [
        overview(table),
        Panels(
            "wavenumbers",
            "Error by wavenumber",
            "The RMS of the solution and of the error at each scale. Where they meet, that scale "
            f"is lost.{against}",
            [partial(_spectra, result, close_up) for result, close_up in shown if close_up.spectra],
        ),
        Panels(
            "places",
            "Error by place",
            f"The RMS error at each point, in the data's units.{against}",
            [partial(_place, result, close_up) for result, close_up in shown],
        ),
        Panels(
            "parameters",
            "Error by parameter",
            "A dot for each sample of the training inputs, the test sets and that parameter's "
            "shifts.",
            [partial(_by_parameter, samples, name, test.tolerance) for name in test.shifts.numbers],
        ),
        Panels(
            "worst",
            "The worst samples",
            "The sample with the largest error in each of those sets, in the worst channel.",
            [panel for result, close_up in shown for panel in _worst(result, close_up, test)],
            columns=4,
        ),
    ]
    return [figure for figure in figures if figure.panels]


def overview(table: pd.DataFrame) -> Panels:
    """From the table alone."""
    is_shift = table["size"].notna()
    panels: list[Panel] = [partial(_by_size, table, name) for name in table.test[is_shift].unique()]
    if (table.test[~is_shift] != "train").any() or not panels:
        panels.insert(0, partial(_by_set, table[~is_shift]))
    caption = "The relative L2 error, in the worst channel."
    if is_shift.any():
        caption += (
            " The square is the training inputs. A spread is their RMS distance from their mean."
        )
    return Panels("stress", "Where it fails", caption, panels)


def _most_telling(test: StressTest) -> list[Result]:
    """The worst test set, and then the shifts that fail most, each at its first failure."""
    results = [result for result in test.results if result.close_up]
    sets = [result for result in results if result.row["test"] in test.request.tests]
    shifts = []
    for name in test.sizes:
        own = sorted((r for r in results if r.row["test"] == name), key=lambda r: r.known_error)
        shifts += [r for r in own if r.known_error > test.tolerance][:1] or own[-1:]
    sets, shifts = (sorted(each, key=lambda result: -result.known_error) for each in (sets, shifts))
    return [*sets[:1], *shifts[:2], *sets[1:], *shifts[2:], *results[:1]][:_SHOWN]


def _curves(axes: Axes, x: np.ndarray, rows: pd.DataFrame, line: str) -> None:
    if errors_in(rows).notna().any():
        axes.plot(x, errors_in(rows).clip(1e-9, 1e3), f"o{line}", label="error")
    if rows.disagreement.notna().any():
        bounds = rows.disagreement.clip(lower=1e-9)
        axes.plot(x, bounds, f"^{line}", color=COLOURS[1], label="at least (by symmetry)")


def _by_set(rows: pd.DataFrame, axes: Axes) -> None:
    _curves(axes, np.arange(len(rows)), rows, "")
    axes.set_xticks(range(len(rows)), rows.test, rotation=30, ha="right", parse_math=False)
    axes.set(title="sets", xlim=(-0.5, len(rows) - 0.5))
    error_axis(axes, rows.attrs.get("tolerance", TOLERANCE))
    if rows.disagreement.notna().any():
        axes.legend(framealpha=0.4)


def _by_size(table: pd.DataFrame, name: str, axes: Axes) -> None:
    rows, train = table[table.test == name].sort_values("size"), table[table.test == "train"]
    default = (1, 1) if name == "amplitude" else (0, 0) if name in MEANINGS else ()
    usual = sorted(set(table.attrs.get("usual", {}).get(name, default)))
    joined = pd.concat([rows, *(train.assign(size=size) for size in usual)]).sort_values("size")
    _curves(axes, joined["size"].to_numpy(), joined, "-")
    for error in known_errors(train).clip(1e-9, 1e3):
        axes.plot(usual, [error] * len(usual), "s", color="black", markersize=4.5)
    if name not in MEANINGS and rows["size"].min() > 0:
        axes.set_xscale("log")
    axes.set_title(name)
    axes.set_xlabel(MEANINGS.get(name, "its value"))
    error_axis(axes, table.attrs.get("tolerance", TOLERANCE))
    if name == table.test[table["size"].notna()].iloc[0]:
        axes.legend()


def _title(result: Result, close_up: CloseUp) -> str:
    channel = f", channel {close_up.channel}" if close_up.worst.channels[1] > 1 else ""
    return f"{result.label}{channel}"


def _spectra(result: Result, close_up: CloseUp, axes: Axes) -> None:
    assert close_up.spectra is not None
    names = ("answer", "gap") if close_up.symmetry else ("solution", "error")
    show_spectra(axes, dict(zip(names, close_up.spectra, strict=True)))
    axes.set_title(_title(result, close_up))


def show_spectra(axes: Axes, spectra: dict[str, np.ndarray]) -> None:
    floor = 1e-8 * min(each.max() for each in spectra.values()) + 1e-60
    for name, spectrum in spectra.items():
        axes.semilogy(np.sqrt(spectrum.clip(floor)), label=name)
    axes.set(xlabel="waves across the domain", ylabel="RMS")
    axes.legend()


def _place(result: Result, close_up: CloseUp, axes: Axes) -> None:
    values = close_up.by_place
    show_field(axes, close_up.worst.layout_u.grid, values, np.append(values, 0))
    axes.set_title(_title(result, close_up))


def _by_parameter(samples: pd.DataFrame, name: str, tolerance: float, axes: Axes) -> None:
    rows = samples[samples["size"].isna() | (samples.test == name)]
    for test, own in rows.groupby("test", sort=False):
        label = "shifted" if test == name else str(test).replace("$", r"\$").lstrip("_")
        axes.plot(own[name], known_errors(own).clip(1e-9, 1e3), ".", alpha=0.5, label=label)
    axes.set(title=name, xlabel="its value", xscale="log" if rows[name].min() > 0 else "linear")
    error_axis(axes, tolerance)
    if errors_in(rows).isna().any():
        axes.set_ylabel("error, or its lower bound")
    axes.legend()


def _worst(result: Result, close_up: CloseUp, test: StressTest) -> list[Panel]:
    worst, channel = close_up.worst, slice(close_up.channel, None, close_up.worst.channels[1])
    shown = next((each for each in test.shifts.channels if each.is_field), test.shifts.channels[0])
    truth, answer = worst.u[0, channel], close_up.answer[channel]
    both, grid = np.concatenate([truth, answer]), worst.layout_u.grid
    off = percent(np.linalg.norm(answer - truth) / (np.linalg.norm(truth) or 1))
    return [
        partial(_field, f"{result.label}: input", worst.layout_f.grid, shown.of(worst)[0], None),
        partial(
            _field,
            f"expected by {close_up.symmetry}" if close_up.symmetry else "truth",
            grid,
            truth,
            both,
        ),
        partial(_field, "answer", grid, answer, both),
        partial(_field, f"difference, {off}", grid, answer - truth, None),
    ]


def _field(title: str, grid: Grid, values: np.ndarray, like: np.ndarray | None, axes: Axes) -> None:
    show_field(axes, grid, values, like)
    axes.set_title(title)
