"""A figure's files. The figure `name` is drawn by the module of that name."""

import textwrap
from importlib import import_module
from pathlib import Path

from matplotlib.figure import Figure

from spanbench.analysis.results import Results
from spanbench.analysis.tables import write_table
from spanbench.storage import atomic


def save_figure(files: list[Path], results: Results, scale: str) -> None:
    """`draw(results)` gives the figure, and its numbers for a .csv. `module-x` also passes x."""
    module, *arguments = files[0].stem.split("-", 1)
    figure, numbers = import_module(f"spanbench.figures.{module}").draw(results, *arguments)
    stamp(figure, results, scale)
    for file in files:
        if file.suffix == ".csv":
            write_table(file, numbers)
        else:
            with atomic(file) as stream:
                figure.savefig(
                    stream,
                    format=file.suffix[1:],
                    metadata={"CreationDate": None} if file.suffix == ".pdf" else {},
                )


def stamp(figure: Figure, results: Results, scale: str) -> None:
    """Say on the figure's face how much training is behind it."""
    models: dict[str, list[str]] = {}
    for budget in dict.fromkeys(results.used):
        models.setdefault(str(budget), []).append(budget.model)
    budgets = [f"{', '.join(names)}: {budget}" for budget, names in models.items()]
    head = "Scale: paper" if scale == "paper" else f"Reduced scale: {scale}"
    text = textwrap.fill(".  ".join([head, *budgets]) + ".", int(17 * figure.get_figwidth()))
    figure.supxlabel(text, fontsize=7, color="#555555")
