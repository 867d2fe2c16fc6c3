"""How a figure of the workflow is declared: its title, caption, inputs and drawing."""

from __future__ import annotations

import textwrap
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import pandas as pd

from spanbench.bench.reports.results import Results
from spanbench.data.tables import write_table
from spanbench.pages.style import write_figure

if TYPE_CHECKING:  # slow to import, and planning imports this file
    from matplotlib.figure import Figure

Drawn = tuple["Figure", pd.DataFrame]  # the picture, and its numbers


@dataclass(frozen=True)
class Artifact:
    """The `FIGURE` of a module, whose name is the figure's.

    A figure named `module-subject` is about one model or experiment, and both functions then get
    the subject as a second argument.
    """

    title: str
    caption: str  # what it shows, and no results
    reads: Callable[..., list[str]]  # from `Outputs` to its input files; none means not drawn
    draw: Callable[..., Drawn]  # from `Results`, which holds those files
    rows: tuple[str, ...] = ()  # the train sets that it shows, if only some; one must be run
    is_extra: bool = False  # it needs other readings of the paper, and so is not part of `all`


def draw_to_files(artifact: Artifact, files: list[Path], results: Results, scale: str) -> None:
    figure, numbers = artifact.draw(results, *files[0].stem.split("-")[1:])
    stamp(figure, results, scale)
    for file in files:
        if file.suffix == ".csv":
            write_table(file, numbers)
        else:
            write_figure(file, figure)


def stamp(figure: Figure, results: Results, scale: str) -> None:
    """Say on the figure's face how much training is behind it."""
    models: dict[str, list[str]] = {}
    for model, words in dict.fromkeys((each.model, str(each)) for each in results.used):
        models.setdefault(words, []).append(model)
    trainings = [f"{', '.join(names)}: {words}" for words, names in models.items()]
    head = "Scale: paper" if scale == "paper" else f"Reduced scale: {scale}"
    text = textwrap.fill(".  ".join([head, *trainings]) + ".", int(17 * figure.get_figwidth()))
    figure.supxlabel(text, fontsize=7, color="#555555")
