"""`spanbench stress-test`."""

import textwrap
from pathlib import Path
from typing import Annotated, TypeVar

import typer

from spanbench.cli.audit import check_paths
from spanbench.core import plugins
from spanbench.core.errors import InputError

OUTPUTS = ("stress.csv", "stress.png", "stress.txt")
Number = TypeVar("Number", int, float)


def stress_test(
    source: Annotated[
        str, typer.Argument(metavar="FILE.py:NAME", help="A trained function, estimator or module.")
    ],
    out: Annotated[Path, typer.Option(metavar="DIR", help="The folder for the results.")],
    equation: Annotated[
        str, typer.Option(metavar="NAME", help="Built in, or your solver as FILE.py:FUNCTION.")
    ] = "poisson",
    trained_on: Annotated[
        Path | None, typer.Option(metavar="FILE", help="The training inputs, a row each.")
    ] = None,
    f: Annotated[str, typer.Option(metavar="KEY", help="Their array in that file.")] = "f",
    spaces: Annotated[str | None, typer.Option(help="Default: the paper's 25.")] = None,
    amplitudes: Annotated[str, typer.Option(help="Separated by commas.")] = "0.5,1,2,4",
    grids: Annotated[str | None, typer.Option(help="Intervals. Default: the model's.")] = None,
    n_grid: Annotated[
        int | None, typer.Option(help="The model's intervals. Default: those of FILE, or 22.")
    ] = None,
) -> None:
    """Say where a trained model fails. Nothing is trained."""
    from spanbench.core.storage import atomic, write_text
    from spanbench.core.tables import write_table
    from spanbench.display.style import png
    from spanbench.problems.spaces import PAPER_SPACES
    from spanbench.readers.queries import read_inputs
    from spanbench.reports.plotting import plot
    from spanbench.stress import spaces as stress

    check_paths([trained_on] if trained_on else [], out, OUTPUTS)
    table = stress.stress_test(
        plugins.load(source),
        [name.strip() for name in spaces.split(",")] if spaces else PAPER_SPACES,
        equation=plugins.load(equation) if ":" in equation else equation,
        trained_on=read_inputs(trained_on, f) if trained_on else None,
        amplitudes=_numbers("--amplitudes", amplitudes, float),
        grids=_numbers("--grids", grids, int) if grids else None,
        n_grid=n_grid,
    )
    summary = textwrap.fill(table.attrs["summary"], 88)
    numbers, picture, words = (out / name for name in OUTPUTS)
    write_table(numbers, table)
    with atomic(picture) as stream:
        stream.write(png(plot(table)))
    write_text(words, summary + "\n")
    typer.echo(f"{summary}\nwrote {numbers}, {picture}, {words}")


def _numbers(option: str, text: str, kind: type[Number]) -> list[Number]:
    try:
        return [kind(word) for word in text.split(",")]
    except ValueError as error:
        raise InputError(f"{option} takes numbers separated by commas, not {text!r}") from error
